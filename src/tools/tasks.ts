import { z } from "zod";
import { defineTool, everySeat, type ToolContext } from "../agent/tool.ts";
import { requireAttachment } from "../chat/attachments.ts";
import { formatDollars } from "../meter/pricing.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import { awaitsVerdict } from "../protocol/task-moves.ts";
import { NewTask, type Task, type TaskDetail, TaskFilter, TaskKey } from "../protocol/tasks.ts";
import { clip } from "../store/text.ts";
import { listTasks } from "../tasks/board.ts";
import { createTask } from "../tasks/create-task.ts";
import { getTask, getTaskDiff } from "../tasks/read-tasks.ts";
import { taskOfRun } from "../tasks/runs.ts";
import { pageOf } from "./paging.ts";
import { projectFor } from "./scope.ts";

export function taskLine({ key, status, stage, assignee, title, note }: Task): string {
  return `${key} [${status}${stage ? `: ${stage}` : ""}] @${assignee} ${title}${note ? ` — ${clip(note, 300).replace(/\s+/g, " ")}` : ""}`;
}

export async function taskInReach(ctx: ToolContext, key: string): Promise<TaskDetail> {
  const project = /^([A-Z][A-Z\d]{1,9})-\d+$/.exec(key)?.[1];
  if (project) await projectFor(ctx, project);
  return getTask(ctx.store, ctx.actor, key);
}

export const createTaskTool = defineTool({
  name: "create_task",
  description:
    "File work that needs a run, such as code, design or writing. The assignee (a handle, by default captain) sees only what you write here, and the attachments (paths; by default those of the message that you answer).",
  input: NewTask.omit({ parent: true, status: true })
    .partial({ project: true })
    .extend({
      attachments: z.array(z.string()).max(limits.message.attachments).optional(),
    }),
  seats: ["ceo", "chat", "run"],
  effect: "records",
  activity: "Filing a task",
  describe: ({ title }) => ({ label: `Filing “${title}”` }),
  propose({ title, project, assignee, attachments }, turn) {
    const files = (attachments ?? turn.sent.map(({ path }) => path)).map((path) => path.split("/").at(-1));
    const published = files.length > 0 ? `its text and ${files.join(", ")}` : "its text";
    return {
      kind: "tasks",
      sentence: `File “${title}” in ${project ?? turn.project.key}${assignee ? ` for @${assignee}` : ""}`,
      action: "File the task",
      consequence: `It starts at once and works by itself, within your budget. Everyone in the project can see ${published}.`,
    };
  },
  async run(ctx, input) {
    const { store, actor, origin } = ctx;
    const project = await projectFor(ctx, input.project);
    const files = input.attachments
      ? await Promise.all(input.attachments.map((path) => requireAttachment(store.read, origin.conversationId, path)))
      : ctx.sent;
    const task = { ...input, project: project.key, attachments: files.map(({ id }) => id) };
    const { key, assignee, dependsOn } = await createTask(ctx, actor, task, origin);
    return `Filed ${key} for @${assignee}. It starts by itself${dependsOn.length > 0 ? ` after ${dependsOn.join(", ")}` : ""}.`;
  },
});

export const listTasksTool = defineTool({
  name: "list_tasks",
  description: "List tasks, newest first.",
  input: TaskFilter.pick({ project: true, status: true }),
  seats: ["ceo", "chat", "run"],
  effect: "reads",
  activity: "Checking the board",
  async run(ctx, { project, status }) {
    const only = ctx.seat === "ceo" && !project ? undefined : await projectFor(ctx, project);
    const { items, next } = await listTasks(ctx.store, ctx.actor, { project: only?.key, status, limit: 50 });
    return (
      [...items.map(taskLine), ...(next ? ["There are more. Narrow by project or status."] : [])].join("\n") ||
      "No tasks."
    );
  },
});

export const readTaskTool = defineTool({
  name: "read_task",
  description: "One task in full: its brief, result, changed files and cost.",
  input: z.object({ key: TaskKey }),
  seats: everySeat,
  effect: "reads",
  activity: "Reading a task",
  describe: ({ key }) => ({ label: `Reading ${key}` }),
  async run(ctx, { key }) {
    const task = await taskInReach(ctx, key);
    const { files } = await getTaskDiff(ctx, ctx.actor, key);
    const changed = files.map(({ path, added, removed }) => `${path} +${added} -${removed}`).join(", ") || "none";
    return [
      taskLine({ ...task, note: null }),
      task.description,
      task.note && `Its agent reports: ${task.note}`,
      awaitsVerdict(task) && `It waits for the person's review of commit ${task.submitted}: ${task.summary}`,
      task.children.length > 0 && `Subtasks:\n${task.children.map(taskLine).join("\n")}`,
      `Files changed: ${changed}`,
      `Cost: ${formatDollars(task.totalCostMicros)}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  },
});

export const readDiffTool = defineTool({
  name: "read_diff",
  description: "What the task changes, as a unified diff. A long one comes in parts: go on with fromLine.",
  input: z.object({ fromLine: z.number().int().min(1).optional() }),
  seats: ["review", "consult"],
  effect: "reads",
  activity: "Reading the changes",
  async run(ctx, { fromLine = 1 }) {
    const { key } = await taskOfRun(ctx.store.read, ctx.origin.conversationId);
    const { files, truncated } = await getTaskDiff(ctx, ctx.actor, key);
    const sections = files.map(
      ({ path, change, patch }) => `=== ${path} (${change})\n${patch ?? "[Binary, or too large to show.]"}\n`,
    );
    const lines = maskKeys(
      sections.join("") + (truncated ? "[More files are changed.]" : "") || "No file is changed.",
    ).split(/(?<=\n)/);
    return pageOf(lines, fromLine, ctx.resultBytes, lines.length);
  },
});
