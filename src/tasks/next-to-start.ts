import { lineUp } from "../sandbox/admission.ts";
import type { Prisma, Task } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";

const orderBy: Prisma.TaskOrderByWithRelationInput[] = [{ priority: "desc" }, { id: "asc" }];

/** At most `room` of the tasks that are `ready`, in the pool's order, so that one project's backlog never fills every slot. */
export async function nextToStart(db: Db, ready: Prisma.TaskWhereInput, room: number): Promise<Task[]> {
  const first = await db.task.findMany({ where: ready, orderBy, take: room + 1 });
  if (first.length <= room) return first;

  const candidates: Task[] = [];
  for (const { projectId } of await db.task.groupBy({ by: ["projectId"], where: { status: "todo" } }))
    candidates.push(...(await db.task.findMany({ where: { AND: [ready, { projectId }] }, orderBy, take: room })));
  const running = await db.task.findMany({ where: { status: "running", stage: null }, select: { projectId: true } });
  const askers = candidates
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map((task) => ({ task, lane: "run" as const, projectId: task.projectId, priority: task.priority }));
  return lineUp(askers, { running: running.map(({ projectId }) => projectId), served: [] })
    .slice(0, room)
    .map(({ task }) => task);
}
