import { requireAdmin, requireContributor } from "../access/rights.ts";
import { authorOf, type Origin } from "../chat/messages.ts";
import { requireProject, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import {
  type ListedFile,
  mainFile,
  type NewSkill,
  type Skill,
  type SkillChange,
  type SkillSummary,
  skillLimits,
} from "../protocol/skills.ts";
import type { Project, Skill as SkillRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { type FolderFile, listed, quoted, type SkillFolder, split, writeSkillFolder } from "./skill-format.ts";

const toSummary = ({ projectId: _, source, updatedAt, ...row }: SkillRow, project?: Project): SkillSummary => ({
  ...row,
  project: project?.key,
  source: source ?? undefined,
  updatedAt: updatedAt.toISOString(),
});

/** The project whose skills the actor is to change, or with no key the org. */
export async function requireShelf(store: Store, actor: Actor, key?: string): Promise<Project | undefined> {
  requireContributor(actor, "change skills");
  if (key) return requireProject(store, actor, key);
  requireAdmin(actor, "change the skills of the whole org");
  return undefined;
}

async function requireSkill(store: Store, actor: Actor, id: string): Promise<{ row: SkillRow; project?: Project }> {
  const row = await store.read.skill.findUnique({ where: { id } });
  const project = (await visibleProjects(store, actor)).find((each) => each.id === row?.projectId);
  if (!row || (row.projectId && !project)) throw new CadreError("not_found", "There is no such skill.");
  return { row, project };
}

export const skillNamed = (db: Db, project: Project | undefined, name: string): Promise<SkillRow | null> =>
  db.skill.findFirst({ where: { projectId: project?.id ?? null, name } });

/** By name: the project's, then the org's. One that is disabled outranks nothing. */
export async function skillsAt(db: Db, projectId: string | null): Promise<(SkillRow & { outranked?: true })[]> {
  const of = (id: string | null): Promise<SkillRow[]> =>
    db.skill.findMany({ where: { projectId: id }, orderBy: { name: "asc" } });
  const own = projectId ? await of(projectId) : [];
  const taken = new Set(own.filter(({ enabled }) => enabled).map(({ name }) => name));
  return [...own, ...(await of(null)).map((row) => (taken.has(row.name) ? { ...row, outranked: true as const } : row))];
}

export async function listSkills(store: Store, actor: Actor, key?: string): Promise<SkillSummary[]> {
  const project = key ? await requireProject(store, actor, key) : undefined;
  const rows = await skillsAt(store.read, project?.id ?? null);
  return rows.map((row) => toSummary(row, row.projectId ? project : undefined));
}

/** SKILL.md comes first. */
export async function listFiles(db: Db, skillId: string): Promise<ListedFile[]> {
  const select = { path: true, size: true, isText: true };
  const files = await db.skillFile.findMany({ where: { skillId }, select, orderBy: { path: "asc" } });
  return files.sort((a, b) => Number(b.path === mainFile) - Number(a.path === mainFile));
}

export async function readFolderFile(db: Db, skillId: string, path: string): Promise<FolderFile | undefined> {
  const row = await db.skillFile.findUnique({ where: { skillId_path: { skillId, path } } });
  return row ? { path, content: Buffer.from(row.content) } : undefined;
}

export function requireText(file: FolderFile | undefined, path: string): string {
  if (!file) throw new CadreError("not_found", `The skill has no file ${quoted(path)}.`);
  if (!listed(file).isText) throw new CadreError("invalid", `${quoted(path)} is not UTF-8 text.`);
  return file.content.toString();
}

export const readText = async (db: Db, skillId: string, path: string): Promise<string> =>
  requireText(await readFolderFile(db, skillId, path), path);

export async function readFolderFiles(db: Db, skillId: string): Promise<FolderFile[]> {
  const rows = await db.skillFile.findMany({ where: { skillId }, orderBy: { path: "asc" } });
  return rows.map(({ path, content }) => ({ path, content: Buffer.from(content) }));
}

export async function getSkill(store: Store, actor: Actor, id: string): Promise<Skill> {
  const { row, project } = await requireSkill(store, actor, id);
  const { instructions } = split(await readText(store.read, id, mainFile));
  return { ...toSummary(row, project), instructions, files: await listFiles(store.read, id) };
}

export async function getSkillFile(store: Store, actor: Actor, id: string, path: string): Promise<string> {
  return readText(store.read, (await requireSkill(store, actor, id)).row.id, path);
}

function announce(tx: Tx, { id, projectId }: SkillRow): void {
  tx.emit({ type: "changed", resource: "skill", id, projectId: projectId ?? undefined });
}

type Saving = { project?: Project; author: string; source?: string | null; replaces: SkillRow | null };

async function putSkill(tx: Tx, folder: SkillFolder, { project, author, source, replaces }: Saving): Promise<SkillRow> {
  const { name, description, files } = folder;
  const projectId = project?.id ?? null;
  const namesake = await skillNamed(tx.db, project, name);
  if (namesake && namesake.id !== replaces?.id)
    throw new CadreError("conflict", `There is a skill called ${name} already. Edit that one, or pick another name.`);
  if (!replaces && (await tx.db.skill.count({ where: { projectId } })) >= skillLimits.inOnePlace) {
    throw new CadreError(
      "limit_reached",
      `${project?.key ?? "The org"} can have ${skillLimits.inOnePlace} skills. Delete one first.`,
    );
  }
  const id = replaces?.id ?? newId();
  const fields = { name, description, author, source, updatedAt: new Date() };
  const row = await tx.db.skill.upsert({
    where: { id },
    create: { id, projectId, ...fields },
    update: { ...fields, version: { increment: 1 } },
  });
  await tx.db.skillFile.deleteMany({ where: { skillId: id } });
  await tx.db.skillFile.createMany({
    data: files.map((file) => ({ skillId: id, ...listed(file), content: new Uint8Array(file.content) })),
  });
  announce(tx, row);
  return row;
}

export async function createSkill(
  store: Store,
  actor: Actor,
  { project: key, ...text }: NewSkill,
): Promise<SkillSummary> {
  const project = await requireShelf(store, actor, key);
  const folder = await writeSkillFolder(text);
  const row = await store.write((tx) => putSkill(tx, folder, { project, author: actor.name, replaces: null }));
  return toSummary(row, project);
}

/** For a folder that a person has seen. It takes the place of any skill of its name there. */
export async function installSkill(
  store: Store,
  actor: Actor,
  folder: SkillFolder,
  { project: key, source, origin }: { project?: string; source?: string; origin?: Origin },
): Promise<SkillSummary> {
  const project = await requireShelf(store, actor, key);
  const saving = { project, source: source ?? null, author: authorOf(actor, origin).name };
  return store.write(
    async (tx) => {
      const replaces = await skillNamed(tx.db, project, folder.name);
      return toSummary(await putSkill(tx, folder, { ...saving, replaces }), project);
    },
    { once: origin?.callId },
  );
}

export async function changeSkill(store: Store, actor: Actor, id: string, change: SkillChange): Promise<SkillSummary> {
  const { row: seen, project } = await requireSkill(store, actor, id);
  await requireShelf(store, actor, project?.key);
  const { enabled, version = seen.version, ...text } = change;
  const folder = Object.keys(text).length > 0 && (await writeSkillFolder(text, await readFolderFiles(store.read, id)));
  return store.write(async (tx) => {
    const current = await tx.db.skill.findUnique({ where: { id } });
    if (current?.version !== version)
      throw new CadreError("conflict", `${seen.name} was changed or deleted meanwhile, so nothing was saved.`);
    if (folder) await putSkill(tx, folder, { project, author: actor.name, replaces: current });
    const row = await tx.db.skill.update({ where: { id }, data: { enabled } });
    announce(tx, row);
    return toSummary(row, project);
  });
}

export async function deleteSkill(store: Store, actor: Actor, id: string): Promise<void> {
  const { row, project } = await requireSkill(store, actor, id);
  await requireShelf(store, actor, project?.key);
  await store.write(async (tx) => {
    await tx.db.skill.deleteMany({ where: { id } });
    announce(tx, row);
  });
}
