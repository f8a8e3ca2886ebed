import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { acts } from "../protocol/modes.ts";
import { loadToolsTool, type ToolGroup } from "./groups.ts";
import type { Place, Seat, Tool } from "./tool.ts";

/** `byName` has all that may be called, and `specs` what the model is shown. A group's tools work before they are shown. */
export type Toolset = {
  byName: Map<string, Tool>;
  groups: ToolGroup[];
  specs: LanguageModelV3FunctionTool[];
  bytes: number;
};

/** `without` names tools that are left out besides, and `shown` those of the groups that are in the prompt. */
export type Offer = { seat: Seat; place: Place; without?: string[]; shown?: Tool[] };

/** Bounds and patterns break llama.cpp's grammar and cost every prompt bytes. zod still enforces them. */
const leftOut = new Set([
  "$schema",
  "pattern",
  "format",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "minItems",
  "maxItems",
]);

function specOf({ name, description, input }: Tool): LanguageModelV3FunctionTool {
  const schema = JSON.stringify(z.toJSONSchema(input, { target: "draft-7", io: "input" }), (key, value) =>
    leftOut.has(key) && typeof value !== "object" ? undefined : value,
  );
  // Without `strict: false`, OpenAI fills optional arguments with blanks.
  return { type: "function", name, description, inputSchema: JSON.parse(schema), strict: false };
}

/** What Allow execution adds to a focus. A subagent is left out, since its commands would not ask. */
const fixing = /^(run_command|(write|edit|send)_file|(start|read|stop)_process|create_task)$/;

/** This is all that enforces a mode: a call to a tool that is not offered is never run. */
function isOffered({ name, seats, modes, effect }: Tool, { seat, place, without }: Offer): boolean {
  const mode = place.choice?.mode;
  if (mode === "light" || without?.includes(name)) return false;
  if (place.choice?.focus === "executes" && fixing.test(name)) return true;
  if (mode && seat !== "delegate" && modes?.includes(mode)) return true;
  return seats.includes(seat) && (!mode || acts(mode) || effect === "reads" || effect === "asks");
}

/** The tools for each seat and mode, worked out once for each. */
export class Toolsets {
  readonly #tools: Tool[];
  readonly #groups: ToolGroup[];
  readonly #specs = new WeakMap<Tool, LanguageModelV3FunctionTool>();
  readonly #made = new LRUCache<string, Toolset>({ max: 500 });

  constructor(tools: Tool[], groups: ToolGroup[]) {
    this.#tools = tools;
    this.#groups = groups;
    for (const tool of tools) this.#specOf(tool);
  }

  for(offer: Offer): Toolset {
    const { seat, place, without, shown = [] } = offer;
    const here = this.#groups.filter((group) => group.isOffered?.(place) ?? true);
    const key = `${seat} ${place.choice?.mode} ${place.choice?.focus} ${without} ${[...here, ...shown].map(({ name }) => name)}`;
    const known = this.#made.get(key);
    if (known) return known;

    const offered = (tool: Tool): boolean => isOffered(tool, offer);
    const groups = here.filter(({ tools }) => tools.some(offered));
    const always = [...this.#tools, ...(groups.length > 0 ? [loadToolsTool(groups)] : [])].filter(offered);
    const onDemand = groups.flatMap(({ tools }) => tools.filter(offered));
    const specs = [...always, ...onDemand.filter((tool) => shown.includes(tool))].map((tool) => this.#specOf(tool));
    const byName = new Map([...always, ...onDemand].map((tool) => [tool.name, tool]));
    const toolset = { byName, groups, specs, bytes: Buffer.byteLength(JSON.stringify(specs)) };
    this.#made.set(key, toolset);
    return toolset;
  }

  #specOf(tool: Tool): LanguageModelV3FunctionTool {
    const spec = this.#specs.get(tool) ?? specOf(tool);
    this.#specs.set(tool, spec);
    return spec;
  }
}
