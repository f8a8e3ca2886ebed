// What an upload or a repository holds waits here while a person looks at it, so that what is installed is what they saw.
import { LRUCache } from "lru-cache";
import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { type SkillChoice, type SkillPreview, type SkillSummary, skillLimits } from "../protocol/skills.ts";
import { newId } from "../store/ids.ts";
import type { Store } from "../store/store.ts";
import { listed, quoted, type SkillFolder } from "./skill-format.ts";
import type { Found } from "./skill-sources.ts";
import { installSkill, requireText } from "./skills.ts";

const held = new LRUCache<string, Found>({
  maxSize: 2 * skillLimits.source.bytes,
  sizeCalculation: ({ skills }) =>
    skills.flatMap(({ files }) => files).reduce((sum, { content }) => sum + content.length + 500, 0),
  ttl: skillLimits.source.keptMs,
  ttlAutopurge: true,
});

export async function previewSkills(actor: Actor, find: () => Promise<Found>): Promise<SkillPreview> {
  requireContributor(actor, "install skills");
  const found = await find();
  const id = newId();
  held.set(`${actor.id} ${id}`, found);
  const skills = found.skills.map(({ name, description, files }) => ({ name, description, files: files.map(listed) }));
  return { id, skills, problems: found.problems };
}

export function requirePreviewed(actor: Actor, id: string, name: string): { folder: SkillFolder; source?: string } {
  const found = held.get(`${actor.id} ${id}`);
  if (!found) throw new CadreError("not_found", "That preview is no longer kept. Open the upload or repository again.");
  const folder = found.skills.find((skill) => skill.name === name);
  if (!folder) throw new CadreError("not_found", `That preview has no skill ${quoted(name)}.`);
  return { folder, source: found.source };
}

export function getPreviewedFile(actor: Actor, id: string, name: string, path: string): string {
  const { files } = requirePreviewed(actor, id, name).folder;
  return requireText(
    files.find((file) => file.path === path),
    path,
  );
}

/** One write for each, so that no reply waits long behind them. */
export async function installPreviewed(
  store: Store,
  actor: Actor,
  id: string,
  { project, names }: SkillChoice,
): Promise<SkillSummary[]> {
  const installed: SkillSummary[] = [];
  for (const { folder, source } of [...new Set(names)].map((name) => requirePreviewed(actor, id, name)))
    installed.push(await installSkill(store, actor, folder, { project, source }));
  return installed;
}
