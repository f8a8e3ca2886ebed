import type { KeyboardEvent, ReactNode } from "react";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import type { OpenFile } from "../../src/protocol/thread-files.ts";
import { Code } from "../markdown/code.tsx";
import { applyEdit, toBoxText } from "./line-endings.ts";
import { languageOf } from "./preview.tsx";

/** Past these it is a bare text box, since numbers and colours are drawn afresh at each key. */
const mostDrawn = { lines: 3000, colouredChars: 30_000 };

type Selection = OpenFile["selection"];

function selectionIn({ value, selectionStart: start, selectionEnd: end }: HTMLTextAreaElement): Selection {
  if (start === end) return undefined;
  const lineAt = (index: number): number => value.slice(0, index).split("\n").length;
  const text = value.slice(start, Math.min(end, start + threadFileLimits.selectionChars));
  return { from: lineAt(start), to: lineAt(end - 1), text };
}

type Props = {
  path: string;
  text: string;
  readOnly: boolean;
  selection: Selection;
  onChange(text: string): void;
  onSelect(selection: Selection): void;
  onSave(): void;
};

/** A text box, so that typing, undo and screen readers are the browser's own, laid over the numbers and the colours. */
export function Editor({ path, text, readOnly, selection, onChange, onSelect, onSave }: Props): ReactNode {
  const shown = toBoxText(text);
  const lines = shown.split("\n");
  const isNumbered = lines.length <= mostDrawn.lines;
  const isColoured = isNumbered && shown.length <= mostDrawn.colouredChars;
  const isSelected = (line: number): boolean => Boolean(selection && selection.from <= line && line <= selection.to);
  const layer = "col-start-1 row-start-1 min-w-0 py-3 whitespace-pre-wrap wrap-break-word";

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "s" || !(event.metaKey || event.ctrlKey)) return;
    event.preventDefault();
    onSave();
  }

  return (
    <div className="h-full overflow-y-auto font-mono text-xs leading-5 [tab-size:4] pointer-coarse:text-[1rem] pointer-coarse:leading-6">
      <div className="grid min-h-full grid-cols-1">
        {isNumbered && (
          <div aria-hidden className={layer}>
            {lines.map((line, index) => (
              <div
                key={String(index)}
                data-line={index + 1}
                className={`relative pr-4 pl-13 before:absolute before:left-0 before:w-10 before:text-right before:text-muted before:content-[attr(data-line)] ${isSelected(index + 1) ? "bg-accent/8" : ""}`}
              >
                <span className="invisible">{line || " "}</span>
              </div>
            ))}
          </div>
        )}
        {isColoured && (
          <div aria-hidden className={`${layer} pr-4 pl-13 [&>code]:[font:inherit]`}>
            <Code code={shown} language={languageOf(path)} />
          </div>
        )}
        <textarea
          aria-label={`Text of ${path}`}
          value={shown}
          readOnly={readOnly}
          spellCheck={false}
          autoCapitalize="off"
          autoCorrect="off"
          onChange={({ target }) => onChange(applyEdit(text, target.value))}
          onSelect={({ currentTarget }) => onSelect(selectionIn(currentTarget))}
          onKeyDown={onKeyDown}
          className={`${layer} relative resize-none pr-4 outline-none selection:bg-accent/25 ${isNumbered ? "overflow-hidden pl-13" : "pl-4"} ${isColoured ? "[-webkit-text-fill-color:transparent]" : ""}`}
        />
      </div>
    </div>
  );
}
