import { z } from "zod";
import { Timestamp } from "./common.ts";
import { SecretFields } from "./secrets.ts";

const Words = (most: number): z.ZodString => z.string().trim().min(1).max(most);

export const Question = z.object({
  text: Words(2000),
  options: z.array(Words(500)).max(26).optional(),
  /** One of `options`. */
  recommended: z.string().optional(),
});
export type Question = z.infer<typeof Question>;

/** The kinds of call that can be allowed for a whole turn. */
export const CallKind = z.enum([
  "commands",
  "files",
  "merges",
  "tasks",
  "projects",
  "memory",
  "websites",
  "skills",
  "services",
  "automations",
  "requests",
  "secrets",
  "mail",
]);
export type CallKind = z.infer<typeof CallKind>;

const Questions = z.object({ kind: z.literal("question"), questions: z.array(Question) });

/** A file that would be installed. One with no text is binary. */
const ShownFile = z.object({ path: z.string(), size: z.number(), text: z.string().optional() });
export type ShownFile = z.infer<typeof ShownFile>;

const Approval = z.object({
  kind: z.literal("approval"),
  callKind: CallKind,
  /** What the buttons say, such as "Run the command". */
  action: z.string(),
  /** What follows from saying yes. */
  consequence: z.string().optional(),
  command: z.string().optional(),
  /** Any other text that is to be read before saying yes, such as a request. */
  details: z.string().optional(),
  files: z.array(ShownFile).optional(),
  /** It asks in Auto too, so turning Auto on is not offered. */
  isRisky: z.boolean().optional(),
  /** Only a yes to this very call will do, so nothing wider is offered. */
  isPersonal: z.boolean().optional(),
  /** The call that runs, with nothing left out. */
  tool: z.string(),
  input: z.record(z.string(), z.unknown()),
});

const SecretWanted = z.object({
  kind: z.literal("secret"),
  name: z.string(),
  /** The agent's own words, as `hosts` and `forCommands` are its own suggestions. */
  reason: z.string(),
  hosts: z.array(z.string()),
  forCommands: z.boolean().optional(),
  hasAccount: z.boolean().optional(),
  /** The project that it would be shared with. */
  project: z.string().optional(),
  /** Those of the secret that it would replace. */
  hostsBefore: z.array(z.string()).optional(),
  /** The person has typed it into chat already, so it needs only hosts. */
  isTyped: z.boolean().optional(),
  afterOutsideText: z.boolean().optional(),
});

/** What a turn asks of a person. */
export type Ask = z.infer<typeof Questions> | z.infer<typeof Approval> | z.infer<typeof SecretWanted>;

export const Decision = z.enum(["once", "kind", "turn", "refuse"]);
export type Decision = z.infer<typeof Decision>;

/** `null` skips a question. */
const Answers = z.array(Words(8000).nullable()).max(20);

/** `superseded` means that a new message came instead. */
export const CardOutcome = z.enum(["answered", "allowed", "refused", "expired", "superseded", "stopped"]);
export type CardOutcome = z.infer<typeof CardOutcome>;

const raised = { id: z.string(), expiresAt: Timestamp };

/** A card is an entry, and what becomes of it is a later entry with the same `id`. */
export const Card = z.discriminatedUnion("kind", [
  Questions.extend(raised),
  Approval.extend({ ...raised, personId: z.string() }),
  SecretWanted.extend({ ...raised, personId: z.string() }),
  z.object({
    kind: z.literal("settled"),
    id: z.string(),
    outcome: CardOutcome,
    decision: Decision.optional(),
    answers: Answers.optional(),
  }),
]);
export type Card = z.infer<typeof Card>;

/** `answers` for a question card, one for each question; `decision` for an approval; `secret` for a secret, unless it is refused. */
export const CardAnswer = z.strictObject({ answers: Answers, decision: Decision, secret: SecretFields }).partial();
export type CardAnswer = z.infer<typeof CardAnswer>;

export const ApprovalMode = z.enum(["auto", "manual"]);
export type ApprovalMode = z.infer<typeof ApprovalMode>;

/** A person's default, and how long their approval cards wait. */
export const Approvals = z.object({
  mode: ApprovalMode,
  expirySeconds: z
    .number()
    .int()
    .min(1)
    .max(30 * 24 * 60 * 60),
});
export type Approvals = z.infer<typeof Approvals>;

/** A person's choice for one conversation. With `null` their default holds. */
export const ApprovalsHere = z.strictObject({ mode: ApprovalMode.nullable() });
export type ApprovalsHere = z.infer<typeof ApprovalsHere>;
