// What the model and the person read about connected services.
import type { ServiceRow } from "../connections/services/directory.ts";
import type { ListedTool } from "../connections/services/listing.ts";
import { serviceLimits } from "../protocol/services.ts";
import { spelt } from "../protocol/spelt.ts";
import { oneLine } from "../store/text.ts";
import { footerBytes } from "./paging.ts";

export type OfferedTool = ListedTool & { service: string };

/** Only names that people chose go in the instructions. Nothing that a server wrote does. */
export function noteOn(services: ServiceRow[]): string | undefined {
  if (services.length === 0) return undefined;
  const names = services.map(({ name }) => name);
  const noteOf = (count: number): string =>
    `Connected services, whose tools find_service_tools shows: ${names.slice(0, count).join(", ")}${count < names.length ? ` and ${names.length - count} more` : ""}.`;
  let count = 1;
  while (count < names.length && Buffer.byteLength(noteOf(count + 1)) <= serviceLimits.noteBytes) count++;
  return noteOf(count);
}

/** Those that hold any of the words, best first. A word counts for more in a name. */
export function matching(tools: OfferedTool[], query: string): OfferedTool[] {
  const wanted = query.trim().toLowerCase();
  const named = tools.filter(({ name }) => name.toLowerCase() === wanted);
  if (named.length > 0) return named;
  const words = (wanted.match(/[\p{L}\d]+/gu) ?? []).slice(0, 20).map((word) => word.replace(/(?<=...)s$/, ""));
  const scoreOf = ({ name, description }: OfferedTool): number => {
    const [title, text] = [name.toLowerCase(), description.toLowerCase()];
    return words.reduce((sum, word) => sum + (title.includes(word) ? 3 : Number(text.includes(word))), 0);
  };
  return tools
    .map((tool) => ({ tool, score: scoreOf(tool) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}

const headOf = ({ service, name, isReadOnly }: OfferedTool): string =>
  `${service}: ${name}${isReadOnly ? " (read-only)" : ""}`;

const inFull = (tool: OfferedTool): string =>
  `${headOf(tool)}\n${tool.description}\nArguments: ${JSON.stringify({ ...tool.schema, $schema: undefined })}\n`;

const inShort = (tool: OfferedTool): string => `${headOf(tool)} - ${oneLine(tool.description, 80)}`;

const mostInFull = 5;

/** A few tools come with their schemas, as do the best matches of a search. The rest get a line each, or only a name. */
export function describeTools(tools: OfferedTool[], maxBytes: number, isRanked: boolean): string {
  const full = isRanked || tools.length <= mostInFull ? mostInFull : 0;
  let room = Math.min(maxBytes, isRanked ? 12_000 : maxBytes) - 2 * footerBytes;
  const brief = isRanked || Buffer.byteLength(tools.map(inShort).join("\n")) <= room ? inShort : headOf;
  const lines: string[] = [];
  let isShortened = false;
  for (const [index, tool] of tools.entries()) {
    const isFull = index < full && (index === 0 || Buffer.byteLength(inFull(tool)) < room);
    const line = isFull ? inFull(tool) : brief(tool);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0 && index > 0) break;
    lines.push(line);
    isShortened ||= !isFull;
  }
  if (lines.length < tools.length) lines.push(`[${tools.length - lines.length} more are not shown. Search by words.]`);
  if (isShortened) lines.push("[Give a tool's name as the query to see its arguments.]");
  return lines.join("\n");
}

const shown = { arguments: 12, chars: 400 };

/** For an approval card, whose details hold whatever is cut short here. */
export function describeArguments(input: Record<string, unknown>): string {
  const all = Object.entries(input);
  const lines = all.slice(0, shown.arguments).map(([name, value]) => {
    const line = `${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}: ${JSON.stringify(value)}`;
    return spelt(line.length > shown.chars ? `${line.slice(0, shown.chars).toWellFormed()}… (see the details)` : line);
  });
  if (all.length > lines.length) lines.push(`… and ${all.length - lines.length} more (see the details)`);
  return lines.join("\n") || "With no arguments.";
}
