import { cadre } from "../chat/entries.ts";
import { orgPaused } from "../meter/budget.ts";
import { projectById } from "../org/directory.ts";
import { limits } from "../protocol/limits.ts";
import type { Prisma, Task, Trial } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { watchRows } from "../store/watch.ts";
import { lacksAny, withMain } from "../workspace/merge.ts";
import { logActivity } from "./activity.ts";
import { outcomesOf, paragraphs, roomForNews, workBrief } from "./briefs.ts";
import { reassign } from "./change-task.ts";
import { tryCheckOnMain } from "./checks.ts";
import { authorAtRest, concernsTasks, holdForFailure, type JobContext, pauseAfterFailure } from "./jobs.ts";
import { nextToStart } from "./next-to-start.ts";
import { headOf, moveHead, openRun, openRunAt, tellRun } from "./runs.ts";
import { block, reread, setStatus } from "./status.ts";

const ready = {
  status: "todo",
  waitsFor: { every: { prerequisite: { status: "done" } } },
  project: { trashedAt: null },
  ...authorAtRest,
} satisfies Prisma.TaskWhereInput;

const roomForRuns = async (db: Db): Promise<number> =>
  limits.task.atOnce - (await db.task.count({ where: { status: "running", stage: null } }));

/** What was learnt outside the database before a task starts. `merged` is its branch with `main` in it. */
type Prepared = { trial?: Trial | null; merged?: { from: string; checkpoint: string; conflicts: string[] } };

/** A task may have begun before what it now waits for was merged, or have been set aside while its subtasks were. */
async function lacksAwaitedWork({ store, repositories }: JobContext, task: Task, head: string): Promise<boolean> {
  const awaited = await store.read.task.findMany({
    where: { parentId: task.id },
    select: { commit: true },
  });
  const ahead = await store.read.dependency.findMany({
    where: { dependantId: task.id },
    select: { prerequisite: { select: { commit: true } } },
  });
  const commits = [...awaited, ...ahead.map(({ prerequisite }) => prerequisite)].flatMap(({ commit }) => commit ?? []);
  return commits.length > 0 && lacksAny(await repositories.open(task.projectId), head, commits);
}

/** Gives a turn to the author of each task that waits for nothing, most urgent first. Returns the way to stop. */
export function dispatchTasks(ctx: JobContext): () => Promise<void> {
  const { store } = ctx;
  const closing = new AbortController();
  const starting = new Map<string, { projectId: string; started: Promise<void> }>();
  const trials = new Map<string, { halt: AbortController; result: Promise<Prepared | null> }>();

  /** Null if it was called off. */
  async function prepareByTrial(projectId: string): Promise<Prepared | null> {
    const project = await projectById(store, projectId);
    const begun = trials.get(projectId);
    if (begun) return begun.result;
    const halt = new AbortController();
    const result = tryCheckOnMain(ctx, project, halt.signal)
      .then(
        (trial) => ({ trial }),
        (error) => (halt.signal.aborted ? null : Promise.reject(error)),
      )
      .finally(() => trials.delete(projectId));
    trials.set(projectId, { halt, result });
    if (closing.signal.aborted) halt.abort();
    if (project.check) watch.wake();
    return result;
  }

  async function prepare(task: Task): Promise<Prepared | null> {
    const head = await headOf(store.read, task);
    const hasBegun = task.workId || head;
    if (hasBegun && task.stage !== "subtasks" && !(head && (await lacksAwaitedWork(ctx, task, head)))) return {};
    const repository = await ctx.upstream.refresh(task.projectId);
    if (head) return { merged: { from: head, ...(await withMain(repository, head)) } };
    return task.workId || task.skipsTrial ? {} : prepareByTrial(task.projectId);
  }

  async function start({ id }: Task, then: (tx: Tx, task: Task) => Promise<void>): Promise<void> {
    if (closing.signal.aborted) return;
    await store.write(async (tx) => {
      const task = await tx.db.task.findUnique({ where: { id, ...ready } });
      if (task && !(await orgPaused.read(tx.db))) await then(tx, task);
    });
  }

  const watch = watchRows(ctx, concernsTasks, async () => {
    const isPaused = await orgPaused.get(store);
    for (const [projectId, { halt }] of trials)
      if (isPaused || (await projectById(store, projectId)).trashedAt) halt.abort();
    if (isPaused) return;
    // A long trial holds up no other project.
    const underWay = [...starting.values()].filter(({ projectId }) => !trials.has(projectId));
    const room = (await roomForRuns(store.read)) - underWay.length;
    if (room <= 0) return;
    const where = { ...ready, id: { notIn: [...starting.keys()] }, projectId: { notIn: [...trials.keys()] } };
    const tasks = await nextToStart(store.read, where, room);
    for (const task of tasks) {
      const started = prepare(task)
        .then((prepared) => (prepared ? start(task, (tx, fresh) => beginTurn(tx, fresh, prepared)) : undefined))
        .catch((error) => start(task, (tx, fresh) => holdForFailure(ctx, tx, fresh, error)))
        .catch((err) => pauseAfterFailure(ctx, task, err, closing.signal))
        .finally(() => {
          starting.delete(task.id);
          watch.wake();
        });
      starting.set(task.id, { projectId: task.projectId, started });
    }
  });
  return async () => {
    closing.abort();
    for (const { halt } of trials.values()) halt.abort();
    await watch.stop();
    await Promise.all([...starting.values()].map(({ started }) => started));
  };
}

