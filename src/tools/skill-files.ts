import { posix } from "node:path";
import type { ToolContext } from "../agent/tool.ts";
import { catalogueAt, loadSkill } from "../knowledge/skill-catalogue.ts";
import { listFiles, readFolderFile, readText } from "../knowledge/skills.ts";
import { CadreError } from "../protocol/errors.ts";
import { mainFile, skillsPath } from "../protocol/skills.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { pageOfProse } from "./paging.ts";

export const isSkillPath = (path: string): boolean => posix.normalize(path).startsWith(`${skillsPath}/`);

/** A page of the file at `path`, which begins with `skillsPath` and a skill's name. */
export async function readSkillPath(ctx: ToolContext, path: string, fromLine: number): Promise<string> {
  const [name = "", ...rest] = posix.relative(skillsPath, path).split("/");
  const skill = (await catalogueAt(ctx.store, ctx)).byName.get(name);
  if (!skill) throw new CadreError("not_found", `There is no skill ${name} here. Search with read_skill's query.`);
  const file = rest.join("/") || mainFile;
  const { read } = ctx.store;
  const text = await (file === mainFile ? loadSkill(read, skill) : readText(read, skill.id, file));
  return pageOfProse(text, fromLine, ctx.resultBytes);
}

/** Gives the sandbox the folders of the skills that the command names, and of those that this turn has loaded. */
export async function provideSkills(ctx: ToolContext, checkout: Checkout, command: string): Promise<void> {
  const { read } = ctx.store;
  const loaded = ctx.entries
    .filter(({ turnId, skill, tool }) => turnId === ctx.origin.turnId && (skill || tool?.name === "read_skill"))
    .map(({ skill, text }) => (skill?.text ?? text).split("\n", 1)[0]);
  const named = new Set([command, ...loaded].join("\n").match(/(?<=\bskills\/)[a-z\d-]+/g));
  if (named.size === 0) return;
  const { byName } = await catalogueAt(ctx.store, ctx);
  for (const { id, name } of [...named].flatMap((each) => byName.get(each) ?? [])) {
    for (const { path } of await listFiles(read, id))
      await checkout.attach(
        `${skillsPath}/${name}/${path}`,
        async () => (await readFolderFile(read, id, path))?.content,
      );
  }
}
