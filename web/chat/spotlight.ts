import { createSignal } from "../ui/signal.ts";

/** The message that a search has led to. Its conversation shows that part of its log until the person moves on. */
export const spotlight = createSignal<{ conversationId: string; seq: number } | null>(null);
