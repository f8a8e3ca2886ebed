import { type ComponentProps, type KeyboardEvent, type ReactNode, type RefObject, useId, useState } from "react";
import { flushSync } from "react-dom";
import { mentionsIn } from "../../src/protocol/mentions.ts";
import type { Agent } from "../../src/protocol/org.ts";
import { Monogram } from "../ui/monogram.tsx";
import { Option } from "../ui/option.tsx";
import { useHighlight } from "../ui/use-highlight.ts";

type Mentions = {
  picker: ReactNode;
  /** For the text box. */
  props: ComponentProps<"textarea">;
  /** Says whether the key was the picker's. */
  onKeyDown(event: KeyboardEvent): boolean;
};

/** What has been typed of a handle at the end of `text`. The hub's own rule says whether an @ there is a mention. */
function beingTyped(text: string): string | undefined {
  const typed = /@([a-z\d-]{0,40})$/i.exec(text.slice(-41))?.[1];
  if (typed === undefined) return undefined;
  return mentionsIn(`${text.slice(0, text.length - typed.length)}being-typed`).includes("being-typed")
    ? typed.toLowerCase()
    : undefined;
}

export function useMentions(
  agents: Agent[],
  box: RefObject<HTMLTextAreaElement | null>,
  draft: string,
  setDraft: (text: string) => void,
): Mentions {
  const id = useId();
  const [caret, setCaret] = useState<number>();
  const [dismissedAt, setDismissedAt] = useState<string>();
  const before = draft.slice(0, caret ?? 0);
  const typed = agents.length > 0 && before !== dismissedAt ? beingTyped(before) : undefined;
  const choices =
    typed === undefined
      ? []
      : agents.filter(({ handle, name }) => handle.startsWith(typed) || name.toLowerCase().startsWith(typed));
  const highlight = useHighlight(choices, before, pick);

  function pick({ handle }: Agent): void {
    const start = `${before.slice(0, before.length - (typed?.length ?? 0))}${handle} `;
    flushSync(() => {
      setDraft(start + draft.slice(before.length).replace(/^[\w-]* ?/, ""));
      setCaret(start.length);
    });
    box.current?.setSelectionRange(start.length, start.length);
  }

  const isOpen = choices.length > 0;
  const noteCaret = (): void => setCaret(box.current?.selectionStart);
  return {
    props: {
      ...(agents.length > 0 && {
        onSelect: noteCaret,
        onInput: noteCaret,
        onBlur: () => setCaret(undefined),
        "aria-autocomplete": "list",
      }),
      ...(isOpen && { "aria-controls": id, "aria-activedescendant": id + highlight.index }),
    },
    onKeyDown(event) {
      if (isOpen && event.key === "Escape") {
        event.stopPropagation();
        setDismissedAt(before);
        return true;
      }
      // A handle that is already whole needs no completing, so Enter sends.
      return highlight.onKeyDown(event, choices[highlight.index]?.handle === typed ? ["Tab"] : ["Enter", "Tab"]);
    },
    picker: isOpen && (
      <div
        id={id}
        role="listbox"
        aria-label="Teammates"
        className="absolute inset-x-0 bottom-full z-20 mb-1.5 max-h-64 overflow-y-auto rounded-xl border border-edge bg-raised p-1.5 shadow-lg"
      >
        {choices.map((agent, index) => (
          <Option
            key={agent.handle}
            id={id + index}
            selected={index === highlight.index}
            onPoint={() => highlight.setIndex(index)}
            onPick={() => pick(agent)}
          >
            <Monogram name={agent.name} size="small" />
            <span className="font-medium">@{agent.handle}</span>
            <span className="truncate text-muted">{agent.summary}</span>
          </Option>
        ))}
      </div>
    ),
  };
}
