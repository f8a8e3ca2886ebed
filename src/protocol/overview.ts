import { z } from "zod";
import { Conversation, Entry, Topic } from "./chat.ts";
import { Task } from "./tasks.ts";
import { FileDiff } from "./workspace.ts";

/** A question or a request for approval that is still open, or an e-mail that waits. In a run it has its task. */
export const CardNeed = z.object({
  kind: z.literal("card"),
  conversation: Conversation.pick({ id: true, kind: true, title: true, project: true }),
  entry: Entry,
  task: Task.pick({ key: true, title: true }).optional(),
});
export type CardNeed = z.infer<typeof CardNeed>;

/** The first files that a task changes, and how many there are. */
export const Changes = z.object({
  files: z.array(FileDiff.pick({ path: true, added: true, removed: true })),
  total: z.number(),
});
export type Changes = z.infer<typeof Changes>;

export const TaskNeed = z.object({
  kind: z.enum(["blocked", "paused", "verdict", "pull_request"]),
  task: Task,
  /** Of work that has been handed in: what its author said. */
  summary: z.string().optional(),
  /** For a verdict, unless the repository could not be read. */
  changes: Changes.optional(),
});
export type TaskNeed = z.infer<typeof TaskNeed>;

export const NeedCount = z.object({ total: z.number() });
export type NeedCount = z.infer<typeof NeedCount>;

/** Each list is cut short; its `total` is not. */
export const Dashboard = z.object({
  needs: NeedCount.extend({ items: z.array(z.union([CardNeed, TaskNeed])) }),
  running: z.object({ total: z.number(), items: z.array(Task) }),
  /** What people asked for and got in the last week, newest first. Each `note` is cut to one line. */
  finished: z.object({ items: z.array(Task) }),
  /** This month. `days` has only those on which something was spent. */
  spend: z.object({
    costMicros: z.number(),
    days: z.array(z.object({ day: z.string(), costMicros: z.number() })),
    projects: z.array(z.object({ key: z.string(), name: z.string(), costMicros: z.number() })),
  }),
});
export type Dashboard = z.infer<typeof Dashboard>;

/** Something to ask in a project's empty chat. */
export const Starter = z.object({ text: z.string(), about: Topic.optional() });
export type Starter = z.infer<typeof Starter>;
