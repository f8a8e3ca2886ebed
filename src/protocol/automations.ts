import { z } from "zod";
import { Timestamp } from "./common.ts";
import { limits } from "./limits.ts";
import { TimeZone } from "./meter.ts";
import { Handle, ProjectKey } from "./org.ts";

const Prompt = z.string().trim().min(1, "Say what is to be done").max(limits.automation.promptChars);

/** Without an agent, it goes to whoever leads the project. */
const Step = z.object({ prompt: Prompt, agent: Handle.optional() });
export type Step = z.infer<typeof Step>;

export const OnTask = z.object({
  events: z.array(z.enum(["created", "review", "blocked", "completed"])).max(4),
  label: z.string().trim().toLowerCase().max(100).optional(),
  assignee: Handle.optional(),
});
export type OnTask = z.infer<typeof OnTask>;

const Cron = z
  .string()
  .trim()
  .max(200)
  .overwrite((cron) => cron.replace(/\s+/g, " "));

/** Any of them may be set together, but for `cron` and `at`. With none it runs only when it is told to. */
const Triggers = z.object({
  cron: Cron.optional(),
  /** Once. Without an offset, it is a local time in `timeZone`. */
  at: z.string().trim().max(40).optional(),
  timeZone: TimeZone,
  webhook: z.boolean().optional(),
  /** An automation at HQ hears of every project that its author can see. */
  onTask: OnTask.optional(),
});
export type Triggers = z.infer<typeof Triggers>;

/** What an automation is, saved or not. */
export const Definition = Triggers.extend({
  project: ProjectKey,
  title: z.string().trim().min(1).max(80),
  steps: z.array(Step).min(1).max(limits.automation.steps),
  /** The chat app that its results also go to. */
  app: z.string().trim().toLowerCase().max(40).optional(),
});
export type Definition = z.infer<typeof Definition>;

const Dollars = z.number().min(0).max(1_000_000);

/** `prompt` is short for one step. The zone is by default the caller's own, or else the org's. Strict, since a misspelt trigger would never fire. */
export const NewAutomation = Definition.partial({ steps: true, timeZone: true })
  .extend({ prompt: Prompt.optional(), monthlyUsd: Dollars.optional() })
  .strict();
export type NewAutomation = z.infer<typeof NewAutomation>;

export const AutomationChange = z.strictObject({ paused: z.boolean().optional(), monthlyUsd: Dollars.optional() });
export type AutomationChange = z.infer<typeof AutomationChange>;

/** `asking` waits for a card to be answered, and `quiet` had nothing to say. */
export const FiringStatus = z.enum(["waiting", "running", "asking", "done", "quiet", "failed", "stopped", "skipped"]);
export type FiringStatus = z.infer<typeof FiringStatus>;

export const FiringSource = z.enum(["schedule", "webhook", "task", "person"]);
export type FiringSource = z.infer<typeof FiringSource>;

export const AutomationSummary = Definition.omit({ steps: true }).extend({
  id: z.string(),
  author: z.object({ id: z.string(), name: z.string() }),
  paused: z.boolean(),
  nextRunAt: Timestamp.optional(),
  lastRun: z.object({ status: FiringStatus, at: Timestamp }).optional(),
});
export type AutomationSummary = z.infer<typeof AutomationSummary>;

/** An admin sees everyone's, without `steps`, `pauseNote` and `webhookUrl`. */
export const Automation = AutomationSummary.extend({
  steps: z.array(Step).optional(),
  /** Why it paused itself. */
  pauseNote: z.string().optional(),
  webhookUrl: z.string().optional(),
  monthlyUsd: z.number(),
  /** This month, with the tasks and subagents that it caused. */
  spentMicros: z.number(),
});
export type Automation = z.infer<typeof Automation>;

export const AutomationFilter = z.object({ project: ProjectKey.optional(), cursor: z.string().optional() });
export type AutomationFilter = z.infer<typeof AutomationFilter>;

export const Firing = z.object({
  id: z.string(),
  source: FiringSource,
  status: FiringStatus,
  dueAt: Timestamp,
  startedAt: Timestamp.optional(),
  endedAt: Timestamp.optional(),
  /** The later times of the schedule that it also stands for, counted up to 100. */
  skipped: z.number(),
  /** Why it did not end well. */
  note: z.string().optional(),
  costMicros: z.number(),
  /** The thread that it wrote to, and where it begins there. */
  conversationId: z.string().optional(),
  seq: z.number().optional(),
});
export type Firing = z.infer<typeof Firing>;

export const SchedulePreview = Triggers.pick({ cron: true, at: true, timeZone: true });

/** On an entry: an automation as an agent drew it up or saved it. A draft keeps its `id` when it is saved. */
export const Revision = z.object({
  id: z.string(),
  definition: Definition,
  isSaved: z.boolean(),
  nextRunAt: Timestamp.optional(),
});
export type Revision = z.infer<typeof Revision>;

/** On the message that is one step of a run. `step` counts from 1. */
export const FiredStep = z.object({
  automationId: z.string(),
  title: z.string(),
  source: FiringSource,
  step: z.number(),
  steps: z.number(),
  app: z.string().optional(),
});
export type FiredStep = z.infer<typeof FiredStep>;
