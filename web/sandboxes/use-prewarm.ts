import { useCallback } from "react";
import { api } from "../api/client.ts";
import { useRights } from "../org/queries.ts";
import { isNewThread } from "../threads/place.ts";

/** Keys and focus come far more often than a sandbox goes. */
const restMs = 20_000;
const askedAt = new Map<string, number>();

/** Returns what a composer calls on focus and on keys, so that a sandbox starts while the person types. */
export function usePrewarm(conversationId: string): () => void {
  const { mayChange } = useRights();
  return useCallback(() => {
    if (!mayChange || isNewThread(conversationId) || Date.now() - (askedAt.get(conversationId) ?? 0) < restMs) return;
    askedAt.set(conversationId, Date.now());
    // Whatever is wrong is met again, and explained, by the reply that needs a sandbox.
    api("POST", `/conversations/${conversationId}/prewarm`).catch(() => {});
  }, [conversationId, mayChange]);
}
