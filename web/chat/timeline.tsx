import { Brain, Check, ChevronRight, CircleSlash, Clock, LoaderCircle, X } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { outcomeOf } from "../../src/protocol/tool-results.ts";
import { Pre } from "../markdown/code.tsx";
import { count } from "../ui/format.ts";
import type { TimelineItem } from "./rows.ts";

type Props = {
  conversationId: string;
  items: TimelineItem[];
  /** It stays open while its turn runs, unless the person says otherwise. */
  open: boolean;
  outputs?: Record<string, string>;
  /** What the model is thinking now, which is not yet an item. */
  thinking?: string;
  /** Given if there are steps before these, which opening it should fetch. */
  onUnfold?(): void;
};

const liveThinkingChars = 1500;

const marks = {
  running: <LoaderCircle size={14} role="img" aria-label="Running" className="animate-spin text-accent" />,
  waiting: <Clock size={14} role="img" aria-label="Waiting" />,
  ok: <Check size={14} role="img" aria-label="Done" />,
  error: <X size={14} role="img" aria-label="Failed" className="text-bad" />,
  interrupted: <CircleSlash size={14} role="img" aria-label="Interrupted" className="text-warn" />,
};

export const Timeline = memo(({ conversationId, items, open: openByDefault, outputs, thinking, onUnfold }: Props) => {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? openByDefault;
  const calls = items.filter((item) => "call" in item);
  const failures = calls.filter(({ result }) => outcomeOf(result) === "error").length;
  return (
    <div className="text-sm text-muted">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => {
          setChosen(!open);
          if (!open) onUnfold?.();
        }}
        className="flex items-center gap-1 rounded-sm hover:text-ink"
      >
        <ChevronRight size={14} className={`transition-transform ${open ? "rotate-90" : ""}`} />
        {onUnfold && calls.length > 0 && "The last "}
        {calls.length > 0 ? count(calls.length, "step") : thinking ? "Thinking" : "Thought it over"}
        {failures > 0 && `, ${failures} failed`}
      </button>
      {open && (
        <ol aria-label="Steps" className="mt-1 ml-1.5 flex flex-col border-l pl-3">
          {items.map((item) =>
            "call" in item ? (
              <CallLine
                key={item.id}
                conversationId={conversationId}
                call={item.call}
                result={item.result}
                isLive={Boolean(outputs)}
                output={outputs?.[item.call.tool?.id ?? ""]}
              />
            ) : (
              <ThoughtLine key={item.id} text={item.thinking} />
            ),
          )}
          {thinking && (
            // Its newest lines show. The whole can be read once the step is stored.
            <li className="flex gap-2 py-0.75">
              <Brain
                size={14}
                role="img"
                aria-label="Thinking"
                className="mt-0.75 shrink-0 animate-pulse text-accent"
              />
              <div className="flex max-h-30 min-w-0 flex-col justify-end overflow-hidden">
                <p className="whitespace-pre-wrap wrap-anywhere">{thinking.slice(-liveThinkingChars).trim()}</p>
              </div>
            </li>
          )}
        </ol>
      )}
    </div>
  );
});

function Line({
  mark,
  label,
  openByDefault = false,
  children,
}: {
  mark: ReactNode;
  label: string;
  openByDefault?: boolean;
  children?: ReactNode;
}): ReactNode {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? openByDefault;
  return (
    // Of a thousand steps, only those on screen are laid out.
    <li className={open ? undefined : "[contain-intrinsic-size:auto_1.625rem] [content-visibility:auto]"}>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setChosen(!open)}
        className="flex max-w-full items-center gap-2 rounded-sm py-0.75 text-left -outline-offset-2 hover:text-ink"
      >
        <span className="shrink-0">{mark}</span>
        <span className="truncate">{label}</span>
      </button>
      {open && children}
    </li>
  );
}

const ThoughtLine = memo(({ text }: { text: string }) => (
  <Line mark={<Brain size={14} />} label="Thinking">
    <p className="mb-1 ml-5.5 whitespace-pre-wrap wrap-anywhere">{text}</p>
  </Line>
));

type CallProps = { conversationId: string; call: Entry; result?: Entry; isLive: boolean; output?: string };

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour codes
const withoutColours = (text: string): string => text.replace(/\u001b\[[\d;?]*[a-z]/gi, "");

const CallLine = memo(({ conversationId, call, result, isLive, output }: CallProps) => {
  const command = call.tool?.phase === "call" ? call.tool.command : undefined;
  const text = withoutColours(result?.text ?? output ?? "");
  return (
    <Line
      mark={marks[outcomeOf(result) ?? (isLive ? "running" : "waiting")]}
      label={call.text}
      openByDefault={!result && Boolean(output)}
    >
      {/* Reversed, a box that scrolls keeps to its end while output grows. */}
      <Pre
        className={`mt-0.5 mb-2 ml-5.5 flex max-h-64 rounded-lg border bg-panel px-3 py-2 ${result ? "flex-col" : "flex-col-reverse"}`}
      >
        <span>
          {command && <span className="text-ink">{`$ ${command}\n`}</span>}
          {text || (isLive ? "Working…" : "Waiting for an answer")}
        </span>
      </Pre>
      {result?.tool?.phase === "result" && result.tool.hasFullOutput && (
        <a
          href={`/api/conversations/${conversationId}/outputs/${result.tool.id}`}
          target="_blank"
          rel="noreferrer"
          className="link mb-2 ml-5.5 block text-xs"
        >
          Open the full output
        </a>
      )}
    </Line>
  );
});
