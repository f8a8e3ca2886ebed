import { cadre } from "../chat/entries.ts";
import { projectById } from "../org/directory.ts";
import { limits } from "../protocol/limits.ts";
import type { Prisma, Task, Trial } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { watchRows } from "../store/watch.ts";
import { withMain } from "../workspace/merge.ts";
import { outcomesOf, paragraphs, settleConflicts, workBrief } from "./briefs.ts";
import { tryCheckOnMain } from "./checks.ts";
import { authorAtRest, concernsTasks, holdForFailure, type JobContext } from "./jobs.ts";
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

/** What was learnt outside the database before a task starts. `merged` is a waking parent's branch with `main` in it. */
type Prepared = { trial?: Trial | null; merged?: { from: string; checkpoint: string; conflicts: string[] } };

/** Gives a turn to the author of each task that waits for nothing, most urgent first. Returns the way to stop. */
export function dispatchTasks(ctx: JobContext): () => Promise<void> {
  const { store } = ctx;
  const closing = new AbortController();
  const starting = new Map<string, { projectId: string; started: Promise<void> }>();
  const trials = new Map<string, Promise<Trial | null>>();

  async function trialOf(projectId: string): Promise<Trial | null> {
    const project = await projectById(store, projectId);
    const trial =
      trials.get(projectId) ?? tryCheckOnMain(ctx, project, closing.signal).finally(() => trials.delete(projectId));
    trials.set(projectId, trial);
    if (project.check) watch.wake();
    return trial;
  }

  async function prepare(task: Task): Promise<Prepared> {
    const head = await headOf(store.read, task);
    if (task.stage !== "subtasks" && (task.workId || head)) return {};
    const repository = await ctx.upstream.refresh(task.projectId);
    if (head) return { merged: { from: head, ...(await withMain(repository, head)) } };
    return { trial: task.workId || task.skipsTrial ? null : await trialOf(task.projectId) };
  }

  async function start({ id }: Task, then: (tx: Tx, task: Task) => Promise<void>): Promise<void> {
    if (closing.signal.aborted) return;
    await store.write(async (tx) => {
      const task = await tx.db.task.findUnique({ where: { id, ...ready } });
      if (task) await then(tx, task);
    });
  }

  const watch = watchRows(ctx, concernsTasks, async () => {
    // A long trial holds up no other project.
    const underWay = [...starting.values()].filter(({ projectId }) => !trials.has(projectId));
    const room = (await roomForRuns(store.read)) - underWay.length;
    if (room <= 0) return;
    const tasks = await store.read.task.findMany({
      where: { ...ready, id: { notIn: [...starting.keys()] }, projectId: { notIn: [...trials.keys()] } },
      orderBy: [{ priority: "desc" }, { id: "asc" }],
      take: room,
    });
    for (const task of tasks) {
      const started = prepare(task)
        .then((prepared) => start(task, (tx, fresh) => beginTurn(tx, fresh, prepared)))
        .catch((error) => start(task, (tx, fresh) => holdForFailure(ctx, tx, fresh, error)))
        .catch((err) => ctx.log.error({ err, task: task.key }, "could not start a task"))
        .finally(() => {
          starting.delete(task.id);
          watch.wake();
        });
      starting.set(task.id, { projectId: task.projectId, started });
    }
  });
  return async () => {
    closing.abort();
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
  if (merged && merged.from === (await headOf(tx.db, waiting))) await moveHead(tx, waiting, merged.checkpoint);

  const task = await reread(tx, waiting);
  const begun = await openRunAt(tx.db, task.workId);
  const checkpoint = await headOf(tx.db, task);
  const run = begun ?? (await openRun(tx, task, { agentId: task.assigneeId, checkpoint }));
  await setStatus(tx, task, "running", { workId: run.id, startFrom: null });
  if (!begun) return tellRun(tx, run, await workBrief(tx.db, task, { hasFiles: Boolean(checkpoint) }), task);

  const text =
    task.stage === "subtasks"
      ? paragraphs(
          `Your subtasks have ended, and your workspace has what they merged:\n${await outcomesOf(tx.db, { parentId: task.id })}`,
          merged && merged.conflicts.length > 0 && `${merged.conflicts.join("\n")}\n${settleConflicts}`,
          "See whether the goal is met. Then finish, with a summary of the whole for the person.",
        )
      : "The task is yours again. Carry on, and finish when it is ready.";
  await tellRun(tx, run, { author: cadre, text }, task);
}
