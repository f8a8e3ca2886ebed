import { isContributor, projectSight, requireContributor } from "../access/rights.ts";
import { authorOf } from "../chat/messages.ts";
import { beginRequest, type Cause } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { Task } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { resume } from "./resuming.ts";

const forWantOfRoom = { pausedBy: { in: ["budget_spent", "hours_spent"] } };
const tasksInAWrite = 20;

/** The tasks that a budget or the hours allowance paused, of those that the actor may resume. */
export async function listResumable(store: Store, actor: Actor): Promise<Pick<Task, "id">[]> {
  if (!isContributor(actor)) return [];
  const sees = await projectSight(store.read, actor);
  const tasks = await store.read.task.findMany({
    where: forWantOfRoom,
    select: { id: true, projectId: true },
    orderBy: { id: "asc" },
  });
  return tasks.filter(({ projectId }) => sees(projectId));
}

/** A channel's work stays the channel's, and an automation's likewise, or one press would take it out from under that budget. */
async function successorOf(tx: Tx, { requestId }: Task, actor: Actor): Promise<Cause> {
  const request = await tx.db.request.findUnique({ where: { id: requestId } });
  const channel = request && (await tx.db.channel.findUnique({ where: { id: request.actorId, status: "active" } }));
  return beginRequest(tx, (channel ?? actor).id, { automationId: request?.automationId });
}

/** Tasks that shared a request share its successor, so that one press does not grant each a budget of its own. */
export async function resumeAll(store: Store, actor: Actor): Promise<string[]> {
  requireContributor(actor, "resume tasks");
  const tasks = await listResumable(store, actor);
  const successors = new Map<string, Cause>();
  const resumed: string[] = [];
  for (let from = 0; from < tasks.length; from += tasksInAWrite) {
    await store.write(async (tx) => {
      for (const { id } of tasks.slice(from, from + tasksInAWrite)) {
        const task = await tx.db.task.findUnique({ where: { id, ...forWantOfRoom } });
        if (!task) continue;
        const cause = successors.get(task.requestId) ?? (await successorOf(tx, task, actor));
        successors.set(task.requestId, cause);
        await resume(tx, task, cause, { by: authorOf(actor) });
        resumed.push(task.key);
      }
    });
  }
  return resumed;
}
