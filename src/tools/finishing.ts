import { z } from "zod";
import { defineTool, type ToolResult } from "../agent/tool.ts";
import { readQueue } from "../chat/queue.ts";
import { CadreError } from "../protocol/errors.ts";
import { storable } from "../store/text.ts";
import { branchOf } from "../tasks/dispatch.ts";
import { taskOfRun } from "../tasks/runs.ts";
import { mergeToMain } from "../workspace/merge.ts";
import { checkpoint, withCheckpoint } from "./saving.ts";
import { projectFor } from "./scope.ts";

const Words = z.string().trim().min(1).max(8000).overwrite(storable);

const settleConflicts =
  "Settle each, keeping what both sides meant, then finish again. Where a file has no markers, as with a binary or a deleted one, what you leave in the workspace replaces the other work: say so in your summary, or ask with block_task.";

export const finishTaskTool = defineTool({
  name: "finish_task",
  description: "Merge your work into main and end the task.",
  input: z.object({ summary: Words }),
  seats: ["run"],
  effect: "records",
  activity: "Merging into main",
  propose: (_, { project }) => ({
    kind: "merges",
    sentence: `Merge this work into main of ${project.key} and end the task`,
    action: "Merge it",
  }),
  async run(ctx, { summary }) {
    const { store, origin } = ctx;
    if (ctx.afterFailure)
      throw new CadreError("conflict", "Not finished: a call before this one failed. Look at its result first.");
    if ((await readQueue(store.read, origin.conversationId)).some(({ delivery }) => delivery === "steer")) {
      throw new CadreError("conflict", "Not finished: a new message has come for you. Read it first.");
    }
    const { key, title, projectId } = await taskOfRun(store.read, origin.conversationId);
    const checkout = ctx.checkout(await projectFor(ctx));
    const saved = await checkpoint(ctx, checkout);
    if (saved.unsaved) return { text: `Not finished. ${saved.unsaved}`, failed: true, commit: saved.commit };
    const work = {
      projectId,
      branch: branchOf(key),
      checkpoint: await checkout.commit(),
      message: `${key}: ${title}\n\n${summary}`,
      author: origin.author.name,
    };
    const merge = await mergeToMain(ctx.repositories, work);

    if (merge.outcome === "conflict") {
      await checkout.moveTo(merge.checkpoint);
      const text = [
        "Not finished: other work on main has changed the same places.",
        ...merge.conflicts,
        settleConflicts,
      ].join("\n");
      return { text, failed: true, commit: merge.checkpoint };
    }
    const commit = merge.outcome === "merged" ? merge.commit : undefined;
    return {
      text: commit ? "Merged into main." : "Done, with no change to files.",
      commit: saved.commit,
      outcome: { kind: "completed", summary, commit },
    };
  },
});

export const blockTaskTool = defineTool({
  name: "block_task",
  description: "Stop and ask the person for what you need. Your work is kept, and their answer resumes you.",
  input: z.object({ reason: Words }),
  seats: ["run"],
  effect: "records",
  activity: "Asking for help",
  describe: ({ reason }) => ({ label: `Asking “${reason}”` }),
  async run(ctx, { reason }) {
    const result: ToolResult = { text: `The person has been asked: ${reason}`, outcome: { kind: "blocked", reason } };
    return withCheckpoint(ctx, ctx.checkout(await projectFor(ctx)), result);
  },
});
