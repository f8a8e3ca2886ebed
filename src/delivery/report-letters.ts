import { channelsOwn } from "../meter/wording.ts";
import type { Entry, Notice, Receipt } from "../protocol/chat.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import { currentRunOf } from "../tasks/summaries.ts";
import { cardLetter } from "./card-letters.ts";
import type { Letter, Offer } from "./outbox.ts";
import { linkTo, literal, paragraphs } from "./wording.ts";

// Receipts and notices as an app shows them. Why a provider failed, and what the org has spent, are not for a channel.

const seeWhy = "An admin can see why in Cadre.";

export const linkOffer = (project: string): Offer => ({ label: `Link ${project}`, action: { type: "link", project } });

/** Nothing about a task goes to a channel that has been unlinked from its project since it asked. */
export async function reportLetters(
  db: Db,
  conversation: Conversation,
  actorId: string,
  { text, receipt, notice }: Entry,
  publicUrl: string | undefined,
): Promise<Letter[]> {
  const inChannel = conversation.kind === "channel";
  const key = (receipt ?? notice)?.taskKey;
  if (inChannel && key) {
    const isLinked = await db.task.count({
      where: { key, project: { trashedAt: null, memberships: { some: { personId: actorId } } } },
    });
    if (!isLinked) return [];
  }
  if (receipt) return receiptLetters(db, text, receipt, inChannel, publicUrl);
  return notice ? noticeLetters(text, notice, inChannel) : [];
}

async function receiptLetters(
  db: Db,
  heading: string,
  { kind, taskKey, title, detail }: Receipt,
  inChannel: boolean,
  publicUrl: string | undefined,
): Promise<Letter[]> {
  const letter = (...body: (string | undefined)[]): Letter => ({
    text: paragraphs(
      `**${literal(heading)}:** ${literal(title)}`,
      ...body,
      linkTo(publicUrl, `/tasks/${taskKey}`, `Open ${taskKey}`),
    ),
    taskKey,
  });
  const task = (kind === "blocked" || kind === "review") && (await db.task.findUnique({ where: { key: taskKey } }));
  if (task && task.stage === "person_review" && !inChannel)
    return [letter(detail, "_Say here that you approve it, or what should change._")];
  const conversationId = task && kind === "blocked" && currentRunOf(task);
  if (!conversationId) return [letter(detail)];

  const card = await db.card.findFirst({ where: { conversationId, status: "open" } });
  if (card) return [letter(), await cardLetter(db, card)];
  // A run that fails leaves the reason as a notice. What an agent asks for does not.
  const isFailure =
    inChannel && (await db.entry.count({ where: { conversationId, type: "notice", text: detail ?? "" } }));
  return [letter(isFailure ? `It could not go on. ${seeWhy}` : detail, "_Reply to this message to answer._")];
}

function noticeLetters(text: string, { level, code, taskKey, projectKey }: Notice, inChannel: boolean): Letter[] {
  if (level === "info" && !taskKey && code !== "unreadable") return [];
  const instead =
    (taskKey && `${taskKey} is paused.`) ||
    (level === "error" && "That could not be answered.") ||
    (code === "fallback" && "Another model is answering.") ||
    (level === "hint" && code === "unreadable" && "The model is answering without the images.");
  const shown =
    inChannel && instead && !(code === "budget_spent" && text.includes(channelsOwn)) ? `${instead} ${seeWhy}` : text;
  return [{ text: literal(shown), taskKey, offers: projectKey ? [linkOffer(projectKey)] : [] }];
}
