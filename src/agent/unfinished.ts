import { taskOfRun } from "../tasks/runs.ts";
import { countOpenSubtasks } from "../tasks/status.ts";
import type { Logged } from "./history.ts";
import type { Turn } from "./turn.ts";

/** `nudge` is what a model that stops talking is told. With `isWaiting`, others are at work for it. */
export type Unfinished = { nudge?: string; isWaiting?: boolean };

/** A list from an earlier turn counts only when a subagent's report has woken this one: the person may have moved on. */
function hasOpenTodos(entries: Logged[], turnId: string): boolean {
  const list = entries.findLast(({ todos }) => todos);
  const own = entries.filter((entry) => entry.turnId === turnId);
  if (!list || !(own.includes(list) || own[0]?.delegate)) return false;
  return Boolean(list.todos?.some(({ status }) => status === "open" || status === "doing"));
}

/** What is left to do when a step has called no tool. */
export async function unfinishedIn(
  { ctx, ref, seat, toolset }: Turn,
  entries: Logged[],
  isEmpty: boolean,
): Promise<Unfinished> {
  const { read } = ctx.store;
  // A model may give its result along with its last call, and then think that it has nothing to add.
  if (isEmpty && entries.some(({ isAside, turnId }) => isAside && turnId === ref.id))
    return { nudge: "Only a last reply is passed on. Give your result now, if there is one." };
  if (seat === "review") return { nudge: "The review is still open. Carry on, or end it with review_task." };
  if (seat === "run") {
    if ((await countOpenSubtasks(read, await taskOfRun(read, ref.conversationId))) > 0) return { isWaiting: true };
    return { nudge: "The task is still open. Carry on, or end it with finish_task or block_task." };
  }
  if (!toolset.byName.has("update_todos") || !hasOpenTodos(entries, ref.id)) return {};
  if ((await read.delegate.count({ where: { threadId: ref.conversationId, outcome: null } })) > 0) return {};
  return { nudge: "Your to-do list has open items. Carry on, or drop those that you cannot do, and then sum up." };
}
