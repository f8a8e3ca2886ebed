import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import { z } from "zod";
import type { ToolGroup } from "../agent/groups.ts";
import { defineTool, everySeat, type Proposal, type Seat, type Tool, type ToolContext } from "../agent/tool.ts";
import { requireAttachment } from "../chat/attachments.ts";
import { parseGitAddress } from "../connections/git-address.ts";
import { dialHost, reachOf } from "../connections/web/request.ts";
import { catalogueAt, lineFor, searchSkills } from "../knowledge/skill-catalogue.ts";
import { listed, type SkillFolder, writeSkillFolder } from "../knowledge/skill-format.ts";
import { previewSkills, requirePreviewed } from "../knowledge/skill-previews.ts";
import {
  type Found,
  type GitContext,
  skillsInRepository,
  skillsInUpload,
  sourceTooLarge,
} from "../knowledge/skill-sources.ts";
import { installSkill, readFolderFiles, requireShelf, skillNamed } from "../knowledge/skills.ts";
import { headquartersKey } from "../org/directory.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { ProjectKey } from "../protocol/org.ts";
import { SkillText, skillLimits, skillsPath } from "../protocol/skills.ts";
import type { EgressContext } from "../sandbox/egress-policy.ts";
import type { Project } from "../store/generated/client.ts";
import { pageOf } from "./paging.ts";
import { projectFor } from "./scope.ts";
import { readSkillPath } from "./skill-files.ts";
import { proposeAddress } from "./web-address.ts";

const seats: Seat[] = ["ceo", "chat", "run"];
const mostFound = 15;

