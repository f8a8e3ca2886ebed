import { notice } from "../chat/entries.ts";
import { type ChatContext, type Origin, sendMessage } from "../chat/messages.ts";
import { endConversation } from "../chat/turns.ts";
import type { Actor } from "../protocol/access.ts";
import type { AcceptedMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Task } from "../store/generated/client.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { requireTask } from "./read-tasks.ts";
import { sendReceipt, setStatus, tellAskers } from "./status.ts";

/** How a run's turn left its task. */
export type RunOutcome =
  | { kind: "completed"; summary: string; commit?: string }
  | { kind: "blocked"; reason: string }
  /** With `code`, a limit paused it, and the conversation that asked is told. */
  | { kind: "paused"; reason: string; code?: string };

/** The note on a task that a person paused by pressing Stop. */
export const stoppedNote = "It was stopped.";

export function taskOfRun(db: Db, conversationId: string): Promise<Task> {
  return db.run.findUniqueOrThrow({ where: { conversationId }, include: { task: true } }).then(({ task }) => task);
}

/** A new turn in a run, whatever began it, puts its task back to work. */
export async function markRunning(store: Store, conversationId: string): Promise<void> {
  const task = await taskOfRun(store.read, conversationId);
  if (task.status !== "running") await store.write((tx) => setStatus(tx, task, "running"));
}

/** Part of the write that ends the turn, so that a task is never left `running` with nobody at work. */
export async function recordOutcome(tx: Tx, conversationId: string, outcome: RunOutcome): Promise<void> {
  const task = await taskOfRun(tx.db, conversationId);
  switch (outcome.kind) {
    case "completed":
      await setStatus(tx, task, "done", { note: outcome.summary, commit: outcome.commit });
      await endConversation(tx, conversationId);
      tx.emit({ type: "changed", resource: "files", id: task.key.replace(/-\d+$/, ""), projectId: task.projectId });
      return sendReceipt(tx, task, "completed", outcome.summary);
    case "blocked":
      await setStatus(tx, task, "blocked", { note: outcome.reason });
      return sendReceipt(tx, task, "blocked", outcome.reason);
    case "paused":
      await setStatus(tx, task, "paused", { note: outcome.reason });
      if (!outcome.code) return;
      return tellAskers(tx, task, notice("info", outcome.code, `${task.key} is paused. ${outcome.reason}`, task.key));
  }
}

/** Steers a running task, or answers and resumes one that is blocked or paused. */
export async function messageTask(
  ctx: ChatContext,
  actor: Actor,
  key: string,
  text: string,
  origin?: Origin,
): Promise<AcceptedMessage> {
  const run = (await requireTask(ctx.store, actor, key)).runs.at(-1);
  if (!run) throw new CadreError("conflict", `${key} has not started yet.`);
  return sendMessage(ctx, actor, run.conversationId, { text }, origin);
}
