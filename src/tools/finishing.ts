import { z } from "zod";
import { defineTool, type ToolContext, type ToolResult } from "../agent/tool.ts";
import { readQueue } from "../chat/queue.ts";
import { CadreError } from "../protocol/errors.ts";
import { Verdict } from "../protocol/tasks.ts";
import { storable } from "../store/text.ts";
import { settleConflicts } from "../tasks/briefs.ts";
import { taskOfRun } from "../tasks/runs.ts";
import { countOpenSubtasks } from "../tasks/status.ts";
import { prepareMerge } from "../workspace/merge.ts";
import { checkpoint, withCheckpoint } from "./saving.ts";
import { projectFor } from "./scope.ts";

const Words = z.string().trim().min(1).max(8000).overwrite(storable);

/** A last word is not taken from an agent that has something yet to read. */
async function requireUpToDate({ store, origin, afterFailure }: ToolContext): Promise<void> {
  if (afterFailure)
    throw new CadreError("conflict", "Not finished: a call before this one failed. Look at its result first.");
  if ((await readQueue(store.read, origin.conversationId)).some(({ delivery }) => delivery === "steer"))
    throw new CadreError("conflict", "Not finished: a new message has come for you. Read it first.");
}

export const finishTaskTool = defineTool({
  name: "finish_task",
  description: "Hand your work in, to be reviewed and merged into main. With subtasks open, it waits for them instead.",
  input: z.object({ summary: Words }),
  seats: ["run"],
  effect: "records",
  activity: "Handing the work in",
  propose: (_, { project }) => ({
    kind: "merges",
    sentence: `Hand this work in, to be merged into main of ${project.key}`,
    action: "Hand it in",
  }),
  async run(ctx, { summary }) {
    await requireUpToDate(ctx);
    const task = await taskOfRun(ctx.store.read, ctx.origin.conversationId);
    const checkout = ctx.checkout(await projectFor(ctx));
    const { commit, unsaved } = await checkpoint(ctx, checkout);
    if (unsaved) return { text: `Not finished. ${unsaved}`, failed: true, commit };
    if ((await countOpenSubtasks(ctx.store.read, task)) > 0)
      return { text: "Waiting. You get a turn when your subtasks have ended.", commit, outcome: { kind: "delegated" } };

    // A conflict that is there already is settled now, before a reviewer spends anything on it.
    const work = { checkpoint: await checkout.commit(), message: summary, author: ctx.origin.author.name };
    const merge = await prepareMerge(await ctx.repositories.open(task.projectId), work);
    if (merge.outcome === "conflict") {
      await checkout.moveTo(merge.checkpoint);
      const text = [
        "Not finished: other work on main has changed the same places.",
        ...merge.conflicts,
        settleConflicts,
      ];
      return { text: text.join("\n"), failed: true, commit: merge.checkpoint };
    }
    return {
      text: merge.outcome === "unchanged" ? "Handed in, with no change to files." : "Handed in.",
      commit,
      outcome: { kind: "submitted", summary, commit: work.checkpoint },
    };
  },
});

export const blockTaskTool = defineTool({
  name: "block_task",
  description: "Stop and ask the person for what you need. Your work is kept, and their answer resumes you.",
  input: z.object({ reason: Words }),
  seats: ["run", "review"],
  effect: "records",
  activity: "Asking for help",
  describe: ({ reason }) => ({ label: `Asking “${reason}”` }),
  async run(ctx, { reason }) {
    const result: ToolResult = { text: `The person has been asked: ${reason}`, outcome: { kind: "blocked", reason } };
    return withCheckpoint(ctx, ctx.checkout(await projectFor(ctx)), result);
  },
});

export const reviewTaskTool = defineTool({
  name: "review_task",
  description: "Give your verdict, which ends the review. The author and the person read your comment.",
  input: z.object({ verdict: Verdict, comment: z.string().trim().max(8000).overwrite(storable) }),
  seats: ["review"],
  effect: "records",
  activity: "Giving a verdict",
  describe: ({ verdict }) => ({ label: verdict === "approve" ? "Approving the work" : "Asking for changes" }),
  async run(ctx, { verdict, comment }) {
    await requireUpToDate(ctx);
    if (verdict === "request_changes" && !comment) throw new CadreError("invalid", "Say what should change.");
    return { text: "Recorded.", outcome: { kind: "reviewed", verdict, comment } };
  },
});
