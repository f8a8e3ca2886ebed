import { isPrivateAudience } from "../access/rights.ts";
import { isRoom } from "../chat/addressing.ts";
import { recall } from "../knowledge/memory.ts";
import { orgBudget } from "../meter/budget.ts";
import type { ActiveModel } from "../models/active-model.ts";
import { headquartersKey } from "../org/directory.ts";
import { CadreError } from "../protocol/errors.ts";
import { takesImages } from "../protocol/provider-choices.ts";
import type { Engines } from "../sandbox/engines.ts";
import type { Store } from "../store/store.ts";
import type { Facts } from "./facts.ts";
import { loadedIn } from "./groups.ts";
import { askedOf, type History, hasGap } from "./history.ts";
import { lightPrompt, systemPrompt } from "./instructions.ts";
import { fromCadre } from "./passages.ts";
import { projectNotes } from "./project-notes.ts";
import { buildPrompt, type PromptInput, type SizedPrompt } from "./prompt.ts";
import { affordableHistoryBytes, promptBytesFor, type Tuning } from "./sizing.ts";
import type { Place, Seat, Tool } from "./tool.ts";
import type { Toolset, Toolsets } from "./toolsets.ts";

export type ComposeContext = { store: Store; dataDir: string; engines: Engines; toolsets: Toolsets };

export function seatOf({ conversation, project }: Place): Seat {
  if (conversation.kind === "run") return conversation.role ?? "run";
  if (conversation.kind === "delegate") return "delegate";
  return project.key === headquartersKey ? "ceo" : "chat";
}

const forLeaders = ["propose_hire"];
const seldomNeeded = [
  ...forLeaders,
  "read_project",
  "delete_project",
  "write_document",
  "ask_project",
  "start_process",
  "read_process",
  "stop_process",
  "read_chat",
  "switch_chat",
];

/** Only a private conversation reads others, and only one that is being written to from a chat app moves to another. */
function outOfReach({ conversation: { audience, kind }, ref }: Place): string[] {
  if (!isPrivateAudience(audience)) return ["read_chat", "switch_chat"];
  return kind === "app" || ref?.address ? [] : ["switch_chat"];
}

/** Only a turn that nobody asked for may keep quiet, and it has nobody to suggest a reply to. */
function outOfPlace({ choice }: Place): string[] {
  if (!choice?.unattended) return ["stay_quiet"];
  return choice.unattended === "reports" ? ["suggest_replies"] : ["suggest_replies", "stay_quiet"];
}

/** The tools of the seat and mode, less those that only the agent who leads a project has. */
export function toolsetOf(
  { toolsets }: Pick<ComposeContext, "toolsets">,
  place: Place,
  { isTight, shown }: { isTight?: boolean; shown?: Tool[] } = {},
): Toolset {
  const without = isTight ? seldomNeeded : place.agent.id === place.project.agents[0]?.id ? [] : forLeaders;
  return toolsets.for({
    seat: seatOf(place),
    place,
    without: [...without, ...outOfReach(place), ...outOfPlace(place)],
    shown,
  });
}

type Occasion = { model: ActiveModel; tuning: Tuning; history: History; turnId?: string; facts?: Facts };

/** Gathers all that `buildPrompt` needs. */
export async function composePrompt(ctx: ComposeContext, place: Place, occasion: Occasion): Promise<SizedPrompt> {
  const { conversation, project, agent } = place;
  const { model, tuning, history, turnId, facts } = occasion;
  const seat = seatOf(place);
  const mode = place.choice?.mode;
  const isLight = mode === "light";
  const inRun = conversation.kind === "run";
  const inRoom = isRoom(conversation);
  const asked = new Set(turnId ? askedOf(history.entries, turnId, inRun) : []);
  const engine = await ctx.engines.kind();
  const { groups } = toolsetOf(ctx, place);
  const loaded = loadedIn(history.entries, groups, mode);
  const groupNotes = await Promise.all(groups.map((group) => group.note?.(place)));
  const shown = groups.flatMap((group, index) =>
    loaded.includes(group) ? group.tools : (groupNotes[index] && group.withNote) || [],
  );
  const systemFor = async (windowTokens: number): Promise<string> => {
    if (isLight) return lightPrompt(agent);
    // Everyone talks to the CEO, and not everyone may see what HQ holds.
    const notes = project.key === headquartersKey && !inRun ? [] : await projectNotes(ctx, place, windowTokens);
    if (windowTokens > 0) notes.push(...groupNotes.flatMap((note) => (note ? fromCadre(note) : [])));
    return systemPrompt({ kind: conversation.kind, seat, mode, inRoom }, agent, project, engine, notes);
  };
  const input: PromptInput = {
    // A provider that has called a prompt too long has a smaller window than it was said to.
    system: await systemFor(tuning.shortenedToBytes ? 0 : model.contextWindow),
    toolset: toolsetOf(ctx, place, { shown }),
    history: history.entries,
    summary: history.summary,
    hasGap: hasGap(history),
    memories: isLight ? [] : await recall(ctx.store, conversation),
    reader: {
      handle: agent.handle,
      inRoom,
      inRun,
      wordsOnly: isLight,
      seesImages: tuning.images && takesImages(model.endpoint.kind, model),
    },
    isPinned: (entry) => asked.has(entry),
    facts,
    origin: tuning.reasoning && tuning.effort !== "off" ? model.origin : null,
    maxBytes: promptBytesFor(model, tuning),
    historyBytes: affordableHistoryBytes(model, await orgBudget.get(ctx.store)),
  };
  try {
    return buildPrompt(input);
  } catch (error) {
    if (!(error instanceof CadreError && error.code === "too_large")) throw error;
    // In a small window, the project's notes and the tools that are seldom needed give way to a long message.
    const toolset = toolsetOf(ctx, place, { isTight: true, shown: loaded.at(-1)?.tools });
    return buildPrompt({ ...input, system: await systemFor(0), toolset });
  }
}
