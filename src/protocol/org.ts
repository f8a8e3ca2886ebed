import { z } from "zod";
import { Timestamp } from "./common.ts";

export const ProjectKey = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^[A-Z][A-Z0-9]{1,9}$/, "Use 2 to 10 letters or digits, starting with a letter, such as WEB");

export const Handle = z
  .string()
  .trim()
  .toLowerCase()
  .max(40)
  .overwrite((handle) => handle.replace(/^@/, ""));

export const Template = z.enum(["software", "research", "marketing", "solo"]);
export type Template = z.infer<typeof Template>;

export const TemplateSummary = z.object({ id: Template, name: z.string(), summary: z.string() });
export type TemplateSummary = z.infer<typeof TemplateSummary>;

export const NewProject = z.object({
  name: z.string().trim().min(1).max(80),
  key: ProjectKey,
  template: Template.optional(),
});
export type NewProject = z.infer<typeof NewProject>;

export const Agent = z.object({ handle: z.string(), name: z.string(), summary: z.string(), enabled: z.boolean() });
export type Agent = z.infer<typeof Agent>;

export const NewAgent = z.object({
  handle: Handle.regex(/^[a-z]([a-z0-9-]*[a-z0-9])?$/, "Use letters, digits and hyphens, starting with a letter"),
  name: z.string().trim().min(1).max(80),
  summary: z.string().trim().min(1).max(200),
  instructions: z.string().trim().min(1).max(20_000),
});
export type NewAgent = z.infer<typeof NewAgent>;

/** `model` is `PROVIDER_ID/MODEL`, or `null` for the default. */
export const AgentProfile = Agent.extend({ instructions: z.string(), model: z.string().nullable() });
export type AgentProfile = z.infer<typeof AgentProfile>;

export const agentTexts = ["name", "summary", "instructions"] as const;

/** `was` holds each text as its editor last saw it, so that nobody's words are replaced unseen. */
export const AgentChange = z
  .strictObject({
    ...NewAgent.omit({ handle: true }).shape,
    enabled: z.boolean(),
    model: z.string().max(400).nullable(),
    was: z.strictObject({ name: z.string(), summary: z.string(), instructions: z.string() }).partial(),
  })
  .partial();
export type AgentChange = z.infer<typeof AgentChange>;

export const Project = z.object({ key: z.string(), name: z.string(), agents: z.array(Agent) });
export type Project = z.infer<typeof Project>;

export const ProjectChange = z.strictObject({ name: NewProject.shape.name });
export type ProjectChange = z.infer<typeof ProjectChange>;

/** What goes to the Trash with a project, besides its repository. */
export const Contents = z.object({
  tasks: z.number(),
  documents: z.number(),
  chats: z.number(),
  agents: z.number(),
});
export type Contents = z.infer<typeof Contents>;

/** Such as "12 tasks, 1 document, 3 chats, 4 agents". What there is none of is left out. */
export const describeContents = (contents: Contents): string =>
  Contents.keyof()
    .options.filter((kind) => contents[kind] > 0)
    .map((kind) => `${contents[kind]} ${contents[kind] === 1 ? kind.slice(0, -1) : kind}`)
    .join(", ");

/** `erasing` says that deleting it for good has begun, so it can no longer be restored. */
export const TrashedProject = z.object({
  key: z.string(),
  name: z.string(),
  trashedAt: Timestamp,
  contents: Contents,
  erasing: z.boolean(),
});
export type TrashedProject = z.infer<typeof TrashedProject>;

const Command = z
  .string()
  .trim()
  .max(4000)
  .nullable()
  .overwrite((command) => command || null);

/** What stands between a project's finished work and `main`. */
export const Policy = z.strictObject({
  review: z.enum(["none", "agent", "person", "both"]),
  /** Who reviews when an agent does. Its own work goes to another. */
  reviewer: Handle.nullable(),
  /** Must pass on the merged result. */
  check: Command,
  /** Prepares a fresh sandbox. */
  setup: Command,
});
export type Policy = z.infer<typeof Policy>;

/** `trial` is how the check went on untouched `main`, once it has been tried. */
export const PolicyState = z.object({
  ...Policy.shape,
  trial: z.object({ passed: z.boolean(), output: z.string() }).nullable(),
});
export type PolicyState = z.infer<typeof PolicyState>;
