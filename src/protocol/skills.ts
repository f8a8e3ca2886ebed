import { z } from "zod";
import { Timestamp } from "./common.ts";
import { ProjectKey } from "./org.ts";
import { attachmentsPath } from "./runner.ts";

const KiB = 1024;
const MiB = 1024 * KiB;

export const skillLimits = {
  /** For the org, and for each project. */
  inOnePlace: 500,
  bytes: 10 * MiB,
  files: 500,
  mainFileBytes: 128 * KiB,
  frontMatterChars: 16 * KiB,
  /** One upload or repository. */
  source: { bytes: 50 * MiB, files: 20_000, skills: 200, keptMs: 60 * 60_000 },
  /** The names and descriptions in a prompt. With the tool that reads them, that is a little over 3 KB. */
  listBytes: 2900,
  namedInMessage: 5,
  cardBytes: 256 * KiB,
} as const;

export const mainFile = "SKILL.md";

/** Where commands find each skill's folder. It is emptied with the attachments. */
export const skillsPath = `${attachmentsPath}/skills`;

export const SkillName = z
  .string("Give it a name")
  .trim()
  .max(64, "Use at most 64 characters")
  .regex(/^[a-z\d]+(-[a-z\d]+)*$/, "Use small letters, digits and single hyphens, as in release-notes");

export const SkillDescription = z
  .string("Say what it does and when to use it")
  .trim()
  .min(1, "Say what it does and when to use it")
  .max(1024, "Use at most 1,024 characters");

export const SkillText = z.object({
  name: SkillName,
  description: SkillDescription,
  instructions: z.string().trim().min(1, "Write the instructions"),
  /** Text files beside SKILL.md. One that is there already is replaced. */
  files: z
    .array(z.object({ path: z.string(), content: z.string() }))
    .max(skillLimits.files)
    .optional(),
});
export type SkillText = z.infer<typeof SkillText>;

/** Without a project, the org. */
export const SkillPlace = z.object({ project: ProjectKey.optional() });

export const NewSkill = SkillText.extend(SkillPlace.shape);
export type NewSkill = z.infer<typeof NewSkill>;

/** With `version`, an edit is refused if someone else has saved since. */
export const SkillChange = SkillText.extend({ enabled: z.boolean(), version: z.number().int() }).partial().strict();
export type SkillChange = z.infer<typeof SkillChange>;

export const SkillSummary = z.object({
  id: z.string(),
  project: z.string().optional(),
  name: z.string(),
  description: z.string(),
  enabled: z.boolean(),
  /** It is the org's, and the project that was asked about uses its own of this name. */
  outranked: z.boolean().optional(),
  version: z.number(),
  source: z.string().optional(),
  author: z.string(),
  updatedAt: Timestamp,
});
export type SkillSummary = z.infer<typeof SkillSummary>;

export const ListedFile = z.object({ path: z.string(), size: z.number(), isText: z.boolean() });
export type ListedFile = z.infer<typeof ListedFile>;

export const Skill = SkillSummary.extend({ instructions: z.string(), files: z.array(ListedFile) });
export type Skill = z.infer<typeof Skill>;

export const SkillFileText = z.object({ text: z.string() });
export type SkillFileText = z.infer<typeof SkillFileText>;

export const SkillRepository = z.strictObject({
  url: z.string().trim().min(1).max(2000),
  /** It is used for this one fetch, and not kept. */
  token: z.string().trim().max(4000).optional(),
});
export type SkillRepository = z.infer<typeof SkillRepository>;

/** What an upload or a repository holds. `problems` says why any other skill in it cannot be installed. */
export const SkillPreview = z.object({
  id: z.string(),
  skills: z.array(z.object({ name: z.string(), description: z.string(), files: z.array(ListedFile) })),
  problems: z.array(z.string()),
});
export type SkillPreview = z.infer<typeof SkillPreview>;

export const SkillChoice = SkillPlace.extend({ names: z.array(z.string()).min(1, "Pick at least one skill") });
export type SkillChoice = z.infer<typeof SkillChoice>;
