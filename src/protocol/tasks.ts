import { z } from "zod";
import { Author } from "./chat.ts";
import { Timestamp } from "./common.ts";
import { Attachment, FileIds, StoredFile } from "./files.ts";
import { limits } from "./limits.ts";
import { Handle, ProjectKey } from "./org.ts";
import { priorities, taskActions, taskStages, taskStatuses } from "./task-moves.ts";

export const TaskKey = z.string().trim().toUpperCase().max(24);

export const TaskStatus = z.enum(taskStatuses);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const TaskAction = z.enum(taskActions);
export type TaskAction = z.infer<typeof TaskAction>;

export const Priority = z.enum(priorities);
export type Priority = z.infer<typeof Priority>;

const Label = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[^\p{Cc}\p{Cs},]{1,40}$/u, "A label is 1 to 40 characters, with no comma");
const Labels = z.array(Label).max(limits.task.labels);
const Title = z.string().trim().min(1).max(200);
const Description = z.string().max(64_000);
const TaskKeys = z.array(TaskKey).max(limits.task.dependencies);

export const NewTask = z.object({
  project: ProjectKey,
  title: Title,
  description: Description.optional(),
  assignee: Handle.optional(),
  dependsOn: TaskKeys.optional(),
  attachments: FileIds.optional(),
  priority: Priority.optional(),
  labels: Labels.optional(),
  parent: TaskKey.optional(),
  /** One in the backlog does not start until it is moved. */
  status: z.enum(["todo", "backlog"]).optional(),
});
export type NewTask = z.infer<typeof NewTask>;

/** What a message would become. From the CEO's chat it has no project yet. */
export const TaskDraft = z.object({
  project: z.string().optional(),
  assignee: z.string().optional(),
  title: z.string(),
  description: z.string(),
  attachments: z.array(Attachment),
});
export type TaskDraft = z.infer<typeof TaskDraft>;

export const TaskFromMessage = NewTask.partial();
export type TaskFromMessage = z.infer<typeof TaskFromMessage>;

/** Lists are added to and taken from, never replaced, so that two changes at once both hold. */
export const TaskChange = z.strictObject({
  title: Title.optional(),
  description: Description.optional(),
  assignee: Handle.optional(),
  priority: Priority.optional(),
  /** Takes the action that leads there. */
  status: TaskStatus.optional(),
  addLabels: Labels.optional(),
  removeLabels: Labels.optional(),
  addDependencies: TaskKeys.optional(),
  removeDependencies: TaskKeys.optional(),
  /** What the caller last saw. If any of it has changed since, nothing is saved. A new title or description needs it. */
  was: z
    .strictObject({
      title: z.string(),
      description: z.string(),
      assignee: z.string(),
      priority: Priority,
      status: TaskStatus,
    })
    .partial()
    .optional(),
});
export type TaskChange = z.infer<typeof TaskChange>;

export const BulkChange = TaskChange.pick({
  assignee: true,
  priority: true,
  status: true,
  addLabels: true,
  removeLabels: true,
}).extend({ keys: z.array(TaskKey).min(1).max(limits.task.inBulk), action: TaskAction.optional() });
export type BulkChange = z.infer<typeof BulkChange>;

/** Each task is changed or refused by itself. */
export const BulkResult = z.object({
  changed: z.array(z.string()),
  refused: z.array(z.object({ key: z.string(), message: z.string() })),
});
export type BulkResult = z.infer<typeof BulkResult>;

export const Task = z.object({
  key: z.string(),
  project: z.string(),
  title: z.string(),
  status: TaskStatus,
  stage: z.enum(taskStages).nullable(),
  assignee: z.string(),
  priority: Priority,
  labels: z.array(z.string()),
  dependsOn: z.array(z.string()),
  parent: z.string().nullable(),
  subtasks: z.object({ ended: z.number(), total: z.number() }),
  /** The agent's summary when done; otherwise why it is not moving. */
  note: z.string().nullable(),
  /** The conversation of the run that has the task now: the reviewer's during a review, and otherwise the author's. */
  runId: z.string().nullable(),
  /** The commit that is up for review. A verdict names it. */
  submitted: z.string().nullable(),
  /** The commit that carried the work to `main`. */
  commit: z.string().nullable(),
  revertedBy: z.string().nullable(),
  pullRequest: z.string().nullable(),
  /** In a list, only of tasks that have started and not ended. */
  costMicros: z.number().optional(),
  createdAt: Timestamp,
  updatedAt: Timestamp,
});
export type Task = z.infer<typeof Task>;

