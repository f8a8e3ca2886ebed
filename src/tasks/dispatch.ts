import type { Logger } from "pino";
import { projectAudience } from "../access/rights.ts";
import { placeFiles } from "../chat/attachments.ts";
import { post } from "../chat/turns.ts";
import type { Prisma, Task } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { setStatus } from "./status.ts";

const ready = {
  status: "todo",
  waitsFor: { every: { prerequisite: { status: "done" } } },
} satisfies Prisma.TaskWhereInput;
const batchSize = 20;

export const branchOf = (taskKey: string): string => `task/${taskKey}`;

/** Starts each task that waits for nothing, now and whenever one changes. Returns the way to stop. */
export async function dispatchTasks(store: Store, log: Logger): Promise<() => void> {
  let stopped = false;
  async function startReady(): Promise<void> {
    if (!(await store.read.task.findFirst({ where: ready, select: { id: true } })) || stopped) return;
    // Starting a task changes it, which brings us back for the next batch.
    await store.write(async (tx) => {
      for (const task of await tx.db.task.findMany({ where: ready, orderBy: { id: "asc" }, take: batchSize }))
        await startRun(tx, task);
    });
  }

  let due = false;
  const unsubscribe = store.subscribe((event) => {
    if (event.type !== "changed" || event.resource !== "task" || due) return;
    due = true;
    // One look serves all the events of a commit.
    queueMicrotask(() => {
      due = false;
      startReady().catch((err) => log.error({ err }, "could not start a task"));
    });
  });
  await startReady();
  return () => {
    stopped = true;
    unsubscribe();
  };
}

/** A run is a conversation on the task's own branch, opened by the brief. */
async function startRun(tx: Tx, task: Task): Promise<void> {
  const { key, projectId, assigneeId: agentId, actorId, requestId, hop } = task;
  const conversationId = newId();
  const title = `${key}: ${task.title}`;
  await tx.db.conversation.createMany({
    data: {
      id: conversationId,
      kind: "run",
      title,
      projectId,
      agentId,
      audience: projectAudience(projectId),
      branch: branchOf(key),
    },
  });
  await tx.db.run.createMany({ data: { id: newId(), taskId: task.id, conversationId } });
  await setStatus(tx, task, "running");
  const text = `${title}\n\n${task.description}`.trim();
  const id = newId();
  await post(tx, conversationId, {
    id,
    kind: "message",
    attachments: placeFiles(id, JSON.parse(task.attachments ?? "[]")),
    agentId,
    delivery: "queue",
    author: JSON.parse(task.author),
    text,
    actorId,
    requestId,
    hop,
  });
}
