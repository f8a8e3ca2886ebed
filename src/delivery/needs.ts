import { projectAudience } from "../access/rights.ts";
import { findEmail } from "../chat/email-rows.ts";
import type { Entry } from "../protocol/chat.ts";
import type { PushMessage } from "../protocol/push.ts";
import type { Conversation, Task } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import { oneLine } from "../store/text.ts";
import { stoppedNote } from "../tasks/status.ts";

/** Something that waits for one person, who is told only while they are in its audience. */
export type Need = { personId: string; audience: string; message: PushMessage };

const lineLength = 160;

type Wait = { actorId: string; conversation: Pick<Conversation, "kind" | "audience"> };

async function waitOf(db: Db, conversationId: string, { seq, emailId }: Entry): Promise<Wait | null> {
  if (emailId) {
    const email = await findEmail(db, emailId);
    return email?.status === "draft" ? { actorId: email.personId, conversation: email.entry.conversation } : null;
  }
  return db.card.findFirst({
    where: { conversationId, seq, status: "open" },
    select: { actorId: true, conversation: { select: { kind: true, audience: true } } },
  });
}

/** The need that a card entry raises. A run's card raises none, since its task is blocked. */
export async function needOfCard(db: Db, conversationId: string, entry: Entry): Promise<Need | undefined> {
  const card = await waitOf(db, conversationId, entry);
  if (!card || card.conversation.kind === "run") return undefined;
  return {
    personId: card.actorId,
    audience: card.conversation.audience,
    message: {
      title: toLine(`${entry.author.name} needs you`),
      body: toLine(entry.text),
      address: `/?chat=${conversationId}`,
    },
  };
}

function needOf({
  status,
  stage,
  note,
  retryAt,
}: Pick<Task, "status" | "stage" | "note" | "retryAt">): string | undefined {
  if (status === "blocked") return "needs you";
  if (status === "paused") return note === stoppedNote || retryAt ? undefined : "is paused";
  return stage === "person_review" || stage === "pull_request" ? "is ready for your review" : undefined;
}

/** Returns a test of changed tasks that gives a need once for each time that a task comes to wait for a person. */
export function watchTaskNeeds(db: Db): (key: string) => Promise<Need | undefined> {
  const startedAt = new Date();
  const told = new Map<string, string>();
  return async (key) => {
    const task = await db.task.findUnique({
      where: { key },
      select: {
        status: true,
        stage: true,
        retryAt: true,
        title: true,
        note: true,
        actorId: true,
        projectId: true,
        updatedAt: true,
      },
    });
    const need = task && needOf(task);
    if (!need) {
      told.delete(key);
      return undefined;
    }
    // Several events can find the same row.
    if (task.updatedAt <= startedAt || told.get(key) === need + task.note) return undefined;
    told.set(key, need + task.note);
    return {
      personId: task.actorId,
      audience: projectAudience(task.projectId),
      message: {
        title: toLine(`${key} ${need}: ${task.title}`),
        body: toLine(task.note ?? ""),
        address: `/tasks/${key}`,
      },
    };
  };
}

const toLine = (text: string): string => oneLine(text, lineLength);
