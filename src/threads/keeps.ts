import { live, toEntry } from "../chat/entries.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import { commitTree } from "../workspace/git.ts";
import { editsBetween, editTree, type TreeEntry } from "../workspace/tree-edits.ts";
import type { Workspace } from "./workspace.ts";

// A Keep moves the thread's base at once, though its task may take days to land, or never land.

const mostKeeps = 200;

export type Unlanded = { taskKey: string; state: "open" | "cancelled"; paths: string[] };

/** The keeps since the last update from main, newest first. They are read from the log, so they follow a restore. */
async function readKeeps(db: Db, thread: Conversation): Promise<{ taskKey: string; from: string; to: string }[]> {
  if (!thread.base) return [];
  const rows = await db.entry.findMany({
    where: { conversationId: thread.id, base: { not: null }, ...live },
    orderBy: { seq: "desc" },
    take: mostKeeps,
    omit: { step: true },
  });
  const entries = rows.map(toEntry);
  const updated = entries.findIndex(({ notice }) => notice?.code === "updated");
  return entries
    .slice(0, updated < 0 ? undefined : updated)
    .flatMap(({ kept, base }) => (kept && base ? { taskKey: "", ...kept, to: base } : []));
}

/** What has been kept and is not on `main`, and the base from which a cancelled keep's files count as changes again. */
export async function withKeeps(
  db: Db,
  thread: Conversation,
  workspace: Workspace,
): Promise<Workspace & { unlanded: Unlanded[] }> {
  const { repository, base } = workspace;
  const keeps = await readKeeps(db, thread);
  const tasks = await db.task.findMany({
    where: { key: { in: keeps.map(({ taskKey }) => taskKey) }, projectId: thread.projectId },
    select: { key: true, status: true },
  });
  const statusOf = (taskKey: string): string =>
    taskKey ? (tasks.find(({ key }) => key === taskKey)?.status ?? "cancelled") : "done";
  const oldest = keeps.findLastIndex(({ taskKey }) => statusOf(taskKey) !== "done");

  const unlanded: Unlanded[] = [];
  const putBack: TreeEntry[] = [];
  const keptSince = new Set<string>();
  for (const { taskKey, from, to } of keeps.slice(0, oldest + 1)) {
    const edits = (await editsBetween(repository, to, from)).filter(({ path }) => !keptSince.has(path));
    const paths = edits.map(({ path }) => path);
    for (const path of paths) keptSince.add(path);
    const status = statusOf(taskKey);
    if (status === "done" || paths.length === 0) continue;
    unlanded.push({ taskKey, state: status === "cancelled" ? "cancelled" : "open", paths });
    if (status === "cancelled") putBack.push(...edits);
  }
  if (putBack.length === 0) return { ...workspace, unlanded };
  const tree = await editTree(repository, base, putBack);
  return { ...workspace, base: await commitTree(repository, tree, [base], "Without what was cancelled"), unlanded };
}
