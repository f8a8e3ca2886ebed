import { z } from "zod";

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

export const AgentChange = z.strictObject({ enabled: z.boolean() });
export type AgentChange = z.infer<typeof AgentChange>;

export const Project = z.object({ key: z.string(), name: z.string(), agents: z.array(Agent) });
export type Project = z.infer<typeof Project>;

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
