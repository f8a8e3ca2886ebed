import type { Db } from "../store/store.ts";
import type { Want } from "./place.ts";

type Behind = { key: string; title: string; priority: number };

/** Looks up the task that each of these wants a sandbox for: the one that it checks, or whose run it is. */
export async function tasksBehind(db: Db, wants: Want[]): Promise<(want: Want) => Behind | undefined> {
  const select = { id: true, key: true, title: true, priority: true };
  const taskIds = wants.flatMap(({ taskId }) => taskId ?? []);
  const runIds = wants.flatMap(({ lane, conversationId }) => (lane === "run" && conversationId) || []);
  const checked = taskIds.length > 0 ? await db.task.findMany({ where: { id: { in: taskIds } }, select }) : [];
  const runs =
    runIds.length > 0
      ? await db.run.findMany({
          where: { conversationId: { in: runIds } },
          select: { conversationId: true, task: { select } },
        })
      : [];
  return ({ taskId, conversationId }) =>
    checked.find(({ id }) => id === taskId) ?? runs.find((run) => run.conversationId === conversationId)?.task;
}
