import { z } from "zod";
import { findKeys } from "./keys.ts";
import { Handle, ProjectKey } from "./org.ts";

const KiB = 1024;
const MiB = 1024 * KiB;

export const serviceLimits = {
  perPerson: 50,
  tools: 1000,
  pages: 100,
  listingBytes: 4 * MiB,
  schemaBytes: 24 * KiB,
  descriptionBytes: 4 * KiB,
  /** One message from a server. */
  answerBytes: 8 * MiB,
  filesInResult: 10,
  /** A command with its variables. */
  launchBytes: 10 * KiB,
  noteBytes: 580,
  /** To connect, to list the tools, or for a step of signing in. */
  answerMs: 15_000,
  /** A command may first have to download its server. */
  startMs: 180_000,
  /** A call may be silent for `callMs`, and report progress until `longestCallMs`. */
  callMs: 120_000,
  longestCallMs: 600_000,
  idleMs: 120_000,
  signInMs: 900_000,
};

/** What happens when an agent calls a tool. */
export const ToolRule = z.enum(["ask", "allow", "off"]);
export type ToolRule = z.infer<typeof ToolRule>;

/** Whose work may use a service, where it is on: its owner's, also that of the project's members, or also that of linked channels. */
export const Sharing = z.enum(["me", "members", "channels"]);
export type Sharing = z.infer<typeof Sharing>;

const ServiceName = z
  .string()
  .trim()
  .regex(/^[\p{L}\d][\p{L}\d ._-]{0,31}$/u, "Use up to 32 letters, digits, spaces, dots or dashes");

const Token = z
  .string()
  .trim()
  .overwrite((token) => token.replace(/^Bearer +/i, ""))
  .regex(/^[!-~]{1,8000}$/, "Paste it whole, with no spaces or line breaks");

const Command = z
  .string()
  .overwrite((command) => command.replaceAll("\r\n", "\n"))
  .trim()
  .min(1)
  .max(4000)
  .refine((command) => !command.includes("\0"), "It may not hold a zero byte")
  .refine(
    (command) => findKeys(command).length === 0,
    "It seems to hold a key. Put that in a variable, and write $NAME in its place",
  );

const VariableName = z.string().regex(/^[A-Za-z_]\w{0,99}$/, "A variable's name has letters, digits and _");
const VariableValue = z.string().refine((value) => !value.includes("\0"), "It may not hold a zero byte");

/** For a server that does not let clients register themselves. */
const OAuthClient = z.strictObject({ id: Token, secret: Token.optional() });

/** What is left out stays as it is, and `null` takes a thing away. A new `url` keeps no credential of the old one. */
export const ServiceChange = z
  .strictObject({
    name: ServiceName,
    sharing: Sharing,
    url: z.string().trim().min(1).max(4000),
    token: Token.nullable(),
    client: OAuthClient.nullable(),
    command: Command,
    variables: z.record(VariableName, VariableValue.nullable()),
    changes: ToolRule,
    rules: z.array(z.strictObject({ tool: z.string().max(128), rule: ToolRule.nullable() })).max(serviceLimits.tools),
  })
  .partial();
export type ServiceChange = z.infer<typeof ServiceChange>;

/** It takes either a `url` or a `command`. */
export const NewService = ServiceChange.omit({ rules: true }).required({ name: true });
export type NewService = z.infer<typeof NewService>;

export const Service = z.object({
  id: z.string(),
  name: z.string(),
  owner: z.string(),
  isMine: z.boolean(),
  sharing: Sharing,
  address: z.string().optional(),
  command: z.string().optional(),
  /** As of the last time that it was reached for. */
  state: z.enum(["untested", "working", "sign_in", "failed"]),
  problem: z.string().optional(),
  toolCount: z.number().optional(),
});
export type Service = z.infer<typeof Service>;

export const ServiceTool = z.object({
  name: z.string(),
  description: z.string(),
  isReadOnly: z.boolean(),
  rule: ToolRule,
});
export type ServiceTool = z.infer<typeof ServiceTool>;

/** A tool that the server lists and agents do not get. */
export const LeftOutTool = z.object({ name: z.string(), why: z.string() });
export type LeftOutTool = z.infer<typeof LeftOutTool>;

export const ServiceDetails = Service.extend({
  credential: z.enum(["none", "token", "sign_in"]),
  clientId: z.string().optional(),
  variables: z.array(z.string()),
  changes: ToolRule,
  tools: z.array(ServiceTool),
  leftOut: z.array(LeftOutTool),
  /** Where it is on, besides threads. */
  uses: z.array(z.object({ project: z.string(), agent: z.string().optional() })),
});
export type ServiceDetails = z.infer<typeof ServiceDetails>;

/** A project, one of its agents, or a thread. */
export const ServiceTarget = z
  .strictObject({ project: ProjectKey, agent: Handle, thread: z.string().max(100) })
  .partial();
export type ServiceTarget = z.infer<typeof ServiceTarget>;

/** A service as it stands for one target. `through` names the wider target that has it on already. */
export const ServiceSwitch = Service.extend({
  isOn: z.boolean(),
  through: z.enum(["project", "agent"]).optional(),
  maySwitch: z.boolean(),
});
export type ServiceSwitch = z.infer<typeof ServiceSwitch>;

/** What the authorization server put in the address that it sent the browser back to. */
export const SignInReturn = z.object({
  state: z.string().max(200),
  code: z.string().max(8000).optional(),
  iss: z.string().max(2000).optional(),
  error: z.string().max(200).optional(),
});
export type SignInReturn = z.infer<typeof SignInReturn>;
