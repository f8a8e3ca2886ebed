import { appendEntries, cadre, type Draft } from "../chat/entries.ts";
import type { Author, Receipt } from "../protocol/chat.ts";
import type { TaskStatus } from "../protocol/tasks.ts";
import type { Task } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

const wording: Record<Receipt["kind"], (key: string) => string> = {
  created: (key) => `Created ${key}`,
  completed: (key) => `${key} completed`,
  blocked: (key) => `${key} blocked - needs you`,
};

/** A receipt is stored with the change that it reports, or not at all. */
export async function sendReceipt(tx: Tx, task: Task, kind: Receipt["kind"], detail?: string): Promise<void> {
  if (!task.originId) return;
  const receipt = {
    kind,
    taskKey: task.key,
    title: task.title,
    detail,
    filedBy: (JSON.parse(task.author) as Author).handle,
  };
  const draft: Draft = { type: "receipt", author: cadre, text: wording[kind](task.key), receipt };
  await (kind === "blocked"
    ? tellAskers(tx, task, draft)
    : appendEntries(tx, task.originId, [{ ...draft, address: task.address ?? undefined }]));
}

/** For what needs a person. If a run filed the task, the word also goes to whoever asked for that one, and so on up. */
export async function tellAskers(tx: Tx, { originId, address }: Task, draft: Draft): Promise<void> {
  if (!originId) return;
  await appendEntries(tx, originId, [{ ...draft, address: address ?? undefined }]);
  const run = await tx.db.run.findUnique({ where: { conversationId: originId }, include: { task: true } });
  if (run) await tellAskers(tx, run.task, draft);
}

export function announceTask(tx: Tx, { key, projectId }: Task): void {
  tx.emit({ type: "changed", resource: "task", id: key, projectId });
}

export async function setStatus(
  tx: Tx,
  task: Task,
  status: TaskStatus,
  fields: { note?: string; commit?: string } = {},
): Promise<void> {
  const note = fields.note === undefined ? null : storable(fields.note);
  await tx.db.task.updateMany({ where: { id: task.id }, data: { status, note, commit: fields.commit } });
  announceTask(tx, task);
}
