import { useEffect } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { acts, type Mode, modes } from "../../src/protocol/modes.ts";
import type { Choice, ChoiceChange } from "../../src/protocol/threads.ts";
import { readStoredJson, useStoredJson, writeStoredJson } from "../ui/use-stored.ts";

const keyOf = (threadId: string): string => `choice:${threadId}`;

/** What the person has picked since the last message. The next one carries it. */
export const pickedFor = (threadId: string): ChoiceChange | undefined => readStoredJson(keyOf(threadId));

export const pick = (threadId: string, change: ChoiceChange): void =>
  writeStoredJson(keyOf(threadId), { ...pickedFor(threadId), ...change });

export const modesFor = (mayChange: boolean): Mode[] =>
  modes.filter((mode) => mayChange || !(acts(mode) || mode === "automate"));

/** A message always names its mode, so that it gets the one on show whatever another device has chosen. */
export function choiceToSend({ id, choice }: Conversation, mayChange: boolean): ChoiceChange & { mode: Mode } {
  const { mode = choice?.mode ?? "agent", ...rest } = pickedFor(id) ?? {};
  if (choice?.focus) return { ...rest, mode: "focus" };
  return { ...rest, mode: modesFor(mayChange).includes(mode) ? mode : "ask" };
}

/** How the next message will be answered: the thread's own choice, under what has been picked since. */
export function useChoice({ id, choice }: Conversation): ChoiceChange {
  const [picked, setPicked] = useStoredJson<ChoiceChange>(keyOf(id));
  const next = { ...choice, ...picked };
  // Once the hub has it, a change made elsewhere must show here too.
  const isSame = (key: keyof Choice): boolean =>
    JSON.stringify(next[key] ?? null) === JSON.stringify(choice?.[key] ?? null);
  const isKept = picked && choice && (Object.keys(picked) as (keyof Choice)[]).every(isSame);
  useEffect(() => {
    if (isKept) setPicked(undefined);
  });
  return next;
}
