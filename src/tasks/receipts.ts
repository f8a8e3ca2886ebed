import { appendEntries, cadre, type Draft } from "../chat/entries.ts";
import type { Author, Receipt } from "../protocol/chat.ts";
import type { Task } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { recordTaskEvent } from "./events.ts";

const wording: Record<Receipt["kind"], (key: string) => string> = {
  created: (key) => `Created ${key}`,
  completed: (key) => `${key} completed`,
  blocked: (key) => `${key} blocked - needs you`,
  review: (key) => `${key} is ready for your review`,
};

/** A receipt is stored with the change that it reports, or not at all. A subtask's go to the run that filed it. */
export async function sendReceipt(tx: Tx, task: Task, kind: Receipt["kind"], detail?: string): Promise<void> {
  await recordTaskEvent(tx, task, kind, detail);
  if (!task.originId) return;
  const filedBy = (JSON.parse(task.author) as Author).handle;
  const receipt = { kind, taskKey: task.key, title: task.title, detail, filedBy };
  const draft: Draft = { type: "receipt", author: cadre, text: wording[kind](task.key), receipt };
  await (kind === "blocked" || kind === "review" ? tellAskers(tx, task, draft) : tellOrigin(tx, task, draft));
}

/** A channel that has been unlinked from the project hears no more of its work. */
async function tellOrigin(tx: Tx, { originId, address, projectId }: Task, draft: Draft): Promise<void> {
  const origin =
    originId && (await tx.db.conversation.findUnique({ where: { id: originId }, include: { place: true } }));
  if (!origin) return;
  const personId = origin.kind === "channel" && origin.place?.actorId;
  if (personId && !(await tx.db.membership.findUnique({ where: { projectId_personId: { projectId, personId } } })))
    return;
  await appendEntries(tx, origin.id, [{ ...draft, address: address ?? undefined }]);
}

/** For what needs a person. If a run filed the task, the word also goes to whoever asked for that one, and so on up. */
export async function tellAskers(tx: Tx, task: Task, draft: Draft): Promise<void> {
  if (!task.originId) return;
  await tellOrigin(tx, task, draft);
  const run = await tx.db.run.findUnique({ where: { conversationId: task.originId }, include: { task: true } });
  if (run) await tellAskers(tx, run.task, draft);
}
