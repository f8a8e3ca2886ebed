import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { z } from "zod";
import { acts, type Mode } from "../protocol/modes.ts";
import type { Seat, Tool } from "./tool.ts";

export type Toolset = { byName: Map<string, Tool>; specs: LanguageModelV3FunctionTool[]; bytes: number };

/** `without` names tools that are left out besides. */
export type Offer = { seat: Seat; mode?: Mode; without?: string[] };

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

/** This is all that enforces a mode: a call to a tool that is not offered is never run. */
function isOffered({ name, seats, modes, effect }: Tool, { seat, mode, without }: Offer): boolean {
  if (mode === "light" || without?.includes(name)) return false;
  if (mode && seat !== "delegate" && modes?.includes(mode)) return true;
  return seats.includes(seat) && (!mode || acts(mode) || effect === "reads" || effect === "asks");
}

/** The tools for each seat and mode, worked out once for each. */
export class Toolsets {
  readonly #specs: Map<Tool, LanguageModelV3FunctionTool>;
  readonly #made = new Map<string, Toolset>();

  constructor(tools: Tool[]) {
    this.#specs = new Map(tools.map((tool) => [tool, specOf(tool)]));
  }

  for(offer: Offer): Toolset {
    const key = `${offer.seat} ${offer.mode} ${offer.without}`;
    const known = this.#made.get(key);
    if (known) return known;
    const offered = [...this.#specs].filter(([tool]) => isOffered(tool, offer));
    const specs = offered.map(([, spec]) => spec);
    const byName = new Map(offered.map(([tool]) => [tool.name, tool]));
    const toolset = { byName, specs, bytes: Buffer.byteLength(JSON.stringify(specs)) };
    this.#made.set(key, toolset);
    return toolset;
  }
}
