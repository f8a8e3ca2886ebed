import { isContributor, projectRights, requireContributor } from "../access/rights.ts";
import type { Files } from "../files/files.ts";
import { beginRequest, type Cause, nextHop } from "../meter/requests.ts";
import { agentById, headquartersKey, projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { AcceptedMessage, Author, NewMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { ChoiceChange } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { placeFiles } from "./attachments.ts";
import { choose, requireModelOf } from "./choice.ts";
import { requireConversation } from "./conversations.ts";
import { hideKeys, type KeyContext } from "./keys.ts";
import { enqueueMessage, type Waiting } from "./queue.ts";
import { requireSubject } from "./references.ts";
import { stopDelegates, stopWork } from "./stopping.ts";
import { titleForNow } from "./titles.ts";
import { requireTopic } from "./topics.ts";
import { post } from "./turns.ts";

export type ChatContext = KeyContext & { files: Files };

/** The tool call through which an agent acts for its actor. `callId` makes the effect happen once. */
export type Origin = {
  conversationId: string;
  callId: string;
  cause: Cause;
  author: Author;
  address?: string;
  turnId: string;
};

/** What a person does begins a request; what an agent does continues one. */
export async function causeOf(tx: Tx, actor: Actor, origin?: Origin): Promise<Cause> {
  return origin ? nextHop(origin.cause) : beginRequest(tx, actor.id);
}

export const authorOf = ({ id, name }: Actor, origin?: Origin): Author =>
  origin?.author ?? { kind: "person", name, id };

/** A viewer may ask in streams and rooms, and may not steer a project's work. */
export async function requireVoice(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const conversation = await requireConversation(store, actor, id);
  if (conversation.kind === "run") requireContributor(actor, "steer a task");
  if (conversation.kind === "channel")
    throw new CadreError("forbidden", "This conversation belongs to its channel. Mention the bot there.");
  return conversation;
}

/** In a room, a viewer ends no turn but their own. */
async function mustWait(tx: Tx, actor: Actor, { id: conversationId, kind }: Conversation): Promise<boolean> {
  if (kind !== "room" || isContributor(actor)) return false;
  const where = {
    conversationId,
    status: { in: ["running" as const, "waiting" as const] },
    actorId: { not: actor.id },
  };
  return (await tx.db.turn.findFirst({ where, select: { id: true } })) !== null;
}

export async function requireRightToHalt(tx: Tx, actor: Actor, conversation: Conversation): Promise<void> {
  if (await mustWait(tx, actor, conversation)) requireContributor(actor, "cut into someone else's turn");
}

/** A conversation that will answer the actor. In a room that is decided for each message. */
export async function requireListener(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const conversation = await requireVoice(store, actor, id);
  if (conversation.kind !== "stream") return conversation;
  const { enabled, handle, name, removedAt } = agentById(
    await projectById(store, conversation.projectId),
    conversation.agentId,
  );
  if (removedAt) throw new CadreError("conflict", `${name} has been removed, and answers nothing.`);
  if (!enabled)
    throw new CadreError("conflict", `@${handle} is disabled, and answers nothing until it is enabled again.`);
  return conversation;
}

type Submitted = Omit<Waiting, "kind" | "delivery"> &
  Pick<NewMessage, "delivery" | "anyway"> & { choice?: ChoiceChange };

/** A reply would read the project's notes and spend its budget. Everyone may talk at HQ. */
async function requireStillIn({ db }: Tx, actor: Actor, projectId: string): Promise<void> {
  if ((await projectRights(db, actor))(projectId)) return;
  const { key } = await db.project.findUniqueOrThrow({ where: { id: projectId }, select: { key: true } });
  if (key !== headquartersKey)
    throw new CadreError("forbidden", `You are no longer in ${key}, so this thread can only be read or deleted.`);
}

/** What a thread's message has besides. One whose agent has gone or is disabled goes to whoever leads the project. */
async function forThread(
  tx: Tx,
  actor: Actor,
  { id, kind, projectId, needsTitle }: Conversation,
  { choice: change, agentId, extras, text, attachments }: Submitted,
): Promise<Pick<Waiting, "agentId" | "extras">> {
  // A subagent that only reads has no branch to be merged from, so it keeps the mode that it was sent with.
  const choice = await choose(tx, actor, id, kind === "thread" ? change : undefined);
  if (!isStopWord(text)) {
    await requireStillIn(tx, actor, projectId);
    await requireModelOf(tx.db, choice);
  }
  if (choice.mode === "light" && attachments?.some(({ mediaType }) => !mediaType.startsWith("image/")))
    throw new CadreError("invalid", "Light mode cannot open files. Paste the text, or choose Ask.");
  if (choice.mode === "light" && extras?.references)
    throw new CadreError("invalid", "Light mode cannot open what you refer to. Paste the text, or choose Ask.");
  if (needsTitle) await titleForNow(tx, id, text.trim() || (attachments?.[0]?.name ?? ""));
  const roster = await tx.db.agent.findMany({
    where: { projectId, enabled: true, removedAt: null },
    select: { id: true },
    orderBy: { position: "asc" },
  });
  const agent = roster.find((each) => each.id === agentId) ?? roster[0];
  return { agentId: agent?.id ?? agentId, extras: { ...extras, choice } };
}

/** Hands a message to its conversation, and says whether it was queued. By default only streams and rooms queue. */
export async function submit(tx: Tx, actor: Actor, conversation: Conversation, submitted: Submitted): Promise<boolean> {
  const { choice, anyway, ...given } = submitted;
  const isThreaded = conversation.choice !== null;
  if (!isThreaded && Object.values(choice ?? {}).length > 0)
    throw new CadreError("invalid", "Only a thread has modes and a choice of model. Start one with New chat.");
  const message: Waiting = {
    ...given,
    ...(isThreaded && (await forThread(tx, actor, conversation, submitted))),
    kind: "message",
    delivery: given.delivery ?? (isThreaded || conversation.kind === "run" ? "steer" : "queue"),
  };
  if (anyway && message.delivery === "interrupt") await stopDelegates(tx, conversation.id);
  const stops = message.author.kind === "person" && !message.attachments && isStopWord(message.text);
  if (stops || message.delivery === "interrupt") await requireRightToHalt(tx, actor, conversation);
  if (stops && (await stopWork(tx, conversation.id, message))) return false;
  if (!(await mustWait(tx, actor, conversation))) return post(tx, conversation.id, message);
  await enqueueMessage(tx, conversation.id, message);
  return true;
}

export function requireSendable(text: string, hasAttachments: boolean): void {
  if (!hasAttachments && !/\S/.test(text)) throw new CadreError("invalid", "Write something first.");
  if (Buffer.byteLength(text) <= limits.message.textBytes) return;
  throw new CadreError(
    "too_large",
    `A message can hold ${limits.message.textBytes / 1024} KiB of text. Shorten it, or attach it as a file.`,
  );
}

export const isStopWord = (text: string): boolean => /^(stop|cancel|enough)[.!]*$/i.test(text.trim());

/** Resolves once the message is stored. The same `clientId` again is the same message. */
export async function sendMessage(
  ctx: ChatContext & FilesContext,
  actor: Actor,
  id: string,
  input: NewMessage,
  origin?: Origin,
): Promise<AcceptedMessage> {
  const { store } = ctx;
  const { clientId, delivery, anyway, approvals } = input;
  const fileIds = [...new Set(input.attachments)];
  requireSendable(input.text, fileIds.length > 0);
  const conversation = await requireListener(store, actor, id);
  const { id: conversationId, kind } = conversation;
  const files = await ctx.files.require(actor, fileIds);
  const about = input.about && (await requireTopic(store, actor, conversation, input.about));
  const extras = await requireSubject(ctx, actor, conversation, input);

  return store.write(
    async (tx) => {
      const messageId = newId();
      const {
        texts: [text = ""],
        keys,
      } = await hideKeys(tx, ctx.vault, actor, [input.text]);
      const queued = await submit(tx, actor, conversation, {
        id: messageId,
        agentId: kind === "room" ? null : conversation.agentId,
        author: authorOf(actor, origin),
        attachments: placeFiles(messageId, files),
        text,
        keys,
        about,
        extras,
        clientId,
        delivery,
        anyway,
        approvals,
        choice: ChoiceChange.parse(input),
        ...(await causeOf(tx, actor, origin)),
      });
      return { id: messageId, conversationId, queued };
    },
    { once: origin?.callId ?? (clientId && JSON.stringify([conversationId, actor.id, clientId])) },
  );
}

/** Ends the turn in progress, if there is one. What is queued waits for Continue or the next message. */
export async function stopTurn(store: Store, actor: Actor, id: string): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    await requireRightToHalt(tx, actor, conversation);
    await stopWork(tx, conversation.id);
  });
}
