import type { Receipt } from "../protocol/chat.ts";
import type { Task } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

/** Keeps word of it for automations, if any listens to tasks. */
export async function recordTaskEvent(tx: Tx, { id }: Task, kind: Receipt["kind"], detail = ""): Promise<void> {
  const kept = await tx.db.$executeRaw`
    INSERT INTO "TaskEvent" ("id", "taskId", "kind", "detail", "requestId", "hop")
    SELECT ${newId()}, "id", ${kind}, ${storable(detail)}, "requestId", "hop" FROM "Task"
    WHERE "id" = ${id} AND EXISTS (SELECT 1 FROM "Automation" WHERE "onTask" > '')`;
  if (kept) tx.emit({ type: "task.happened" });
}
