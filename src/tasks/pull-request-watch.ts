import type { Logger } from "pino";
import { cadre } from "../chat/entries.ts";
import { CadreError } from "../protocol/errors.ts";
import { groupBy } from "../protocol/grouping.ts";
import { repositoryLimits } from "../protocol/repositories.ts";
import { hasEnded, isHeld } from "../protocol/task-moves.ts";
import type { Task } from "../store/generated/client.ts";
import { type Watch, watchRows } from "../store/watch.ts";
import { logActivity } from "./activity.ts";
import { concernsTasks } from "./jobs.ts";
import type { PullRequestContext } from "./pull-request.ts";
import { awaitingPullRequest, followPullRequest } from "./pull-request-steps.ts";
import { block, reread } from "./status.ts";

export type WatchContext = PullRequestContext & { log: Logger; pollMs: number };

/** `state` is the task's at the last look. One that has changed since is looked at without waiting. */
type Pace = { state: string; dueAt: number; failingSince?: number };

/** Polls the pull requests that tasks wait for, and closes those of tasks that have ended. */
export class PullRequestWatch {
  readonly #ctx: WatchContext;
  readonly #paces = new Map<string, Pace>();
  /** One round at a time for each project, so that a slow remote holds up no other. */
  readonly #rounds = new Map<string, Promise<void>>();
  #watch: Watch | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(ctx: WatchContext) {
    this.#ctx = ctx;
  }

  start(): void {
    this.#watch = watchRows(this.#ctx, concernsTasks, async () => {
      const tasks = await this.#watched();
      for (const id of this.#paces.keys()) if (!tasks.some((task) => task.id === id)) this.#paces.delete(id);
      const idle = tasks.filter(({ projectId }) => !this.#rounds.has(projectId));
      const now = Date.now();
      const due = idle.filter((task) => this.#dueAt(task) <= now);
      for (const [projectId, own] of groupBy(due, (task) => task.projectId)) void this.#round(projectId, own);

      clearTimeout(this.#timer);
      const next = Math.min(...idle.map((task) => this.#dueAt(task)).filter((dueAt) => dueAt > now));
      if (next < Infinity) this.#timer = setTimeout(() => this.#watch?.wake(), next - now).unref();
    });
  }

  async stop(): Promise<void> {
    await this.#watch?.stop();
    clearTimeout(this.#timer);
    await Promise.all(this.#rounds.values());
  }

  async lookNow(projectId: string): Promise<void> {
    while (this.#rounds.has(projectId)) await this.#rounds.get(projectId);
    await this.#round(projectId, this.#watched(projectId));
  }

  async #watched(projectId?: string): Promise<Task[]> {
    const { read } = this.#ctx.store;
    const rows = await read.pullRequest.findMany({ where: { isOpen: true, projectId }, select: { taskId: true } });
    if (rows.length === 0) return [];
    return read.task.findMany({
      where: {
        id: { in: rows.map(({ taskId }) => taskId) },
        OR: [
          { OR: [awaitingPullRequest, { status: { in: ["blocked", "paused"] } }], project: { trashedAt: null } },
          { status: { in: ["done", "cancelled"] } },
        ],
      },
    });
  }

  #dueAt(task: Task): number {
    const pace = this.#paces.get(task.id);
    return pace?.state === stateOf(task) ? pace.dueAt : 0;
  }

  #round(projectId: string, tasks: Task[] | Promise<Task[]>): Promise<void> {
    const lookAtEach = async (): Promise<void> => {
      for (const task of await tasks) await this.#lookAt(task);
    };
    const round = lookAtEach()
      .catch((err) => this.#ctx.log.error({ err }, "could not follow a pull request"))
      .finally(() => {
        this.#rounds.delete(projectId);
        this.#watch?.wake();
      });
    this.#rounds.set(projectId, round);
    return round;
  }

  async #lookAt(task: Task): Promise<void> {
    const { remotes, pollMs } = this.#ctx;
    const { failingSince } = this.#paces.get(task.id) ?? {};
    const pace: Pace = { state: stateOf(task), dueAt: Date.now() + pollMs };
    this.#paces.set(task.id, pace);
    try {
      await remotes.exclusively(task.projectId, async (_, to) => to && followPullRequest(this.#ctx, to, task.id));
      if (failingSince) await remotes.record(task.projectId, { error: null });
    } catch (error) {
      if (remotes.closing.aborted) return;
      if (!(error instanceof CadreError)) throw error;
      pace.failingSince = failingSince ?? Date.now();
      const mayPass = error.code === "provider_failed" || error.code === "limit_reached";
      if (!mayPass || Date.now() - pace.failingSince > repositoryLimits.pullRequest.unreachableMs)
        await this.#giveUp(task, error.message);
      else if ((await remotes.of(task.projectId))?.error !== error.message)
        await remotes.record(task.projectId, { error: error.message });
    } finally {
      pace.dueAt = Date.now() + pollMs;
    }
  }

  #giveUp(known: Task, reason: string): Promise<void> {
    return this.#ctx.store.write(async (tx) => {
      const task = await reread(tx, known);
      if (stateOf(task) !== stateOf(known) || isHeld(task)) return;
      if (!hasEnded(task)) return block(tx, task, `Its pull request cannot be followed. ${reason} Then resume.`);
      await tx.db.pullRequest.updateMany({ where: { taskId: task.id }, data: { isOpen: false } });
      const text = `Its pull request could not be closed, so close it yourself. ${reason}`;
      await logActivity(tx, task, { kind: "change", author: cadre, text });
    });
  }
}

const stateOf = ({ status, stage, submitted }: Task): string => `${status} ${stage} ${submitted}`;
