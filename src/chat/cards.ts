import { requireContributor } from "../access/rights.ts";
import { beginRequest } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { Card, CardAnswer, Question } from "../protocol/cards.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Card as CardRow, Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { readEntry } from "./entries.ts";
import { hideKeys, type KeyContext, keysNote } from "./keys.ts";
import { authorOf, requireListener, submit } from "./messages.ts";
import { advance, resumeTurn } from "./turns.ts";
import { endWait, settleCard } from "./waits.ts";

type Asked = { row: CardRow; conversation: Conversation; handle?: string };

/** Answers a card and puts its turn back to work. A question whose turn has ended is answered by a new message. */
export async function answerCard(
  ctx: KeyContext,
  actor: Actor,
  id: string,
  cardId: string,
  answer: CardAnswer,
): Promise<void> {
  const conversation = await requireListener(ctx.store, actor, id);
  await ctx.store.write(async (tx) => {
    const row = await tx.db.card.findFirst({ where: { id: cardId, conversationId: conversation.id } });
    const entry = row && (await readEntry(tx.db, conversation.id, row.seq));
    if (!row || !entry?.card || entry.card.kind === "settled")
      throw new CadreError("not_found", "There is no such card.");
    const asked = { row, conversation, handle: entry.author.handle };
    if (entry.card.kind === "approval") await decide(tx, actor, row, entry.card, answer);
    else await reply(tx, ctx.vault, actor, asked, entry.card.questions, answer);
  });
}

async function decide(
  tx: Tx,
  actor: Actor,
  row: CardRow,
  card: Extract<Card, { kind: "approval" }>,
  { decision }: CardAnswer,
): Promise<void> {
  if (!decision) throw new CadreError("invalid", "An approval takes a decision: once, kind, turn or refuse.");
  if (actor.id !== row.actorId)
    throw new CadreError("forbidden", "This would be done in someone else's name, so only they can decide it.");
  if (row.status !== "open" || row.expiresAt <= new Date()) {
    throw new CadreError("conflict", "That card is no longer open. Ask again if it is still wanted.");
  }
  const author = authorOf(actor);
  if (decision === "refuse") {
    const result = {
      outcome: "error" as const,
      text: "The person refused this, so it was not done. Do not try it another way.",
    };
    await settleCard(tx, row, { outcome: "refused", decision, author, text: "Refused", result });
  } else {
    const grant = { once: undefined, kind: card.callKind, turn: "all" }[decision];
    await settleCard(tx, row, { outcome: "allowed", decision, grant, author, text: "Allowed" });
  }
  await resumeTurn(tx, row.turnId);
}

async function reply(
  tx: Tx,
  vault: Vault,
  actor: Actor,
  asked: Asked,
  questions: Question[],
  given: CardAnswer,
): Promise<void> {
  const { row, conversation, handle } = asked;
  if (given.answers?.length !== questions.length) {
    throw new CadreError("invalid", `This card takes ${questions.length} answers, in order. null skips a question.`);
  }
  if (actor.id !== row.actorId) requireContributor(actor, "answer for someone else");
  if (row.status === "answered") throw new CadreError("conflict", "That card has been answered already.");

  const { texts, keys } = await hideKeys(
    tx,
    vault,
    actor,
    given.answers.map((answer) => answer ?? ""),
  );
  const answers = texts.map((answer) => answer || null);
  const text = questions
    .map((question, index) => `${question.text}\n→ ${answers[index] ?? "Skipped: decide this yourself."}`)
    .join("\n\n");
  const settlement = { outcome: "answered" as const, answers, author: authorOf(actor), text };
  if (row.status === "open") {
    await settleCard(tx, row, {
      ...settlement,
      result: { outcome: "ok", text: keys ? `${text}\n\n${keysNote(keys)}` : text },
    });
    return resumeTurn(tx, row.turnId);
  }

  await settleCard(tx, row, settlement);
  const { agentId } = await tx.db.turn.findUniqueOrThrow({ where: { id: row.turnId } });
  await submit(tx, actor, conversation, {
    id: newId(),
    agentId,
    author: settlement.author,
    text: `${conversation.kind === "room" ? `@${handle}` : "You"} asked earlier:\n\n${text}`,
    keys,
    ...(await beginRequest(tx, actor.id)),
  });
}

const batchSize = 20;

/** Ends the turns whose cards have waited too long. What was queued behind them goes on. */
export async function expireCards(tx: Tx): Promise<void> {
  const due = await tx.db.card.findMany({ where: { status: "open", expiresAt: { lte: new Date() } }, take: batchSize });
  for (const { conversationId } of due) {
    await endWait(tx, conversationId, "expired");
    await advance(tx, conversationId);
  }
}
