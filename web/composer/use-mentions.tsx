import { type ComponentProps, type KeyboardEvent, type ReactNode, type RefObject, useId, useState } from "react";
import { flushSync } from "react-dom";
import { groupBy } from "../../src/protocol/grouping.ts";
import { mentionsIn, skillsNamedIn } from "../../src/protocol/mentions.ts";
import type { Agent } from "../../src/protocol/org.ts";
import type { Shown } from "../chat/conversation-context.ts";
import { Option } from "../ui/option.tsx";
import { useHighlight } from "../ui/use-highlight.ts";
import { type Choice, useMentionChoices } from "./mention-choices.tsx";
import { addReferences } from "./references.ts";
import { useSkillChoices } from "./skill-choices.ts";

type Mentions = {
  picker: ReactNode;
  /** For the text box. */
  props: ComponentProps<"textarea">;
  /** Says whether the key was the picker's. */
  onKeyDown(event: KeyboardEvent): boolean;
};

/** What has been typed of a name or a path at the end of `text`. The hub's own rule, `namesIn`, says whether it would count. */
function beingTyped(text: string, pattern: RegExp, namesIn: (text: string) => string[]): string | undefined {
  const typed = pattern.exec(text.slice(-201))?.[1];
  if (typed === undefined) return undefined;
  return namesIn(`${text.slice(0, text.length - typed.length)}being-typed`).includes("being-typed") ? typed : undefined;
}

export function useMentions(
  agents: Agent[],
  box: RefObject<HTMLTextAreaElement | null>,
  draft: string,
  setDraft: (text: string) => void,
  place: Pick<Shown, "project" | "kind">,
  thread?: Shown,
): Mentions {
  const id = useId();
  const [caret, setCaret] = useState<number>();
  const [dismissedAt, setDismissedAt] = useState<string>();
  const before = draft.slice(0, caret ?? 0);
  const isThread = Boolean(thread);
  const text = before === dismissedAt ? "" : before;
  const mention = beingTyped(text, isThread ? /@([^\s@]{0,200})$/ : /@([a-z\d-]{0,40})$/i, mentionsIn);
  const skill = beingTyped(text, /#([a-z\d-]{0,64})$/i, skillsNamedIn);
  const typed = skill ?? mention;
  const mentionChoices = useMentionChoices(agents, thread, mention?.toLowerCase());
  const skillChoices = useSkillChoices(place, skill?.toLowerCase());
  const choices = skill === undefined ? mentionChoices : skillChoices;
  const highlight = useHighlight(choices, before, pick);

  function pick({ text, reference }: Choice): void {
    if (thread && reference) addReferences(thread.id, [reference]);
    const start = `${before.slice(0, before.length - `@${typed}`.length)}${text} `;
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
      onSelect: noteCaret,
      onInput: noteCaret,
      onBlur: () => setCaret(undefined),
      "aria-autocomplete": "list",
      ...(isOpen && { "aria-controls": id, "aria-activedescendant": id + highlight.index }),
    },
    onKeyDown(event) {
      if (isOpen && event.key === "Escape") {
        event.stopPropagation();
        setDismissedAt(before);
        return true;
      }
      // A handle that is already whole needs no completing, so Enter sends.
      const isWhole =
        choices[highlight.index]?.text.toLowerCase().slice(1) === typed?.toLowerCase() &&
        !choices[highlight.index]?.reference;
      return highlight.onKeyDown(event, isWhole ? ["Tab"] : ["Enter", "Tab"]);
    },
    picker: isOpen && (
      <div
        id={id}
        role="listbox"
        aria-label={skill !== undefined ? "Skills" : isThread ? "Files and projects" : "Teammates"}
        className="absolute inset-x-0 bottom-full z-20 mb-1.5 max-h-72 overflow-y-auto rounded-xl border border-edge bg-raised p-1.5 shadow-lg"
      >
        {[...groupBy(choices, ({ group }) => group)].map(([group, members]) => (
          // biome-ignore lint/a11y/useSemanticElements: a listbox takes no fieldset
          <div key={group} role="group" aria-label={group}>
            {isThread && (
              <p aria-hidden className="px-2 pt-1 pb-0.5 text-xs font-medium text-muted">
                {group}
              </p>
            )}
            {members.map((choice) => {
              const index = choices.indexOf(choice);
              return (
                <Option
                  key={choice.key}
                  id={id + index}
                  selected={index === highlight.index}
                  onPoint={() => highlight.setIndex(index)}
                  onPick={() => pick(choice)}
                >
                  {choice.mark}
                  <span className="max-w-2/3 shrink-0 truncate font-medium">{choice.text}</span>
                  <span className="truncate text-muted">{choice.detail}</span>
                </Option>
              );
            })}
          </div>
        ))}
      </div>
    ),
  };
}
