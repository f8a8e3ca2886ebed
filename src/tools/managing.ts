import { z } from "zod";
import { defineTool, type ToolContext } from "../agent/tool.ts";
import { CadreError } from "../protocol/errors.ts";
import { NewTask, TaskKey } from "../protocol/tasks.ts";
import { clip } from "../store/text.ts";
import { actOnTask } from "../tasks/actions.ts";
import { changeTask } from "../tasks/change-task.ts";
import { commentOnTask } from "../tasks/comments.ts";
import { reviewTask } from "../tasks/reviews.ts";
import { taskOfRun } from "../tasks/runs.ts";
import { taskInReach, taskLine } from "./tasks.ts";

export const messageTaskTool = defineTool({
  name: "message_task",
  description:
    "Comment on a task. It steers a running one. From chat it also resumes a held one, sends back one in review, and reopens a finished one for its last author. An @handle brings that teammate in.",
  input: z.object({ key: TaskKey, text: z.string().trim().min(1) }),
  seats: ["ceo", "chat", "run"],
  effect: "records",
  activity: "Writing on a task",
  describe: ({ key }) => ({ label: `Writing on ${key}` }),
  propose: ({ key, text }) => ({
    kind: "tasks",
    sentence: `Tell ${key}: “${clip(text, 500)}”`,
    action: "Send the message",
    consequence: "The task goes to work on it.",
  }),
  async run(ctx, { key, text }) {
    await taskInReach(ctx, key);
    await commentOnTask(ctx, ctx.actor, key, { text }, ctx.origin);
    return `Posted. ${key} is ${(await taskInReach(ctx, key)).status}.`;
  },
});

const Update = NewTask.pick({ assignee: true, priority: true }).extend({
  key: TaskKey,
  addDependencies: NewTask.shape.dependsOn,
  removeDependencies: NewTask.shape.dependsOn,
  action: z.enum(["start", "stop", "resume", "retry", "cancel"]).optional(),
});

/** A run answers for its own subtasks, and may hand its own task on. Only a person takes anything off hold. */
async function requireSayOver(
  { store, origin }: ToolContext,
  parent: string | null,
  update: z.infer<typeof Update>,
): Promise<void> {
  const own = (await taskOfRun(store.read, origin.conversationId)).key;
  const isAllowed =
    update.key === own ? !update.action : parent === own && (!update.action || update.action === "cancel");
  if (!isAllowed)
    throw new CadreError(
      "forbidden",
      `From a run you can only hand ${own} to a teammate, and change or cancel its subtasks.`,
    );
}

export const updateTaskTool = defineTool({
  name: "update_task",
  description: "Hand a task to another agent, change its priority or what it waits for, or take an action on it.",
  input: Update,
  seats: ["ceo", "chat", "run"],
  effect: "records",
  activity: "Changing a task",
  describe: ({ key, assignee }) => ({ label: assignee ? `Handing ${key} to @${assignee}` : `Changing ${key}` }),
  propose: ({ key, action }) => ({
    kind: "tasks",
    sentence: `Change ${key}${action ? `: ${action} it` : ""}`,
    action: "Change the task",
  }),
  async run(ctx, update) {
    const { key, action, ...change } = update;
    const { parent } = await taskInReach(ctx, key);
    if (ctx.seat === "run") await requireSayOver(ctx, parent, update);
    const changed = await changeTask(ctx, ctx.actor, key, change, ctx.origin);
    return taskLine(action ? await actOnTask(ctx.store, ctx.actor, key, action, ctx.origin) : changed);
  },
});

export const approveTaskTool = defineTool({
  name: "approve_task",
  description: "Offer the person a button that approves a task which waits for their review. commit is from read_task.",
  input: z.object({ key: TaskKey, commit: z.string().max(64) }),
  seats: ["ceo", "chat"],
  effect: "records",
  activity: "Asking for your approval",
  propose: ({ key, commit }) => ({
    kind: "merges",
    sentence: `Approve ${key} as it stands at ${commit.slice(0, 7)}`,
    action: "Approve",
    consequence: "This is your review. The work is then merged.",
    isPersonal: true,
  }),
  async run(ctx, { key, commit }) {
    await taskInReach(ctx, key);
    return taskLine(await reviewTask(ctx, ctx.actor, key, { verdict: "approve", commit }, ctx.origin.callId));
  },
});
