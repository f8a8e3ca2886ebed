import { useMemo, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation, Entry } from "../../src/protocol/chat.ts";
import type { Restored } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";
import { keepConversation } from "../api/conversations.ts";
import { useAction } from "../api/queries.ts";
import type { Outgoing } from "../chat/conversation-state.ts";
import { spotlight } from "../chat/spotlight.ts";
import { giveBack, takeAway } from "../composer/give-back.ts";
import { showInDock } from "../rooms/dock-state.ts";
import { threadPath } from "./place.ts";

/** `last` is the last entry kept. `message` is the one that followed it, and goes back to the composer. */
export type Checkpoints = {
  isBusy: boolean;
  restore(last: Entry | undefined, message: Entry): void;
  undo(restoreId: string): void;
  fork(last: Entry | undefined, message?: Entry): void;
};

export const toOutgoing = ({ text, attachments, about, references, openFile }: Entry): Outgoing => ({
  text,
  files: attachments,
  topic: about,
  references,
  openFile,
});

export async function restoreTo(threadId: string, last: Entry | undefined): Promise<Restored> {
  const restored = await api<Restored>("POST", `/conversations/${threadId}/restore`, { entryId: last?.id ?? null });
  spotlight.set(null);
  return restored;
}

export function useCheckpoints(
  id: string,
  isDocked?: boolean,
): [Checkpoints, failure: { error: Error | null; reset(): void }] {
  const action = useAction((act: () => Promise<void>) => act(), "files");
  const { mutate, isPending: isBusy } = action;
  const givenBack = useRef(new Map<string | undefined, Outgoing>()).current;
  const checkpoints = useMemo((): Checkpoints => {
    const run = (act: () => Promise<void>): void => (isBusy ? undefined : mutate(act));
    return {
      isBusy,
      restore: (last, message) =>
        run(async () => {
          const { setAside } = await restoreTo(id, last);
          givenBack.set(setAside?.id, toOutgoing(message));
          giveBack(id, toOutgoing(message));
        }),
      undo: (restoreId) =>
        run(async () => {
          await api("POST", `/conversations/${id}/undo-restore`, { restoreId });
          const message = givenBack.get(restoreId);
          if (message) takeAway(id, message);
        }),
      fork: (last, message) =>
        run(async () => {
          const fork = await api<Conversation>("POST", `/conversations/${id}/fork`, { entryId: last?.id ?? null });
          keepConversation(fork);
          if (message) giveBack(fork.id, toOutgoing(message));
          if (isDocked) showInDock({ id: fork.id });
          else navigate(threadPath(fork.id));
        }),
    };
  }, [id, isDocked, isBusy, mutate, givenBack]);
  return [checkpoints, action];
}
