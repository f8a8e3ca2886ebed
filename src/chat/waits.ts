import type { Ask, Card, CardOutcome } from "../protocol/cards.ts";
import type { Author, ToolOutcome } from "../protocol/chat.ts";
import { limits } from "../protocol/limits.ts";
import type { Card as CardRow } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { readApprovals } from "./approvals.ts";
import { appendEntries, cadre, type Draft } from "./entries.ts";

// A turn that waits for a person is rows alone: the turn, its card, and calls in the log that have no result yet.

export type OpenCall = { id: string; name: string };

/** `calls` are those of the step that have no result. The first is the one that asks. */
export type Wait = { ask: Ask; text: string; author: Author; calls: OpenCall[] };

export async function beginWait(
  tx: Tx,
  { id: turnId, conversationId, actorId }: { id: string; conversationId: string; actorId: string },
  { ask, text, author, calls }: Wait,
): Promise<void> {
  const seconds =
    ask.kind === "approval" ? (await readApprovals(tx.db, actorId)).expirySeconds : limits.card.waitSeconds;
  const expiresAt = new Date(Date.now() + seconds * 1000);
  const raised = { id: (calls[0] as OpenCall).id, expiresAt: expiresAt.toISOString() };
  const card: Card = ask.kind === "question" ? { ...ask, ...raised } : { ...ask, ...raised, personId: actorId };
  const seq = await appendEntries(tx, conversationId, [{ type: "card", author, text, card }], turnId);
  await tx.db.card.createMany({
    data: {
      id: card.id,
      conversationId,
      turnId,
      actorId,
      seq,
      status: "open",
      calls: JSON.stringify(calls),
      expiresAt,
    },
  });
}

export type Settlement = Omit<Extract<Card, { kind: "settled" }>, "kind" | "id"> & {
  author: Author;
  text: string;
  grant?: string;
  /** What the model reads as the result of the call that asked. */
  result?: { outcome: ToolOutcome; text: string };
};

const resultDraft = ({ id, name }: OpenCall, outcome: ToolOutcome, text: string): Draft => ({
  type: "tool",
  author: cadre,
  text,
  tool: { phase: "result", id, name, outcome },
});

/** Records what became of a card. The entry that raised it is never changed. */
export async function settleCard(tx: Tx, card: CardRow, settlement: Settlement, more: Draft[] = []): Promise<void> {
  const { author, text, grant, result, ...shown } = settlement;
  const [call]: [OpenCall] = JSON.parse(card.calls);
  await tx.db.card.updateMany({ where: { id: card.id }, data: { status: shown.outcome, grant } });
  const drafts: Draft[] = [
    { type: "card", author, text, card: { kind: "settled", id: card.id, ...shown } },
    ...(result ? [resultDraft(call, result.outcome, result.text)] : []),
    ...more,
  ];
  await appendEntries(
    tx,
    card.conversationId,
    drafts.map((draft) => ({ ...draft, turnId: card.turnId })),
  );
}

const unanswered = {
  expired: "No answer came in time.",
  superseded: "A new message came instead of an answer.",
  stopped: "The work was stopped before an answer came.",
} satisfies Partial<Record<CardOutcome, string>>;

/** Ends the turn that waits here, if one does. None of its open calls runs. */
export async function endWait(tx: Tx, conversationId: string, outcome: keyof typeof unanswered): Promise<void> {
  const card = await tx.db.card.findFirst({ where: { conversationId, status: "open" } });
  if (!card) return;
  const text = unanswered[outcome];
  const results = (JSON.parse(card.calls) as OpenCall[]).map((call) =>
    resultDraft(call, "interrupted", `Not done. ${text}`),
  );
  await settleCard(tx, card, { outcome, author: cadre, text }, results);
  await tx.db.turn.updateMany({ where: { id: card.turnId }, data: { status: "interrupted" } });
  tx.emit({ type: "turn.changed", conversationId, turnId: card.turnId, status: "interrupted" });
}
