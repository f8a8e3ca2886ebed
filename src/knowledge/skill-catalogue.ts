// The skills that an agent can use where it sits, and how it is told of them.
import { LRUCache } from "lru-cache";
import { headquartersKey } from "../org/directory.ts";
import { mainFile, skillLimits, skillsPath } from "../protocol/skills.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { Conversation, Project } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { scoreOf, termsOf } from "./search.ts";
import { listFiles, readText, skillsAt } from "./skills.ts";

export type Usable = { id: string; name: string; description: string };

/** `note` is for the instructions. */
export type Catalogue = { byName: Map<string, Usable>; note?: string };

const mostFilesNamed = 50;

const catalogues = cachedUntilChange("skill", async () => new LRUCache<string, Catalogue>({ max: 200 }));

export const lineFor = ({ name, description }: Usable): string => `${name}: ${description}`;

const fits = (note: string): boolean => Buffer.byteLength(JSON.stringify(note)) <= skillLimits.listBytes;

function noteOn(skills: Usable[]): string | undefined {
  if (skills.length === 0) return undefined;
  const whole = `Skills. When one fits the work, get it with read_skill and follow it.\n${skills.map(lineFor).join("\n")}`;
  if (fits(whole)) return whole;
  let note = `There are ${skills.length} skills. Before unfamiliar work, search them with read_skill, and follow one that fits. Among them:`;
  for (const { name } of skills) {
    if (!fits(`${note} ${name}`)) break;
    note += ` ${name}`;
  }
  return note;
}

export async function catalogueAt(
  store: Store,
  { project, conversation }: { project: Project; conversation: Conversation },
): Promise<Catalogue> {
  // Everyone talks to the CEO, and not everyone may see what HQ holds.
  const projectId = project.key === headquartersKey && conversation.kind !== "run" ? "" : project.id;
  const cache = await catalogues(store);
  const known = cache.get(projectId);
  if (known) return known;
  const skills = (await skillsAt(store.read, projectId || null)).filter(
    ({ enabled, outranked }) => enabled && !outranked,
  );
  const catalogue = { byName: new Map(skills.map((skill) => [skill.name, skill])), note: noteOn(skills) };
  cache.set(projectId, catalogue);
  return catalogue;
}

/** The best first. With no words to look for, all of them. */
export function searchSkills({ byName }: Catalogue, query: string): Usable[] {
  const terms = termsOf(query);
  return [...byName.values()]
    .map((skill) => ({ skill, score: 2 * scoreOf(skill.name, terms) + scoreOf(skill.description, terms) }))
    .filter(({ score }) => score > 0 || terms.length === 0)
    .sort((a, b) => b.score - a.score)
    .map(({ skill }) => skill);
}

/** Its SKILL.md, under a line on where its other files are. */
export async function loadSkill(db: Db, { id, name }: Usable): Promise<string> {
  const text = await readText(db, id, mainFile);
  const [, ...others] = (await listFiles(db, id)).map(({ path }) => path);
  if (others.length === 0) return text;
  const named = others.slice(0, mostFilesNamed).join(", ") + (others.length > mostFilesNamed ? " and more" : "");
  return `[Its folder is ${skillsPath}/${name}, for commands and read_file. It holds ${named}.]\n${text}`;
}
