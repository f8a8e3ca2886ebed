import { useEffect, useSyncExternalStore } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import type { Shown } from "./conversation-context.ts";

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** Tells the hub what the person has seen: whatever is in the log while its end is on their screen. */
export function useReadMark({ id, unread }: Shown, entries: Entry[] | null, isAtEnd: boolean): void {
  const isVisible = useSyncExternalStore(onVisibilityChange, () => document.visibilityState === "visible");
  const seq = entries?.at(-1)?.seq;
  const isDue = Boolean(unread && seq) && isVisible && isAtEnd;
  useEffect(() => {
    // A mark that is lost is made again with the next entry or visit.
    if (isDue) api("POST", `/conversations/${id}/read`, { seq }).catch(() => {});
  }, [id, seq, isDue]);
}
