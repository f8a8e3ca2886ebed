import { agentAuthor, cadre } from "../chat/entries.ts";
import { logMessages } from "../chat/queue.ts";
import type { TurnRef } from "../chat/turns.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Verdict } from "../protocol/tasks.ts";
import type { Conversation, Task } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { announceTask, logActivity } from "./activity.ts";
import { takeNews } from "./briefs.ts";
import { postAnswer } from "./comments.ts";
import { queueForCheck } from "./gates.ts";
import { sitOutOutage } from "./outages.ts";
import { backToWork } from "./resuming.ts";
import { applyVerdict } from "./reviews.ts";
import { closeRun, messageOf, openRunAt, taskOfRun } from "./runs.ts";
import { block, countOpenSubtasks, pause, waitForSubtasks } from "./status.ts";

// What the beginning and the end of a run's turn do to its task.

export type RunOutcome =
  | { kind: "submitted"; summary: string; commit: string }
  | { kind: "delegated" }
  | { kind: "reviewed"; verdict: Verdict; comment: string }
  /** An agent that was mentioned has had its say. */
  | { kind: "answered"; text: string }
  | { kind: "blocked"; reason: string }
  /** The provider failed in a way that passes. */
  | { kind: "outage"; reason: string }
  /** With `code`, a limit paused it. */
  | { kind: "paused"; reason: string; code?: string };

const isAtWorkIn = (task: Task, { id, role }: Conversation): boolean =>
  role === "review"
    ? task.reviewId === id && task.status === "review" && task.stage === "agent_review"
    : task.workId === id && task.status === "running" && task.stage === null;

/** A new turn, whatever began it, puts its task back to work, and tells the author what it has missed. */
export async function beginWork(store: Store, turn: TurnRef, run: Conversation): Promise<void> {
  if (run.role === "consult") return;
  const known = await taskOfRun(store.read, run.id);
  const hasNews = !run.role && (await store.read.activity.count({ where: { taskId: known.id, unread: true } })) > 0;
  if (isAtWorkIn(known, run) && known.requestId === turn.requestId && !hasNews) return;

  await store.write(async (tx) => {
    const task = await taskOfRun(tx.db, run.id);
    // Closing a run halts its turn too.
    if ((await tx.db.turn.findUniqueOrThrow({ where: { id: turn.id } })).halt) return;
    if (task.stage === "merging")
      throw new CadreError("conflict", `${task.key} was already being merged. Reopen it if this still matters.`);
    await backToWork(tx, task, run, turn);
    if (!hasNews) return;
    const messages = (await takeNews(tx, task)).map((words) => messageOf(run, words, turn));
    await logMessages(tx, run.id, messages, turn.id);
  });
}

/** Part of the write that ends the turn, so that a task is never left `running` with nobody at work. */
export async function recordOutcome(tx: Tx, turn: TurnRef, outcome: RunOutcome): Promise<void> {
  const task = await taskOfRun(tx.db, turn.conversationId);
  // Whatever waited for the turn to wind up can go ahead.
  announceTask(tx, task);
  const run = await openRunAt(tx.db, turn.conversationId);
  if (!run) return;
  const author = agentAuthor(await tx.db.agent.findUniqueOrThrow({ where: { id: turn.agentId } }));
  if (run.role === "consult") {
    await closeRun(tx, run.id);
    if (outcome.kind === "answered") await postAnswer(tx, task, { author, text: outcome.text }, turn);
    else if ("reason" in outcome)
      await logActivity(tx, task, {
        kind: "change",
        author: cadre,
        text: `@${author.handle} did not answer. ${outcome.reason}`,
      });
    return;
  }
  // A person has had a say since, which outranks the turn's.
  if (!isAtWorkIn(task, run)) return;

  if (outcome.kind === "submitted") await handIn(tx, task, author, outcome);
  else if (outcome.kind === "delegated") await waitForSubtasks(tx, task);
  else if (outcome.kind === "reviewed") await applyVerdict(tx, task, author, outcome);
  else if (outcome.kind === "blocked") await block(tx, task, outcome.reason);
  else if (outcome.kind === "outage") await sitOutOutage(tx, task, outcome.reason);
  else if (outcome.kind === "paused") await pause(tx, task, outcome.reason, outcome);
}

async function handIn(
  tx: Tx,
  task: Task,
  author: Author,
  { summary, commit }: { summary: string; commit: string },
): Promise<void> {
  if ((await countOpenSubtasks(tx.db, task)) > 0) return waitForSubtasks(tx, task);
  const idleTurns = commit === task.submitted ? task.idleTurns + 1 : 0;
  const fields = { submitted: commit, summary, idleTurns, outages: 0, agentApproved: false, personApproved: false };
  if (idleTurns >= limits.task.idleTurns) {
    const reason = `It has been handed in ${idleTurns} times in a row with nothing new. Its agent says: ${summary}`;
    return block(tx, task, reason, fields);
  }
  await logActivity(tx, task, { kind: "status", status: "review", author, text: summary, commit });
  await queueForCheck(tx, task, fields);
}