export const RunRole = z.enum(["work", "review", "consult"]);
export type RunRole = z.infer<typeof RunRole>;

export const TaskDetail = Task.extend({
  description: z.string(),
  author: Author,
  attachments: z.array(StoredFile),
  /** What its author said on handing it in. */
  summary: z.string().nullable(),
  /** Oldest first. A run's log is its conversation. */
  runs: z.array(
    z.object({
      id: z.string(),
      conversationId: z.string(),
      agent: z.string(),
      role: RunRole,
      closed: z.boolean(),
      costMicros: z.number(),
      createdAt: Timestamp,
    }),
  ),
  children: z.array(Task),
  prerequisites: z.array(Task),
  dependants: z.array(Task),
  /** The conversation that asked for it, if the caller may see that. */
  origin: z.object({ conversationId: z.string(), title: z.string() }).nullable(),
  /** Of its own runs, and then with all its subtasks. */
  costMicros: z.number(),
  totalCostMicros: z.number(),
});
export type TaskDetail = z.infer<typeof TaskDetail>;

export const BoardFilter = z.object({
  project: ProjectKey.optional(),
  assignee: Handle.optional(),
  priority: Priority.optional(),
  label: Label.optional(),
  /** Words of its title or description, or its key. */
  q: z.string().trim().max(200).optional(),
});
export type BoardFilter = z.infer<typeof BoardFilter>;

/** Pass a list's `next` as `cursor` for the page after it. */
export const TaskFilter = BoardFilter.extend({
  status: TaskStatus.optional(),
  order: z.enum(["newest", "priority", "updated"]).default("newest"),
  cursor: z
    .string()
    .regex(/^\d{1,15}:[\w-]{1,64}$/, "Pass a list's next as it is")
    .optional(),
  limit: z.coerce.number().int().min(1).max(500).default(200),
});
export type TaskFilter = z.infer<typeof TaskFilter>;

/** The first cards of every column. The rest of one are listed with its `status`, its `order` and `next`. */
export const Board = z.object({
  columns: z.array(
    z.object({
      status: TaskStatus,
      count: z.number(),
      order: TaskFilter.shape.order.unwrap(),
      items: z.array(Task),
      next: z.string().optional(),
    }),
  ),
});
export type Board = z.infer<typeof Board>;

/** A line of a task's diff. `old` is the side that was removed. */
export const DiffLine = z.object({
  path: z.string().min(1).max(4096),
  side: z.enum(["old", "new"]).default("new"),
  number: z.number().int().min(1),
  /** What the line said, which still places the comment once the diff has moved on. */
  text: z.string().max(1000).default(""),
});
export type DiffLine = z.infer<typeof DiffLine>;

export const NewComment = z.object({
  /** It may be empty if something is attached. */
  text: z.string().default(""),
  attachments: FileIds.optional(),
  line: DiffLine.optional(),
  /** The same one again is the same comment. */
  clientId: z.string().min(1).max(200).optional(),
});
export type NewComment = z.infer<typeof NewComment>;

export const Verdict = z.enum(["approve", "request_changes"]);
export type Verdict = z.infer<typeof Verdict>;

export const NewReview = z.object({
  verdict: Verdict,
  /** The task's `submitted`, as the reviewer saw it. */
  commit: z.string().max(64),
  comment: z.string().trim().max(8000).optional(),
});
export type NewReview = z.infer<typeof NewReview>;

/** One item of a task's history. The text of a `check` is its output, and of a `status` the reason. */
export const Activity = z.object({
  id: z.string(),
  kind: z.enum(["comment", "review", "check", "conflict", "change", "status"]),
  author: Author,
  text: z.string(),
  createdAt: Timestamp,
  attachments: z.array(StoredFile).optional(),
  line: DiffLine.optional(),
  verdict: Verdict.optional(),
  commit: z.string().optional(),
  check: z.object({ command: z.string(), passed: z.boolean() }).optional(),
  status: TaskStatus.optional(),
  /** On a change of the description: the words that it replaced. */
  before: z.string().optional(),
});
export type Activity = z.infer<typeof Activity>;

/** Oldest first, ending with the newest. Pass a list's `next` as `before` for the ones before it. */
export const ActivityRange = z.object({
  before: z.string().max(64).optional(),
  limit: z.coerce.number().int().min(1).max(500).default(200),
});
export type ActivityRange = z.infer<typeof ActivityRange>;
