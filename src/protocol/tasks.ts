import { z } from "zod";
import { Timestamp } from "./common.ts";
import { Attachment, FileIds } from "./files.ts";
import { Handle, ProjectKey } from "./org.ts";

export const TaskKey = z.string().trim().toUpperCase().max(24);

export const TaskStatus = z.enum(["backlog", "todo", "running", "review", "blocked", "paused", "done", "cancelled"]);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const NewTask = z.object({
  project: ProjectKey,
  title: z.string().trim().min(1).max(200),
  description: z.string().max(64_000).optional(),
  assignee: Handle.optional(),
  dependsOn: z.array(TaskKey).max(50).optional(),
  attachments: FileIds.optional(),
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

export const Task = z.object({
  key: z.string(),
  project: z.string(),
  title: z.string(),
  status: TaskStatus,
  assignee: z.string(),
  dependsOn: z.array(z.string()),
  /** The agent's summary when done; the reason when blocked or paused. */
  note: z.string().nullable(),
  createdAt: Timestamp,
  updatedAt: Timestamp,
});
export type Task = z.infer<typeof Task>;

export const TaskDetail = Task.extend({
  description: z.string(),
  /** Oldest first. A run's log is its conversation; a message to it answers a blocked task. */
  runs: z.array(z.object({ id: z.string(), conversationId: z.string(), agent: z.string() })),
  /** The commit that carried the work to `main`. */
  commit: z.string().nullable(),
  costMicros: z.number(),
});
export type TaskDetail = z.infer<typeof TaskDetail>;

/** Tasks come newest first; pass a list's `next` as `cursor` for the ones before. */
export const TaskFilter = z.object({
  project: ProjectKey.optional(),
  status: TaskStatus.optional(),
  cursor: z.string().optional(),
  limit: z.coerce.number().int().min(1).max(500).default(200),
});
export type TaskFilter = z.infer<typeof TaskFilter>;
