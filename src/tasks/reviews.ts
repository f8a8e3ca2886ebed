import { requireContributor } from "../access/rights.ts";
import { hideKeys } from "../chat/keys.ts";
import { authorOf, type ChatContext } from "../chat/messages.ts";
import { beginRequest } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { awaitsVerdict } from "../protocol/task-moves.ts";
import type { NewReview, Task, Verdict } from "../protocol/tasks.ts";
import type { Task as TaskRow } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { logActivity } from "./activity.ts";
import { queueForCheck, sendBack } from "./gates.ts";
import { requireTask } from "./read-tasks.ts";
import { renewedBy } from "./resuming.ts";
import { closeRun } from "./runs.ts";
import { reread } from "./status.ts";
import { presentTask } from "./summaries.ts";

/** A verdict on the commit that the task has handed in. */
export async function applyVerdict(
  tx: Tx,
  task: TaskRow,
  author: Author,
  { verdict, comment }: { verdict: Verdict; comment: string },
): Promise<void> {
  const isAgents = author.kind === "agent";
  const review = { kind: "review" as const, author, verdict, text: comment, commit: task.submitted ?? undefined };
  if (verdict === "request_changes") return sendBack(tx, task, review, { counts: isAgents });
  await closeRun(tx, task.reviewId);
  await logActivity(tx, task, review);
  const overrules = task.stage === "disputed";
  await queueForCheck(tx, task, {
    agentApproved: task.agentApproved || isAgents || overrules,
    personApproved: task.personApproved || !isAgents,
  });
}

/** A person's verdict. It names the commit that they saw, so that nothing newer slips through under it. */
export async function reviewTask(
  ctx: ChatContext,
  actor: Actor,
  key: string,
  input: NewReview,
  once?: string,
): Promise<Task> {
  requireContributor(actor, "review a task");
  if (actor.role === "channel") throw new CadreError("forbidden", "A review is a person's to give, not a channel's.");
  const found = await requireTask(ctx.store, actor, key);
  return ctx.store.write(
    async (tx) => {
      const task = await reread(tx, found);
      if (!awaitsVerdict(task)) throw new CadreError("conflict", `${key} is not waiting for a person's review.`);
      if (task.submitted !== input.commit)
        throw new CadreError("conflict", `${key} has changed since you looked. Read its diff again.`);
      const {
        texts: [comment = ""],
      } = await hideKeys(tx, ctx.vault, actor, [input.comment ?? ""]);
      const isExplained = comment || (await tx.db.activity.count({ where: { taskId: task.id, unread: true } })) > 0;
      if (input.verdict === "request_changes" && !isExplained)
        throw new CadreError("invalid", "Say what should change, here or on lines of the diff.");

      const data = renewedBy(task, await beginRequest(tx, actor.id));
      const renewed = await tx.db.task.update({ where: { id: task.id }, data });
      await applyVerdict(tx, renewed, authorOf(actor), { verdict: input.verdict, comment });
      return presentTask(tx.db, task);
    },
    { once },
  );
}
