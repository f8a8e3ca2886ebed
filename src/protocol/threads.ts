import { z } from "zod";
import { Timestamp } from "./common.ts";
import { Effort, ModelRef } from "./models.ts";
import { modes, threadLimits } from "./modes.ts";
import { ProjectKey } from "./org.ts";

/** How a thread's message is to be answered. A thread keeps the last one for the next message. */
export const Choice = z.object({
  mode: z.enum(modes),
  /** Absent for Auto. */
  model: ModelRef.optional(),
  /** Absent for the model's default. */
  effort: Effort.optional(),
  /** From Start focus until End focus, which locks the mode: what the agent may do meanwhile. */
  focus: z.enum(["reads", "executes"]).optional(),
  /** No person has asked for it. Its reply is for them, if it has one, or only for the turn that follows. */
  unattended: z.enum(["reports", "passes_on"]).optional(),
});
export type Choice = z.infer<typeof Choice>;

/** What is left out stays as it is. A `model` of `null` is Auto, and an `effort` of `null` is the model's default. */
export const ChoiceChange = Choice.omit({ focus: true, unattended: true })
  .extend({ model: ModelRef.nullable(), effort: Effort.nullable() })
  .partial();
export type ChoiceChange = z.infer<typeof ChoiceChange>;

const Line = z.string().trim().min(1).max(200);

export const Plan = z.object({
  title: Line,
  /** Markdown. */
  summary: z.string().max(10_000),
  steps: z
    .array(z.object({ title: Line, detail: z.string().max(2000).optional() }))
    .min(1)
    .max(threadLimits.planSteps),
  assumptions: z.array(z.string().trim().min(1).max(500)).max(20),
});
export type Plan = z.infer<typeof Plan>;

const planActions = ["implement", "file", "dismiss"] as const;

/** `plan` is the person's edit of it. `project` is where its tasks go, by default the thread's own. */
export const PlanDecision = z.strictObject({
  action: z.enum(planActions),
  plan: Plan.optional(),
  project: ProjectKey.optional(),
});
export type PlanDecision = z.infer<typeof PlanDecision>;

/** What became of the plan in entry `seq`. */
export const PlanOutcome = z.object({ seq: z.number(), action: z.enum(planActions) });

export const Todo = z.object({
  text: Line,
  status: z.enum(["open", "doing", "done", "dropped"]),
  /** How it was checked, or why it was dropped. */
  note: z.string().max(500).optional(),
});
export type Todo = z.infer<typeof Todo>;

export const DelegateOutcome = z.enum(["done", "failed", "stopped"]);
export type DelegateOutcome = z.infer<typeof DelegateOutcome>;

/** What a thread's entry says of a subagent, or of another project's Captain. `id` is the conversation that it works in. */
export const DelegateEvent = z.object({
  id: z.string(),
  title: z.string(),
  event: z.enum(["sent", ...DelegateOutcome.options, "applied", "undone"]),
  /** On a report: there are changes to apply. */
  hasChanges: z.boolean().optional(),
  /** The subagent's checkpoint that was applied or undone. */
  upTo: z.string().optional(),
});
export type DelegateEvent = z.infer<typeof DelegateEvent>;

export const Delegate = z.object({
  id: z.string(),
  title: z.string(),
  /** A linked thread, if another project's Captain was asked. */
  kind: z.enum(["delegate", "thread"]),
  project: z.string(),
  agent: z.string(),
  /** `waiting` is for the person, on a card in its own conversation. */
  status: z.enum(["working", "waiting", ...DelegateOutcome.options]),
  steps: z.number(),
  startedAt: Timestamp,
  endedAt: Timestamp.optional(),
  /** Absent unless it has changed files. */
  changes: z.enum(["pending", "applied", "undone"]).optional(),
});
export type Delegate = z.infer<typeof Delegate>;

/** `entryId` is the last entry kept, or `null` for none. */
export const Cut = z.strictObject({ entryId: z.string().nullable() });
export type Cut = z.infer<typeof Cut>;

/** A future that was set aside, and can be returned to. It follows the entry `afterSeq`, or with 0 begins the thread. */
export const Restore = z.object({
  id: z.string(),
  afterSeq: z.number(),
  /** The first thing that was said in it. */
  preview: z.string(),
  /** What was done in it outside the thread, which stays done. */
  lasting: z.array(z.string()),
  createdAt: Timestamp,
});
export type Restore = z.infer<typeof Restore>;

/** `setAside` is absent when nothing followed. */
export const Restored = z.object({ setAside: Restore.optional() });
export type Restored = z.infer<typeof Restored>;
