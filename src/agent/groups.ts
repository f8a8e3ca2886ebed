import { z } from "zod";
import type { Entry } from "../protocol/chat.ts";
import type { Mode } from "../protocol/modes.ts";
import { defineTool, everySeat, type Place, type Tool } from "./tool.ts";

/** Tools that stay out of the prompt until they are wanted. */
export type ToolGroup = {
  name: string;
  /** A few words, which every prompt pays for. */
  summary: string;
  /** How to use the tools well, which is said once, as they are loaded. */
  guide?: string;
  tools: Tool[];
  /** Threads in these modes have it from their first step. */
  modes?: readonly Mode[];
  /** By default it is wherever one of its tools' seats is. */
  isOffered?(place: Place): boolean;
  /** What there is to use, such as names, for the instructions. It is asked for at every step, so it must be cached. */
  note?(place: Place): Promise<string | undefined>;
  /** The one of `tools` that comes with the note, so that using what the note names takes no extra step. */
  withNote?: Tool;
};

export function loadToolsTool(groups: ToolGroup[]): Tool {
  return defineTool({
    name: "load_tools",
    description: `Get a group of tools: ${groups.map(({ name, summary }) => `${name} (${summary})`).join(", ")}.`,
    input: z.object({ group: z.string() }),
    seats: everySeat,
    effect: "reads",
    activity: "Getting tools",
    describe: ({ group }) => ({ label: `Getting the tools for ${group}` }),
    async run(_, { group }) {
      const found = groups.find(({ name }) => name === group.trim().toLowerCase());
      return found
        ? { text: `Loaded. ${found.guide ?? ""}`.trim(), loaded: found.name }
        : { text: `The groups here are ${groups.map(({ name }) => name).join(", ")}.`, failed: true };
    },
  });
}

/** A group stays for as long as its loading, or a use of it, is in view. The one that was last wanted comes last. */
export function loadedIn(entries: Entry[], groups: ToolGroup[], mode?: Mode): ToolGroup[] {
  const loaded = new Set(groups.filter(({ modes }) => mode && modes?.includes(mode)));
  const owners = new Map(
    groups.flatMap((group) => group.tools.flatMap((tool) => (tool === group.withNote ? [] : [[tool.name, group]]))),
  );
  for (const { tool } of entries) {
    if (tool?.phase !== "result") continue;
    const group = tool.loaded ? groups.find(({ name }) => name === tool.loaded) : owners.get(tool.name);
    if (!group) continue;
    loaded.delete(group);
    loaded.add(group);
  }
  return [...loaded];
}