const readSkillTool = defineTool({
  name: "read_skill",
  description: "Read a skill by name, or search the skills.",
  input: z.object({
    name: z.string().max(200).optional(),
    query: z.string().max(500).optional(),
    fromLine: z.number().min(1).optional(),
  }),
  seats: everySeat,
  effect: "reads",
  activity: "Looking at the skills",
  describe: ({ name }) => ({ label: name ? `Reading the skill ${name}` : "Searching the skills" }),
  async run(ctx, { name, query = "", fromLine = 1 }) {
    if (name) return readSkillPath(ctx, posix.join(skillsPath, name.trim().replace(/^#/, "")), fromLine);
    const found = searchSkills(await catalogueAt(ctx.store, ctx), query);
    const lines = (query ? found.slice(0, mostFound) : found).map((skill) => `${lineFor(skill)}\n`);
    return lines.length > 0 ? pageOf(lines, fromLine, ctx.resultBytes, lines.length) : "No skill matches.";
  },
});

const Shelf = z.object({ project: ProjectKey.optional(), forOrg: z.boolean().optional() });
type Shelf = z.infer<typeof Shelf>;

/** The project that a call means, if the actor may change its skills. At HQ a skill is the org's unless one is named. */
async function shelfFor(ctx: ToolContext, { project, forOrg }: Shelf): Promise<Project | undefined> {
  const isOrgs = forOrg || (project ?? ctx.project.key) === headquartersKey;
  return requireShelf(ctx.store, ctx.actor, isOrgs ? undefined : (await projectFor(ctx, project)).key);
}

async function proposeFolder(
  ctx: ToolContext,
  shelf: Shelf,
  { name, files }: SkillFolder,
  from = "",
): Promise<Proposal> {
  const project = await shelfFor(ctx, shelf);
  const shown = files.map((file) => {
    const { path, size, isText } = listed(file);
    return { path, size, text: isText ? file.content.toString() : undefined };
  });
  const tooMuch = shown.reduce((sum, { text = "" }) => sum + text.length, 0) > skillLimits.cardBytes;
  if (tooMuch || shown.some(({ text = "" }) => maskKeys(text) !== text)) {
    throw new CadreError(
      "too_large",
      `A card cannot show ${name}: it ${tooMuch ? "is too long" : "holds what looks like a key"}. The person can install it under Skills in the settings.`,
    );
  }
  const isThere = await skillNamed(ctx.store.read, project, name);
  return {
    kind: "skills",
    sentence: `${isThere ? "Replace" : "Install"} the skill ${name} for ${project?.key ?? "the whole org"}${from && `, from ${from}`}`,
    action: isThere ? "Replace the skill" : "Install the skill",
    consequence: `Agents ${project ? `on ${project.key}` : "in every project"} will follow its instructions, and may run its scripts.`,
    files: shown,
    isPersonal: true,
  };
}

async function install(ctx: ToolContext, shelf: Shelf, folder: SkillFolder, source?: string): Promise<string> {
  const project = (await shelfFor(ctx, shelf))?.key;
  const { name, enabled } = await installSkill(ctx.store, ctx.actor, folder, { project, source, origin: ctx.origin });
  return `Installed ${name} for ${project ?? "the org"}.${enabled ? "" : " It stays disabled until a person enables it."}`;
}

/** The files that the call does not name stay as they are. */
async function folderWritten(ctx: ToolContext, input: SkillText & Shelf): Promise<SkillFolder> {
  const before = await skillNamed(ctx.store.read, await shelfFor(ctx, input), input.name);
  return writeSkillFolder(input, before ? await readFolderFiles(ctx.store.read, before.id) : []);
}

const writeSkillTool = defineTool({
  name: "write_skill",
  description: "Save a new skill, or revise the one of this name. files are scripts and references beside SKILL.md.",
  input: SkillText.extend(Shelf.shape),
  seats,
  effect: "records",
  activity: "Writing a skill",
  describe: ({ name }) => ({ label: `Saving the skill ${name}` }),
  propose: async (input, ctx) => proposeFolder(ctx, input, await folderWritten(ctx, input)),
  run: async (ctx, input) => install(ctx, input, await folderWritten(ctx, input)),
});

async function skillsInAttachment({ store, files, origin }: ToolContext, path: string): Promise<Found> {
  const { id, name, size } = await requireAttachment(store.read, origin.conversationId, path);
  if (size > skillLimits.source.bytes) throw sourceTooLarge();
  return skillsInUpload([{ path: name, content: await readFile(files.pathOf(id)) }]);
}

/** A person may import from anywhere. An agent is held to its project's network policy, as on the web. */
async function skillsAtAddress(parts: SkillParts, { project, signal }: ToolContext, source: string): Promise<Found> {
  (await dialHost(await reachOf(parts, project.id), repositoryOf(source), signal)).destroy();
  return skillsInRepository(parts, { url: source }, signal);
}

/** A token would carry data to the host, and no card would show it. */
function repositoryOf(source: string): URL {
  const { url, token } = parseGitAddress(source);
  if (!token) return new URL(url);
  throw new CadreError(
    "invalid",
    "Give a public repository, with no token. The person can import a private one under Skills in the settings.",
  );
}

const previewSkillsTool = (parts: SkillParts): Tool =>
  defineTool({
    name: "preview_skills",
    description: "List the skills in a public git repository, or in an attached zip or SKILL.md.",
    input: z.object({ source: z.string().trim().min(1).max(2000).describe("An address, or an attachment's path") }),
    seats,
    effect: "records",
    staysInLog: true,
    isOutside: true,
    activity: "Looking for skills",
    describe: ({ source }) => ({ label: `Looking for skills in ${source}` }),
    async propose({ source }, ctx) {
      const asking = source.startsWith("/") ? undefined : await proposeAddress(ctx, repositoryOf(source));
      return asking && { ...asking, sentence: `Fetch ${source} to see its skills`, action: "Fetch the repository" };
    },
    async run(ctx, { source }) {
      const { id, skills, problems } = await previewSkills(ctx.actor, () =>
        source.startsWith("/") ? skillsInAttachment(ctx, source) : skillsAtAddress(parts, ctx, source),
      );
      return [
        `Preview ${id} holds:`,
        ...skills.map(({ name, description }) => `${name}: ${description.slice(0, 300)}`),
        ...problems.map((problem) => `Cannot be installed: ${problem}`),
      ].join("\n");
    },
  });

const installSkillTool = defineTool({
  name: "install_skill",
  description: "Install one skill of a preview.",
  input: Shelf.extend({ preview: z.string(), name: z.string() }),
  seats,
  effect: "records",
  activity: "Installing a skill",
  describe: ({ name }) => ({ label: `Installing the skill ${name}` }),
  propose(input, ctx) {
    const { folder, source } = requirePreviewed(ctx.actor, input.preview, input.name);
    return proposeFolder(ctx, input, folder, source);
  },
  run(ctx, input) {
    const { folder, source } = requirePreviewed(ctx.actor, input.preview, input.name);
    return install(ctx, input, folder, source);
  },
});

export type SkillParts = GitContext & EgressContext;

export const skillsGroup = (parts: SkillParts): ToolGroup => ({
  name: "skills",
  summary: "write, install",
  guide:
    "A skill teaches agents one kind of work. Its description is all that they see until they read it, so say there what it does and when to use it. It goes to this project, or with forOrg, and by default at HQ, to the whole org. The person is shown every file and asked first, so do not ask beforehand.",
  tools: [readSkillTool, writeSkillTool, previewSkillsTool(parts), installSkillTool],
  note: async (place) => (await catalogueAt(parts.store, place)).note,
  withNote: readSkillTool,
});
