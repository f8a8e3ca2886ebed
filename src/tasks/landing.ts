import { cadre } from "../chat/entries.ts";
import { orgPaused } from "../meter/budget.ts";
import { agentById, projectById } from "../org/directory.ts";
import type { Author } from "../protocol/chat.ts";
import { limits } from "../protocol/limits.ts";
import type { Prisma, Task } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { diffBetween } from "../workspace/diff.ts";
import { prepareMerge } from "../workspace/merge.ts";
import { logActivity } from "./activity.ts";
import { paragraphs } from "./briefs.ts";
import { commandsOf, runCheck } from "./checks.ts";
import { complete, enterGate, nextGate, queueForCheck, sendBack } from "./gates.ts";
import { authorAtRest, concernsTasks, holdForFailure, type JobContext, pauseAfterFailure } from "./jobs.ts";
import { sendReceipt } from "./receipts.ts";
import { branchOf, moveHead } from "./runs.ts";
import { block, setStatus } from "./status.ts";

/** `merging` is the intent, stored before `main` moves. From then on nothing takes the work back. */
const handedIn = {
  status: { in: ["running", "review"] },
  OR: [{ stage: "merging" }, { stage: "checking", project: { trashedAt: null }, ...authorAtRest }],
  stage: { in: ["checking", "merging"] },
} satisfies Prisma.TaskWhereInput;

type Job = { task: Task; isLast: boolean; halt: AbortController; done: Promise<void> };

/** Takes work that has been handed in to its next gate, and from the last to `main`. Returns the way to stop. */
export async function landTasks(ctx: JobContext): Promise<() => Promise<void>> {
  const { store } = ctx;
  await store.write(countRestart);
  const jobs = new Map<string, Job>();

  const watch = watchRows(ctx, concernsTasks, async () => {
    const where = (await orgPaused.get(store)) ? { ...handedIn, stage: "merging" as const } : handedIn;
    const tasks = await store.read.task.findMany({ where, orderBy: { updatedAt: "asc" } });
    for (const { task, halt } of jobs.values())
      if (!tasks.some(({ id, submitted }) => id === task.id && submitted === task.submitted)) halt.abort();

    for (const task of tasks.filter(({ id }) => !jobs.has(id))) {
      const isLast = (await nextGate(store.read, task, false)).stage === "merging";
      // Those about to land go one at a time, or each would void the others' checks.
      if (isLast && [...jobs.values()].some((job) => job.isLast && job.task.projectId === task.projectId)) continue;
      const halt = new AbortController();
      const done = land(ctx, task, halt.signal)
        .catch(async (error) => {
          if (halt.signal.aborted) return;
          await ifStill(ctx, task, (tx, fresh) => holdForFailure(ctx, tx, { ...fresh, stage: "checking" }, error));
        })
        .catch((err) => pauseAfterFailure(ctx, task, err, halt.signal))
        .finally(() => {
          jobs.delete(task.id);
          watch.wake();
        });
      jobs.set(task.id, { task, isLast, halt, done });
    }
  });
  return async () => {
    await watch.stop();
    for (const { halt } of jobs.values()) halt.abort();
    await Promise.all([...jobs.values()].map(({ done }) => done));
  };
}

/** Counted first, so that work which crashes the hub cannot do so for ever. */
async function countRestart(tx: Tx): Promise<void> {
  for (const task of await tx.db.task.findMany({ where: handedIn })) {
    const reason = `Cadre restarted ${task.tries} times while checking or merging this, so it was set aside. Resume to try again.`;
    if (task.tries >= limits.recovery.tries) await block(tx, task, reason, { stage: "checking" });
    else await tx.db.task.updateMany({ where: { id: task.id }, data: { tries: { increment: 1 } } });
  }
}

/** Git and sandboxes take time, in which the task may have been stopped, taken back or handed in anew. */
function ifStill<T>(
  { store }: JobContext,
  { id, submitted }: Task,
  work: (tx: Tx, task: Task) => Promise<T>,
): Promise<T | undefined> {
  return store.write(async (tx) => {
    const task = await tx.db.task.findFirst({ where: { id, submitted, ...handedIn } });
    return task ? work(tx, task) : undefined;
  });
}

async function land(ctx: JobContext, task: Task, signal: AbortSignal): Promise<void> {
  const { store, upstream } = ctx;
  const repository = await upstream.refresh(task.projectId);
  const project = await projectById(store, task.projectId);
  const title = `${task.key}: ${task.title}`;
  const summary = task.summary ?? "";
  const run = task.workId && (await store.read.conversation.findUnique({ where: { id: task.workId } }));
  const { name } = run ? agentById(project, run.agentId) : (JSON.parse(task.author) as Author);
  const merge = await prepareMerge(repository, {
    checkpoint: task.submitted as string,
    message: `${title}\n\n${summary}`,
    author: name,
  });
  if (merge.outcome === "merged") return ifStill(ctx, task, (tx, fresh) => complete(tx, fresh, merge.commit));
  if (merge.outcome === "conflict") {
    return ifStill(ctx, task, async (tx, fresh) => {
      await moveHead(tx, fresh, merge.checkpoint);
      await sendBack(
        tx,
        fresh,
        { kind: "conflict", author: cadre, text: merge.conflicts.join("\n") },
        { counts: false },
      );
    });
  }

  const candidate = merge.outcome === "ready" ? merge : undefined;
  const { check: command } = project;
  const checked = `${candidate?.tree} ${commandsOf(project)}`;
  if (candidate && command && task.checked !== checked) {
    const { passed, output } = await runCheck(ctx, project, {
      command,
      commit: candidate.commit,
      signal,
      taskId: task.id,
    });
    const result = { kind: "check" as const, author: cadre, text: output, check: { command, passed } };
    await ifStill(ctx, task, async (tx, fresh) => {
      if (!passed) return sendBack(tx, fresh, result, { counts: true });
      await logActivity(tx, fresh, { ...result, commit: fresh.submitted ?? undefined });
      await tx.db.task.updateMany({ where: { id: fresh.id }, data: { checked, tries: 0 } });
    });
    if (!passed) return;
  }

  const isForAgent = (await nextGate(store.read, task, !candidate)).stage === "agent_review";
  const files = candidate && isForAgent ? (await diffBetween(repository, candidate.main, candidate.commit)).files : [];
  const mayMerge = await ifStill(ctx, task, async (tx, fresh) => {
    const now = await tx.db.project.findUniqueOrThrow({ where: { id: project.id } });
    // With another check to pass, it stays in line.
    if (commandsOf(now) !== commandsOf(project)) return false;
    const gate = await nextGate(tx.db, fresh, !candidate);
    if (gate.stage === "merging" && !candidate) await complete(tx, fresh);
    else await enterGate(tx, fresh, gate, files);
    return gate.stage === "merging";
  });
  if (!mayMerge || !candidate) return;

  const delivered = await upstream.deliver({
    projectId: project.id,
    branch: branchOf(task.key),
    title,
    summary,
    candidate,
  });
  await ifStill(ctx, task, async (tx, fresh) => {
    if (delivered.outcome === "merged") await complete(tx, fresh, candidate.commit);
    else if (delivered.outcome === "moved") await queueForCheck(tx, fresh);
    else await awaitPullRequest(tx, fresh, delivered.url);
  });
}

async function awaitPullRequest(tx: Tx, task: Task, url: string): Promise<void> {
  await setStatus(tx, task, "review", { stage: "pull_request", pullRequest: url });
  if (task.pullRequest !== url) await sendReceipt(tx, task, "review", paragraphs(task.summary, url));
}
