import { z } from "zod";
import { Timestamp } from "./common.ts";
import { limits } from "./limits.ts";

export const EngineKind = z.enum(["docker", "builtin"]);
export type EngineKind = z.infer<typeof EngineKind>;

export const EngineChoice = z.object({ engine: EngineKind });

export const SandboxStatus = z.object({
  engine: EngineKind,
  /** Docker was installed but stopped at first run, so the built-in engine stands in until a person chooses. */
  undecided: z.boolean(),
  /** `CADRE_SANDBOX` names the engine, so Settings cannot change it. */
  fixed: z.boolean(),
  docker: z.object({
    state: z.enum(["running", "stopped", "missing"]),
    /** Cause and remedy, unless it is running. */
    problem: z.string().optional(),
  }),
  image: z.object({
    name: z.string(),
    state: z.enum(["ready", "missing", "pulling", "failed", "unknown"]),
    /** From 0 to 1 while pulling. */
    progress: z.number().optional(),
    problem: z.string().optional(),
  }),
});
export type SandboxStatus = z.infer<typeof SandboxStatus>;

function within({ least, most }: { least: number; most: number }, { whole = true } = {}): z.ZodNumber {
  const hint = `Use a ${whole ? "whole " : ""}number from ${least} to ${most}`;
  const number = z.number(hint).min(least, hint).max(most, hint);
  return whole ? number.int(hint) : number;
}

const ImageName = z
  .string()
  .max(255)
  .regex(
    /^([a-z\d][\w.-]*(:\d{1,5})?\/)?[a-z\d][a-z\d._-]*(\/[a-z\d][a-z\d._-]*)*(:\w[\w.-]*)?(@sha256:[\da-f]{64})?$/,
    "Use an image's name, such as node:24-bookworm",
  );

/** Debian's rule for names, less a trailing hyphen, which tells apt to remove the package. */
const PackageName = z
  .string()
  .max(100)
  .regex(/^[a-z\d][a-z\d+.-]*[a-z\d+]$/, {
    error: ({ input }) => `"${String(input).slice(0, 100)}" is not a Debian package's name, such as libpq-dev`,
  });

const ranges = limits.projectSandbox;

/** What a project's sandboxes are made of. `null` stands for the default. */
export const SandboxSettings = z.strictObject({
  image: ImageName.nullable(),
  memoryMiB: within(ranges.memoryMiB).nullable(),
  cpus: within(ranges.cpus, { whole: false }).nullable(),
  processes: within(ranges.processes).nullable(),
  packages: z.array(PackageName).max(ranges.packages, `Name at most ${ranges.packages} packages`),
});
export type SandboxSettings = z.infer<typeof SandboxSettings>;

export const SandboxSettingsChange = SandboxSettings.partial();
export type SandboxSettingsChange = z.infer<typeof SandboxSettingsChange>;

/** How far a project's image is. One that is `missing` is made for the first sandbox that needs it. */
export const ImageBuild = z.object({
  state: z.enum(["ready", "missing", "building", "failed"]),
  /** What it is doing, or why it failed. */
  detail: z.string().optional(),
  setupCachedAt: Timestamp.optional(),
});
export type ImageBuild = z.infer<typeof ImageBuild>;

export const ProjectSandbox = SandboxSettings.extend({
  engine: EngineKind,
  defaults: z.object({ image: z.string(), memoryMiB: z.number(), cpus: z.number(), processes: z.number() }),
  /** Absent unless Docker is the engine, and answers. */
  build: ImageBuild.optional(),
});
export type ProjectSandbox = z.infer<typeof ProjectSandbox>;

/** A `check` is a project's check command, and a `standby` was started ahead of need. A chat that the caller may not see has no title. */
export const SandboxWork = z.object({
  kind: z.enum(["task", "check", "chat", "service", "standby"]),
  task: z.string().optional(),
  title: z.string().optional(),
});
export type SandboxWork = z.infer<typeof SandboxWork>;

export const ListedSandbox = z.object({
  id: z.string(),
  project: z.string(),
  state: z.enum(["starting", "busy", "idle"]),
  /** For an idle one, the last that it did. */
  work: SandboxWork,
  /** In use now, where the engine can tell. */
  memoryBytes: z.number().nullable(),
  /** The built-in engine has none. */
  memoryLimitBytes: z.number().nullable(),
  startedAt: Timestamp,
});
export type ListedSandbox = z.infer<typeof ListedSandbox>;

/** `words` say what it waits for, and how many are ahead of it. */
export const SandboxWait = z.object({
  id: z.string(),
  project: z.string(),
  work: SandboxWork,
  words: z.string(),
  since: Timestamp,
});
export type SandboxWait = z.infer<typeof SandboxWait>;

export const SandboxListing = z.object({
  items: z.array(ListedSandbox),
  /** In the order in which they would be admitted now. */
  waiting: z.array(SandboxWait),
  /** Absent while the engine does not answer. */
  pool: z.object({ budgetBytes: z.number(), countedBytes: z.number(), heldForChatBytes: z.number() }).optional(),
});
export type SandboxListing = z.infer<typeof SandboxListing>;

export const Prewarm = z.object({
  started: z.boolean(),
  reason: z.enum(["has_one", "pool_full", "hours_spent", "budget_spent", "org_paused", "not_needed"]).optional(),
});
export type Prewarm = z.infer<typeof Prewarm>;
