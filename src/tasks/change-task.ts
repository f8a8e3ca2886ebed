import { requireContributor } from "../access/rights.ts";
import { hideKeys, type KeyContext } from "../chat/keys.ts";
import { authorOf, causeOf, type Origin } from "../chat/messages.ts";
import { logMessages } from "../chat/queue.ts";
import type { Cause } from "../meter/requests.ts";
import { agentById, type ProjectWithRoster, projectById, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { actionForMove, hasEnded, isHeld, priorities } from "../protocol/task-moves.ts";
import type { BulkChange, BulkResult, Task, TaskChange, TaskStatus } from "../protocol/tasks.ts";
import type { Agent, Task as TaskRow } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { type Action, actOnTask, applyAction, requireAction } from "./actions.ts";
import { logActivity } from "./activity.ts";
import { paragraphs, roomForNews } from "./briefs.ts";
import { addDependencies, requirePrerequisites } from "./dependencies.ts";
import { requireTask } from "./read-tasks.ts";
import { backToWork, queueForAuthor, renewedBy } from "./resuming.ts";
import { revertTask } from "./revert.ts";
import { closeRun, messageOf, openRunAt, tellRun } from "./runs.ts";
import { reread } from "./status.ts";
import { presentTask } from "./summaries.ts";
import { explainWait } from "./waiting.ts";

/** One change in the making: whose it is, and the way to put a line of it in the task's history. */
type Edit = { tx: Tx; by: Author; cause: Cause; project: ProjectWithRoster };

const noted = ({ tx, by }: Pick<Edit, "tx" | "by">, task: TaskRow, text: string): Promise<unknown> =>
  logActivity(tx, task, { kind: "change", author: by, text });

function requireUnchanged({ project }: Edit, task: TaskRow, { was = {}, ...change }: TaskChange): void {
  const now = { ...task, assignee: agentById(project, task.assigneeId).handle, priority: priorities[task.priority] };
  for (const field of ["title", "description"] as const) {
    if (change[field] !== undefined && was[field] === undefined)
      throw new CadreError(
        "invalid",
        `Send the ${field} that you are replacing as was.${field}, so that nobody's words are lost.`,
      );
  }
  const stale = (Object.keys(was) as (keyof typeof was)[]).find((field) => was[field] !== now[field]);
  if (!stale) return;
  const shown = stale === "description" ? "" : ` It is now “${now[stale]}”.`;
  throw new CadreError("conflict", `The ${stale} of ${task.key} was changed meanwhile, so nothing was saved.${shown}`);
}

/** The new agent gets a run of its own, which starts from the same files. */
export async function reassign(
  tx: Tx,
  task: TaskRow,
  agent: Agent,
  by: Author,
  { hop }: Pick<Cause, "hop"> = task,
): Promise<void> {
  if (agent.id === task.assigneeId) return;
  await closeRun(tx, task.workId);
  const data = { assigneeId: agent.id, hop: Math.max(hop, task.hop) };
  const handedOver = await tx.db.task.update({ where: { id: task.id }, data });
  await noted({ tx, by }, task, `Assigned it to @${agent.handle}.`);
  if (task.status === "running" && task.stage === null) await queueForAuthor(tx, handedOver, {});
}

const inReview: TaskRow["stage"][] = ["checking", "agent_review", "person_review", "pull_request"];

/** An author that has the old words is given the new ones, and what it handed in against the old is taken back. */
async function rewrite(edit: Edit, task: TaskRow, title = task.title, description = task.description): Promise<void> {
  const { tx, by, cause } = edit;
  if (title === task.title && description === task.description) return;
  await tx.db.task.updateMany({ where: { id: task.id }, data: { title, description } });
  if (title !== task.title) await noted(edit, task, `Renamed it from “${task.title}”.`);
  if (description === task.description) return;
  await logActivity(tx, task, {
    kind: "change",
    author: by,
    text: "Changed the description.",
    before: task.description,
  });
  const run = await openRunAt(tx.db, task.workId);
  if (inReview.includes(task.stage) && isHeld(task)) {
    await closeRun(tx, task.reviewId);
    await tx.db.task.updateMany({ where: { id: task.id }, data: { stage: null } });
  } else if (inReview.includes(task.stage) && !run) await queueForAuthor(tx, task, renewedBy(task, cause));
  if (!run) return;

  const text = paragraphs("The description has changed. It now reads:", clip(description, await roomForNews(tx.db)));
  const words = { author: by, text };
  // At a pause the words wait in its log.
  if ((task.status !== "running" && task.status !== "review") || task.stage === "merging")
    return logMessages(tx, run.id, [messageOf(run, words, cause)]);
  if (task.stage) await backToWork(tx, task, run, cause);
  await tellRun(tx, run, words, cause);
}

async function relabel(edit: Edit, task: TaskRow, { addLabels = [], removeLabels = [] }: TaskChange): Promise<void> {
  if (addLabels.length + removeLabels.length === 0) return;
  const { db } = edit.tx;
  const had = (await db.label.findMany({ where: { taskId: task.id } })).map(({ name }) => name);
  const added = [...new Set(addLabels)].filter((name) => !had.includes(name));
  const removed = had.filter((name) => removeLabels.includes(name));
  if (had.length + added.length - removed.length > limits.task.labels)
    throw new CadreError("limit_reached", `A task can have ${limits.task.labels} labels.`);
  await db.label.deleteMany({ where: { taskId: task.id, name: { in: removed } } });
  await db.label.createMany({ data: added.map((name) => ({ taskId: task.id, name })) });
  if (added.length > 0) await noted(edit, task, `Labelled it ${added.join(", ")}.`);
  if (removed.length > 0) await noted(edit, task, `Took off the label ${removed.join(", ")}.`);
}

async function changeDependencies(edit: Edit, task: TaskRow, change: TaskChange): Promise<void> {
  const { tx, project } = edit;
  const { addDependencies: added = [], removeDependencies: removed = [] } = change;
  if (added.length + removed.length === 0) return;
  const { count } = await tx.db.dependency.deleteMany({
    where: { dependantId: task.id, prerequisite: { key: { in: removed } } },
  });
  await addDependencies(tx, task, await requirePrerequisites(tx.db, project, added));
  if (added.length > 0 && (task.status === "running" || task.status === "review" || task.status === "done"))
    throw new CadreError("conflict", `${task.key} has already started. Stop it first if it must wait.`);
  if (added.length > 0) await noted(edit, task, `Had it wait for ${added.join(", ")}.`);
  if (count > 0) await noted(edit, task, `Had it no longer wait for ${removed.join(", ")}.`);
  await explainWait(tx, await reread(tx, task));
}

const reachedByWork: Partial<Record<TaskStatus, string>> = {
  review: "A task goes to review when its agent hands it in.",
  done: "A task is done when its work has been reviewed and merged. Cancel one that is no longer needed.",
  blocked: "Only its agent can say that a task is blocked. Pause it instead.",
};

async function move({ tx, by, cause }: Edit, task: TaskRow, to: TaskStatus): Promise<void> {
  if (to === task.status) return;
  const action = actionForMove(task, to);
  if (action) return applyAction(tx, task, action as Action, by, cause);
  const advice = reachedByWork[to] ?? (hasEnded(task) ? "Reopen it first." : "");
  throw new CadreError("conflict", `${task.key} cannot go from ${task.status} to ${to}. ${advice}`.trim());
}

/** All of the change is saved or none, and each part of it goes into the task's history. */
export async function changeTask(
  ctx: KeyContext,
  actor: Actor,
  key: string,
  change: TaskChange,
  origin?: Origin,
): Promise<Task> {
  const { store } = ctx;
  requireContributor(actor, "change a task");
  const found = await requireTask(store, actor, key);
  const project = await projectById(store, found.projectId);
  const assignee = change.assignee === undefined ? undefined : requireAgent(project, change.assignee);
  return store.write(
    async (tx) => {
      const edit = { tx, project, by: authorOf(actor, origin), cause: await causeOf(tx, actor, origin) };
      const current = (): Promise<TaskRow> => reread(tx, found);
      const task = await current();
      requireUnchanged(edit, task, change);
      const { texts } = await hideKeys(tx, ctx.vault, actor, [change.title ?? "", change.description ?? ""]);
      const [title, description] = [change.title && texts[0]?.replace(/\s+/g, " "), change.description && texts[1]];

      if (change.priority && change.priority !== priorities[task.priority]) {
        await tx.db.task.updateMany({
          where: { id: task.id },
          data: { priority: priorities.indexOf(change.priority) },
        });
        await noted(edit, task, `Set its priority to ${change.priority}.`);
      }
      await relabel(edit, task, change);
      await changeDependencies(edit, task, change);
      if (assignee) await reassign(tx, await current(), assignee, edit.by, edit.cause);
      await rewrite(edit, await current(), title, description);
      if (change.status) await move(edit, await current(), change.status);
      return presentTask(tx.db, task);
    },
    { once: origin?.callId },
  );
}

export async function changeTasks(ctx: KeyContext & FilesContext, actor: Actor, bulk: BulkChange): Promise<BulkResult> {
  requireContributor(actor, "change tasks");
  const { keys, action, ...change } = bulk;
  const result: BulkResult = { changed: [], refused: [] };
  // Newest first, so that a task is cancelled or reverted before those that it was built on.
  for (const key of [...new Set(keys)].sort((a, b) => b.localeCompare(a, "en", { numeric: true }))) {
    try {
      if (Object.keys(change).length > 0) {
        // Asked first, so that a task which is refused has not been half changed.
        if (action) requireAction(await requireTask(ctx.store, actor, key), action);
        await changeTask(ctx, actor, key, change);
      }
      if (action) await (action === "revert" ? revertTask(ctx, actor, key) : actOnTask(ctx.store, actor, key, action));
      result.changed.push(key);
    } catch (error) {
      if (!(error instanceof CadreError)) throw error;
      result.refused.push({ key, message: error.message });
    }
  }
  return result;
}
