import { CadreError } from "../../protocol/errors.ts";
import { textOf } from "./decoding.ts";
import { download, robotName, type Visit } from "./pages.ts";

export type Robots = { allows(url: URL): boolean; delayMs: number; sitemaps: string[] };

type Rule = { isAllowed: boolean; pattern: string };
type Group = { agents: string[]; rules: Rule[]; delayMs: number; hasLines?: boolean };

const mostChars = 500_000;
const mostRules = 2000;

/** A site with no robots.txt, or one that cannot be fetched, sets no rules. */
export async function fetchRobots(visit: Visit, site: URL): Promise<Robots> {
  try {
    const { body } = await download(visit, new URL("/robots.txt", site), { timeoutMs: 10_000 });
    return parseRobots(await textOf(body, undefined, mostChars));
  } catch (error) {
    if (error instanceof CadreError) return parseRobots("");
    throw error;
  }
}

/** As RFC 9309 has it: the groups that name us or else those for everyone, and in them the longest rule that matches. */
export function parseRobots(text: string): Robots {
  const groups: Group[] = [];
  const sitemaps: string[] = [];
  for (const line of text.split("\n")) {
    const [, field = "", value = ""] = /^([\w-]+) *:\s*([^\s#]*)/.exec(line.trim()) ?? [];
    const name = field.toLowerCase();
    if (name === "sitemap") sitemaps.push(value);
    if (name === "user-agent" && (groups.at(-1)?.hasLines ?? true)) groups.push({ agents: [], rules: [], delayMs: 0 });
    const group = groups.at(-1);
    if (!group) continue;
    if (name === "user-agent") group.agents.push(value.toLowerCase());
    if (name === "crawl-delay") group.delayMs = Math.max(0, Number(value) * 1000 || 0);
    if (/^(dis)?allow$/.test(name) && value)
      group.rules.push({
        isAllowed: name === "allow",
        pattern: value.replace(/[^ -~]+/g, (run) => encodeURI(run.toWellFormed())),
      });
    group.hasLines ||= /^((dis)?allow|crawl-delay)$/.test(name);
  }

  const naming = (agent: string): Group[] => groups.filter(({ agents }) => agents.includes(agent));
  const ours = [naming(robotName.toLowerCase()), naming("*")].find((found) => found.length > 0) ?? [];
  const rules = ours
    .flatMap(({ rules }) => rules)
    .slice(0, mostRules)
    .sort((a, b) => b.pattern.length - a.pattern.length || Number(b.isAllowed) - Number(a.isAllowed));
  return {
    allows: ({ pathname, search }) =>
      rules.find(({ pattern }) => matches(pattern, pathname + search))?.isAllowed ?? true,
    delayMs: ours.find(({ delayMs }) => delayMs > 0)?.delayMs ?? 0,
    sitemaps,
  };
}

/** By hand, since a site's stars could keep a regular expression busy for ever. */
function matches(pattern: string, path: string): boolean {
  // No path holds a line break, so one can stand for its end.
  const [first = "", ...later] = pattern.replace(/\$$/, "\n").split("*");
  const whole = `${path}\n`;
  if (!whole.startsWith(first)) return false;
  let at = first.length;
  for (const part of later) {
    at = whole.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return true;
}
