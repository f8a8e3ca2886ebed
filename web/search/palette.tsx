import { Ellipsis, LoaderCircle, Search, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import type { SearchHit } from "../../src/protocol/search.ts";
import { followChatLink } from "../rooms/chat-link.ts";
import { IconButton } from "../ui/button.tsx";
import { isComposing } from "../ui/form.tsx";
import { Option } from "../ui/option.tsx";
import { useHighlight } from "../ui/use-highlight.ts";
import { commandsFor, useCommands, useGoTo } from "./commands.ts";
import { CommandRow, HitRow, hitKinds } from "./rows.tsx";
import { useSearch } from "./use-search.ts";

/** `staysOpen` is for a choice that only changes the list. */
type Choice = { group: string; row: ReactNode; run(): void; staysOpen?: boolean; isHit?: boolean };

const hitsOfEachKind = { first: 5, all: 50 };

function useChoices(query: string): { choices: Choice[]; isBehind: boolean; error: Error | null } {
  const goTo = useGoTo();
  const [widened, widen] = useState<string>();
  const limit = widened === query ? hitsOfEachKind.all : hitsOfEachKind.first;
  const { hits, isBehind, error } = useSearch(query, limit);
  function open({ href }: SearchHit): void {
    // A chat opens over the page that is on show.
    if (href.startsWith("/?")) followChatLink(new URLSearchParams(href.slice(1)));
    else goTo(href);
  }
  const choices: Choice[] = [
    ...commandsFor(useCommands(), query).map((command) => ({ ...command, row: <CommandRow {...command} /> })),
    ...hits.map((hit) => ({
      group: hitKinds[hit.kind].group,
      row: <HitRow hit={hit} />,
      run: () => open(hit),
      isHit: true,
    })),
  ];
  if (widened !== query && hits.some((hit, index) => hits[index + limit - 1]?.kind === hit.kind)) {
    const row = <CommandRow icon={Ellipsis} name="Show more results" />;
    choices.push({ group: "More", row, run: () => widen(query), staysOpen: true });
  }
  return { choices, isBehind, error };
}

/** Goes anywhere, does the common things, and searches all that the person may see. */
export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const listId = useId();
  const [typed, setTyped] = useState("");
  const query = typed.trim();
  const { choices, isBehind, error } = useChoices(query);
  const { index, setIndex, onKeyDown } = useHighlight(choices, query, pick);

  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement as HTMLElement | null];
    element?.showModal();
    return () => {
      element?.close();
      // Chromium gives a text box its focus back without its caret, and typing then goes nowhere.
      opener?.blur();
      opener?.focus({ preventScroll: true });
    };
  }, []);

  function pick({ run, staysOpen }: Choice): void {
    if (!staysOpen) onClose();
    run();
  }

  // Enter can come before the hits do, and is then meant for the first of them, not of an earlier query's.
  const [enteredOn, setEnteredOn] = useState<string>();
  const isCommand = choices[index] && !choices[index].isHit;
  useEffect(() => {
    if (enteredOn === undefined || (enteredOn === query && isBehind)) return;
    setEnteredOn(undefined);
    if (enteredOn === query && choices[0]) pick(choices[0]);
  });
  function onKey(event: KeyboardEvent): void {
    if (event.key === "Enter" && isBehind && !isCommand && !isComposing(event)) setEnteredOn(query);
    else onKeyDown(event);
    if (event.key !== "Escape" || isComposing(event)) return;
    // The dialog's own closing is told a moment later, and the next key would fall in between.
    event.preventDefault();
    onClose();
  }

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a click on the backdrop does what Escape does
    <dialog
      ref={dialog}
      aria-label="Search and commands"
      onClose={({ currentTarget }) => currentTarget.open || onClose()}
      onClick={({ target }) => target === dialog.current && onClose()}
      className="mx-auto mt-3 max-h-[min(34rem,80dvh)] w-[min(40rem,100vw-1.5rem)] max-w-none flex-col overflow-hidden rounded-xl border bg-page text-ink shadow-2xl backdrop:bg-[#0006] open:flex md:mt-[12dvh]"
    >
      <div className="flex h-12 shrink-0 items-center gap-2.5 border-b pr-2 pl-4">
        {isBehind ? (
          <LoaderCircle size={16} className="animate-spin text-muted" />
        ) : (
          <Search size={16} className="text-muted" />
        )}
        <input
          role="combobox"
          aria-label="Search"
          aria-expanded={choices.length > 0}
          aria-controls={listId}
          aria-activedescendant={choices[index] && `${listId}-${index}`}
          placeholder="Search, or go to a page"
          autoComplete="off"
          spellCheck={false}
          maxLength={500}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={onKey}
          className="min-w-0 flex-1 outline-none placeholder:text-muted"
        />
        <IconButton icon={X} label="Close" onClick={onClose} />
      </div>
      <div
        id={listId}
        role="listbox"
        aria-label="Results"
        aria-busy={isBehind}
        hidden={choices.length === 0}
        className="scroll-py-8 overflow-y-auto p-2"
      >
        {[...new Set(choices.map(({ group }) => group))].map((group) => (
          // biome-ignore lint/a11y/useSemanticElements: a listbox's groups are not fieldsets
          <div key={group} role="group" aria-label={group}>
            <div aria-hidden className="px-2 pt-2 pb-1 text-xs font-medium text-muted">
              {group}
            </div>
            {choices.map(
              (choice, at) =>
                choice.group === group && (
                  <Option
                    key={String(at)}
                    id={`${listId}-${at}`}
                    selected={at === index}
                    onPoint={() => setIndex(at)}
                    onPick={() => pick(choice)}
                  >
                    {choice.row}
                  </Option>
                ),
            )}
          </div>
        ))}
      </div>
      <output className="px-4 py-6 text-center text-sm text-muted wrap-anywhere empty:p-0">
        {error?.message ?? (choices.length === 0 && (isBehind ? "Searching…" : `Nothing matches “${query}”.`))}
      </output>
    </dialog>
  );
}