async function beginTurn(tx: Tx, waiting: Task, { trial, merged }: Prepared): Promise<void> {
  if (trial && !trial.passed) {
    const reason = paragraphs(
      "The project's check fails on main before any change, so nothing has been spent. Mend the check or the set-up command in the project's settings and resume, or just resume to start anyway.",
      clip(trial.output, 1500),
    );
    return block(tx, waiting, reason, { stage: "trial" });
  }
  if ((await roomForRuns(tx.db)) <= 0) return;
  if (merged && merged.from === (await headOf(tx.db, waiting))) {
    await moveHead(tx, waiting, merged.checkpoint);
    const text = merged.conflicts.join("\n");
    if (text) await logActivity(tx, waiting, { kind: "conflict", author: cadre, text, unread: true });
  }

  const begun = await openRunAt(tx.db, waiting.workId);
  if (!begun && !(await findAuthor(tx, waiting))) return;
  const task = await reread(tx, waiting);
  const checkpoint = await headOf(tx.db, task);
  const run = begun ?? (await openRun(tx, task, { agentId: task.assigneeId, checkpoint }));
  await setStatus(tx, task, "running", { workId: run.id, startFrom: null });
  if (!begun) return tellRun(tx, run, await workBrief(tx.db, task, { hasFiles: Boolean(checkpoint) }), task);

  const text =
    task.stage === "subtasks"
      ? paragraphs(
          "Your subtasks have ended, and your workspace has what they merged. After each is its agent's own report:",
          await outcomesOf(tx.db, { parentId: task.id }, await roomForNews(tx.db)),
          "See whether the goal is met. Then finish, with a summary of the whole for the person.",
        )
      : paragraphs(
          merged && "Your workspace now has the work that this task waited for.",
          "The task is yours again. Carry on, and finish when it is ready.",
        );
  await tellRun(tx, run, { author: cadre, text }, task);
}

/** Says whether the task has an agent that may begin a run. One that was removed leaves it to the Captain. */
async function findAuthor(tx: Tx, task: Task): Promise<boolean> {
  const { enabled, removedAt, handle } = await tx.db.agent.findUniqueOrThrow({ where: { id: task.assigneeId } });
  if (removedAt) {
    const where = { projectId: task.projectId, removedAt: null };
    await reassign(tx, task, await tx.db.agent.findFirstOrThrow({ where, orderBy: { position: "asc" } }), cadre);
  } else if (!enabled)
    await block(tx, task, `@${handle} is disabled. Enable it or assign this to another agent, then resume.`);
  return Boolean(removedAt) || enabled;
}
