import { personBehind } from "../access/identities.ts";
import { currentActor } from "../access/people.ts";
import { isAdmin, isInAudience } from "../access/rights.ts";
import { answerCardIn } from "../chat/cards.ts";
import { readEntry } from "../chat/entries.ts";
import { headquartersKey, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Press, Sender } from "../protocol/bridge.ts";
import type { CardAnswer } from "../protocol/cards.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Outbox } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { authorIn } from "./arrival.ts";
import { type Answers, cardLetter, syncCards } from "./card-letters.ts";
import { linkProject } from "./channel-settings.ts";
import { pressEmail } from "./email-letters.ts";
import type { Line } from "./line.ts";
import { buttonsOf, owe, revise, rowIdOf } from "./outbox.ts";
import { replyAddress, toAddress } from "./places.ts";
import { storeMessage } from "./receive.ts";
import { backWithCeo, leaveThread } from "./visits.ts";
import { literal, paragraphs } from "./wording.ts";

const stale = (): CadreError => new CadreError("conflict", "That has been dealt with already.");

/** Does what a button stands for, if the presser may. Returns a line for them alone when it does not. */
export async function press(line: Line, pressed: Press): Promise<string | undefined> {
  try {
    await obey(line, pressed);
    return undefined;
  } catch (error) {
    if (error instanceof CadreError) return error.message;
    line.log.error({ err: error, app: line.app.name }, "could not take a press");
    return "Something went wrong inside Cadre. Try again.";
  }
}

/** The row as it stands in this write, if nobody has changed it since it was read. That is what makes a button work once. */
async function requireUnchanged(tx: Tx, { id, buttons }: Outbox): Promise<void> {
  if ((await tx.db.outbox.count({ where: { id, buttons } })) === 0) throw stale();
}

async function obey(line: Line, { chatId, sender, key }: Press): Promise<void> {
  const { store, modes } = line;
  const app = line.app.name;
  const row = await store.read.outbox.findFirst({ where: { id: rowIdOf(key), app, chatId } });
  const action = row && buttonsOf(row).find((button) => button.key === key)?.action;
  if (!row || !action) throw stale();

  const person = await personBehind(store.read, app, sender.id);
  const channel = await store.read.channel.findUnique({ where: { app_chatId: { app, chatId } } });
  const place = row.conversationId
    ? await store.read.place.findUnique({ where: { conversationId: row.conversationId } })
    : null;
  const isWelcome = channel
    ? modes.coworker && channel.status === "active"
    : modes.assistant && person && person.id === place?.actorId;
  const actor = isWelcome && (channel ? await currentActor(store.read, channel.id) : person);
  if (!actor) throw new CadreError("forbidden", "That button is not for you.");

  switch (action.type) {
    case "answer":
      return answerQuestion(line, row, actor, sender, action.option);
    case "decide":
      if (!person)
        throw new CadreError(
          "forbidden",
          "Only a member of the project who has linked their account in Cadre can decide this.",
        );
      return store.write((tx) => settle(tx, line, row, actor, sender, { decision: action.decision }, person));
    case "email":
      return store.write(async (tx) => {
        await requireUnchanged(tx, row);
        await pressEmail(tx, line, actor, row.cardId ?? "", action);
      });
    case "link":
      return link(line, row, actor, action.project, person);
    case "leave":
      return store.write(async (tx) => {
        await requireUnchanged(tx, row);
        if (!(await leaveThread(tx, row, actor.id, action.threadId)))
          throw new CadreError("conflict", "This chat has left that thread already.");
        await revise(tx, row, { text: row.text });
        await owe(tx, row, { text: backWithCeo });
      });
    case "say":
      return store.write(async (tx) => {
        await requireUnchanged(tx, row);
        await revise(tx, row, { text: paragraphs(row.text, `_${literal(sender.name)}: ${literal(action.text)}_`) });
        const [replyToId]: string[] = JSON.parse(row.messageIds);
        const chat = { title: actor.name, isPrivate: !channel };
        const message = {
          messageId: replyToId ?? key,
          address: toAddress(row),
          chat,
          sender,
          text: action.text,
          isAddressed: true,
          sentAt: Date.now(),
          replyToId,
        };
        await storeMessage(tx, app, `${app}:press:${key}`, "pending", { type: "message", ...message }, actor);
      });
  }
}

async function settle(
  tx: Tx,
  line: Line,
  row: Outbox,
  actor: Actor,
  sender: Sender,
  answer: CardAnswer,
  person?: Actor,
): Promise<void> {
  await requireUnchanged(tx, row);
  const card = await tx.db.card.findUniqueOrThrow({ where: { id: row.cardId ?? "" }, include: { conversation: true } });
  if (!(await isInAudience(tx.db, actor, card.conversation.audience)))
    throw new CadreError("forbidden", "That project can no longer be reached from here.");
  const address = card.conversationId === row.conversationId ? replyAddress(row) : undefined;
  await answerCardIn(tx, line.ctx.vault, actor, card.conversation, card.id, answer, {
    author: authorIn(actor, sender),
    address,
    person,
  });
  await syncCards(tx, card.id);
}

/** Takes the answer to the question on show, and either shows the next or answers the card. */
export function answerQuestion(
  line: Line,
  row: Outbox,
  actor: Actor,
  sender: Sender,
  answer: string | null,
  alongside?: (tx: Tx) => Promise<void>,
): Promise<void> {
  return line.store.write(async (tx) => {
    await requireUnchanged(tx, row);
    const answers: Answers = [...JSON.parse(row.answers ?? "[]"), answer];
    const card = await tx.db.card.findUniqueOrThrow({ where: { id: row.cardId ?? "" } });
    const asked = (await readEntry(tx.db, card.conversationId, card.seq))?.card;
    if (asked?.kind === "question" && answers.length < asked.questions.length)
      await revise(tx, row, await cardLetter(tx.db, card, answers));
    else await settle(tx, line, row, actor, sender, { answers });
    await alongside?.(tx);
  });
}

/** An agent that cannot see a project can only guess its key, so a name that fits one alone will do. */
async function link(
  { store }: Line,
  row: Outbox,
  channel: Actor,
  wanted: string,
  person: Actor | undefined,
): Promise<void> {
  if (!person || !isAdmin(person))
    throw new CadreError("forbidden", "Only an admin who has linked their account in Cadre can link a project.");
  const projects = (await visibleProjects(store, person)).filter(({ key }) => key !== headquartersKey);
  const named = projects.filter(({ name }) => name.toUpperCase().replace(/\s/g, "") === wanted);
  const project = projects.find(({ key }) => key === wanted) ?? (named.length === 1 ? named[0] : undefined);
  if (!project) throw new CadreError("not_found", `There is no project ${wanted}. Link one in Settings → Chat.`);
  await store.write(async (tx) => {
    await requireUnchanged(tx, row);
    await linkProject(tx, channel.id, project.id);
    await revise(tx, row, {
      text: `${literal(person.name)} linked this channel to ${project.key}. Everyone here can now ask about it and give it work.`,
    });
  });
}
