import { currentActor } from "../access/people.ts";
import { isAdmin, isContributor, projectSight, requireContributor } from "../access/rights.ts";
import { beginRequest } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { Card, CardAnswer, Question } from "../protocol/cards.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Card as CardRow, Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { isRoom } from "./addressing.ts";
import { requireConversation } from "./conversations.ts";
import { readEntry } from "./entries.ts";
import { hideKeys, type KeyContext, keysNote } from "./keys.ts";
import { authorOf, requireListener, submit } from "./messages.ts";
import { putSecret, requireSecretAudience } from "./secrets.ts";
import { advance, resumeTurn } from "./turns.ts";
import { endWait, settleCard } from "./waits.ts";

/** How an answer came, if from a chat app. In a channel the actor is the channel, and `person` is whoever pressed. */
type Via = { author: Author; address?: string; person?: Actor };

type Asked = { row: CardRow; conversation: Conversation; handle?: string; via: Via };

/** Answers a card and puts its turn back to work. A question whose turn has ended is answered by a new message. */
export async function answerCard(
  { store, vault }: KeyContext,
  actor: Actor,
  id: string,
  cardId: string,
  answer: CardAnswer,
): Promise<void> {
  const seen = await requireConversation(store, actor, id);
  // A channel takes no messages from the web, but an admin can answer its cards there.
  const conversation = seen.kind === "channel" ? seen : await requireListener(store, actor, id);
  await store.write((tx) => answerCardIn(tx, vault, actor, conversation, cardId, answer, { author: authorOf(actor) }));
}

export async function answerCardIn(
  tx: Tx,
  vault: Vault,
  actor: Actor,
  conversation: Conversation,
  cardId: string,
  answer: CardAnswer,
  via: Via,
): Promise<void> {
  const row = await tx.db.card.findFirst({ where: { id: cardId, conversationId: conversation.id } });
  const entry = row && (await readEntry(tx.db, conversation.id, row.seq));
  if (!row || !entry?.card || entry.card.kind === "settled")
    throw new CadreError("not_found", "There is no such card.");
  const asked = { row, conversation, handle: entry.author.handle, via };
  if (entry.card.kind === "approval") await decide(tx, via.person ?? actor, asked, entry.card, answer);
  else if (entry.card.kind === "secret") await keepSecret(tx, vault, actor, asked, entry.card.name, answer);
  else await reply(tx, vault, actor, asked, entry.card.questions, answer);
}

/** A person decides what is done in their name. For a channel, any member of the project concerned does. */
async function requireDecider(db: Db, actor: Actor, { row, conversation }: Asked, projectKey: unknown): Promise<void> {
  if ((await currentActor(db, row.actorId)).role !== "channel") {
    if (actor.id === row.actorId) return;
    throw new CadreError("forbidden", "This would be done in someone else's name, so only they can decide it.");
  }
  const links = await db.membership.findMany({ where: { personId: row.actorId }, include: { project: true } });
  const named = links.filter(({ project: { id, key } }) => key === projectKey || id === conversation.projectId);
  const concerned = named.length > 0 ? named : links;
  const sees = await projectSight(db, actor);
  if (
    isAdmin(actor) ||
    (isContributor(actor) && concerned.length > 0 && concerned.every(({ projectId }) => sees(projectId)))
  )
    return;
  throw new CadreError("forbidden", "Only a member of the project can decide this.");
}

function requireOpen({ status, expiresAt }: CardRow): void {
  if (status !== "open" || expiresAt <= new Date())
    throw new CadreError("conflict", "That card is no longer open. Ask again if it is still wanted.");
}

/** The value goes to the vault and nowhere else: the log and the agent learn only its name and its hosts. */
async function keepSecret(
  tx: Tx,
  vault: Vault,
  actor: Actor,
  { row, conversation }: Asked,
  name: string,
  { secret, decision }: CardAnswer,
): Promise<void> {
  if (actor.id !== row.actorId) throw new CadreError("forbidden", "Only the person who was asked can answer this.");
  requireOpen(row);
  const author = authorOf(actor);
  if (decision === "refuse") {
    const result = { outcome: "error" as const, text: "The person declined. Do not ask for it another way." };
    await settleCard(tx, row, { outcome: "refused", decision, author, text: "Declined", result });
  } else {
    if (!secret) throw new CadreError("invalid", "This card takes a secret, or the decision to refuse.");
    const audience = await requireSecretAudience(tx.db, actor, conversation);
    const { forCommands } = await putSecret(tx, vault, actor, { ...secret, audience, name });
    const text = `Saved as ${name}, for ${secret.hosts.join(", ")}. Commands ${forCommands ? "may" : "may not"} have it.`;
    await settleCard(tx, row, { outcome: "answered", author, text, result: { outcome: "ok", text } });
  }
  await resumeTurn(tx, row.turnId);
}

async function decide(
  tx: Tx,
  actor: Actor,
  asked: Asked,
  card: Extract<Card, { kind: "approval" }>,
  { decision }: CardAnswer,
): Promise<void> {
  if (!decision) throw new CadreError("invalid", "An approval takes a decision: once, kind, turn or refuse.");
  const { row } = asked;
  await requireDecider(tx.db, actor, asked, card.input.project);
  requireOpen(row);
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
  const { row, conversation, handle, via } = asked;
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
  const settlement = { outcome: "answered" as const, answers, author: via.author, text };
  if (row.status === "open") {
    await settleCard(tx, row, {
      ...settlement,
      result: { outcome: "ok", text: keys ? `${text}\n\n${keysNote(keys)}` : text },
    });
    return resumeTurn(tx, row.turnId);
  }

  // The new turn would have the rights of whoever answers, and the channel would read what came of it.
  if (conversation.kind === "channel" && actor.id !== row.actorId)
    throw new CadreError("conflict", "That question can now be answered only in its channel.");
  await settleCard(tx, row, settlement);
  const { agentId } = await tx.db.turn.findUniqueOrThrow({ where: { id: row.turnId } });
  await submit(tx, actor, conversation, {
    id: newId(),
    agentId,
    author: via.author,
    address: via.address,
    text: `${isRoom(conversation) ? `@${handle}` : "You"} asked earlier:\n\n${text}`,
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
