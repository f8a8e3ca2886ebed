import { cadre } from "../chat/entries.ts";
import { limits } from "../protocol/limits.ts";
import type { FileDiff } from "../protocol/workspace.ts";
import type { Agent, Task } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { type Happening, logActivity } from "./activity.ts";
import { reviewBrief, wordsOf } from "./briefs.ts";
import { sendReceipt } from "./receipts.ts";
import { closeRun, openRun, openRunAt, tellRun } from "./runs.ts";
import { block, type Move, setStatus } from "./status.ts";
import { projectKeyOf } from "./summaries.ts";

// Work that is handed in passes the check, then an agent, then a person, as its project asks. After each it is
// merged with `main` afresh and comes back here, so the last word is always on what would really land.

export type Gate = { stage: "agent_review"; reviewer: Agent; author: Agent } | { stage: "person_review" | "merging" };

/** What the submitted commit still has to pass. `isEmpty` says that it changes nothing on `main`. */
export async function nextGate(db: Db, task: Task, isEmpty: boolean): Promise<Gate> {
  const project = await db.project.findUniqueOrThrow({ where: { id: task.projectId } });
  if (project.review === "none") return { stage: "merging" };
  // Its subtasks were each reviewed, and it adds nothing to them.
  if (isEmpty && (await db.task.count({ where: { parentId: task.id, status: "done" } })) > 0)
    return { stage: "merging" };

  const needsAgent = project.review !== "person" && !task.agentApproved;
  if (needsAgent) {
    const roster = await db.agent.findMany({ where: { projectId: project.id }, orderBy: { position: "asc" } });
    const runs = await db.conversation.findMany({ where: { run: { taskId: task.id }, role: null } });
    const authors = runs.filter(({ id, checkpoint }) => checkpoint || id === task.workId).map(({ agentId }) => agentId);
    const others = roster.filter(({ id, enabled }) => enabled && !authors.includes(id));
    const reviewer = others.find(({ handle }) => handle === project.reviewer) ?? others[0];
    const authorId = runs.find(({ id }) => id === task.workId)?.agentId ?? task.assigneeId;
    const author = roster.find(({ id }) => id === authorId) as Agent;
    if (reviewer) return { stage: "agent_review", reviewer, author };
  }
  // With no agent to ask but its authors, a person is asked instead.
  const needsPerson = project.review !== "agent" || needsAgent;
  return { stage: needsPerson && !task.personApproved ? "person_review" : "merging" };
}

/** Puts the submitted commit in line to be merged with `main` and checked. */
export async function queueForCheck(tx: Tx, task: Task, fields: Move = {}): Promise<void> {
  const { review, check } = await tx.db.project.findUniqueOrThrow({ where: { id: task.projectId } });
  await setStatus(tx, task, review === "none" && !check ? "running" : "review", {
    ...fields,
    stage: "checking",
    tries: 0,
  });
}

export async function enterGate(tx: Tx, task: Task, gate: Gate, files: FileDiff[]): Promise<void> {
  const { stage } = gate;
  if (stage !== "agent_review") {
    await setStatus(tx, task, stage === "merging" ? task.status : "review", { stage });
    if (stage === "person_review") await sendReceipt(tx, task, "review", task.summary ?? undefined);
    return;
  }
  const begun = await openRunAt(tx.db, task.reviewId);
  const run =
    begun ?? (await openRun(tx, task, { role: "review", agentId: gate.reviewer.id, checkpoint: task.submitted }));
  await setStatus(tx, task, "review", { stage, reviewId: run.id });
  const words = begun
    ? { author: cadre, text: "Carry on with the review." }
    : await reviewBrief(tx.db, task, gate.author.handle, files);
  await tellRun(tx, run, words, task);
}

/** Returns the work to its author, who hears why. A refusal that `counts` is one of the few that it gets before a person is asked. */
export async function sendBack(tx: Tx, task: Task, why: Happening, { counts }: { counts: boolean }): Promise<void> {
  await closeRun(tx, task.reviewId);
  await logActivity(tx, task, { ...why, commit: task.submitted ?? undefined, unread: true });
  const rounds = task.rounds + Number(counts);
  if (rounds < limits.task.rounds) return void (await setStatus(tx, task, "todo", { rounds }));
  // A person may overrule a reviewer, and never a check.
  const stage = task.stage === "agent_review" ? "disputed" : null;
  const reason = `It has been sent back ${rounds} times. ${clip(wordsOf(why), 2000)}`;
  await block(tx, task, reason, { rounds, stage });
}

/** `commit` carried the work to `main`, if it changed anything. */
export async function complete(tx: Tx, task: Task, commit?: string): Promise<void> {
  await closeRun(tx, task.workId);
  await closeRun(tx, task.reviewId);
  await sendReceipt(tx, task, "completed", task.summary ?? undefined);
  await setStatus(tx, task, "done", { note: task.summary, commit });
  tx.emit({ type: "changed", resource: "files", id: projectKeyOf(task), projectId: task.projectId });
}
