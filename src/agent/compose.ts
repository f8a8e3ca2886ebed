import { isRoom } from "../chat/addressing.ts";
import { recall } from "../knowledge/memory.ts";
import { orgBudget } from "../meter/budget.ts";
import type { ActiveModel } from "../models/active-model.ts";
import { headquartersKey, type ProjectWithRoster } from "../org/directory.ts";
import { takesImages } from "../protocol/provider-choices.ts";
import type { Engines } from "../sandbox/engines.ts";
import type { Agent, Conversation } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import type { Facts } from "./facts.ts";
import { askedOf, type History } from "./history.ts";
import { systemPrompt } from "./instructions.ts";
import { buildPrompt, type SizedPrompt } from "./prompt.ts";
import { affordableHistoryBytes, promptBytesFor, type Tuning } from "./sizing.ts";
import type { Seat, Toolset } from "./tool.ts";

export type ComposeContext = { store: Store; engines: Engines; toolsets: Record<Seat, Toolset> };

/** Who answers, and where. */
export type Place = { conversation: Conversation; project: ProjectWithRoster; agent: Agent };

export function seatOf({ conversation, project }: Place): Seat {
  if (conversation.kind === "run") return conversation.role ?? "run";
  return project.key === headquartersKey ? "ceo" : "chat";
}

type Occasion = { model: ActiveModel; tuning: Tuning; history: History; turnId?: string; facts?: Facts };

/** Gathers all that `buildPrompt` needs. */
export async function composePrompt(ctx: ComposeContext, place: Place, occasion: Occasion): Promise<SizedPrompt> {
  const { conversation, project, agent } = place;
  const { model, tuning, history, turnId, facts } = occasion;
  const seat = seatOf(place);
  const inRun = conversation.kind === "run";
  const inRoom = isRoom(conversation);
  const asked = new Set(turnId ? askedOf(history.entries, turnId, inRun) : []);
  return buildPrompt({
    system: systemPrompt({ kind: conversation.kind, seat, inRoom }, agent, project, await ctx.engines.kind()),
    toolset: ctx.toolsets[seat],
    history: history.entries,
    summary: history.summary,
    memories: await recall(ctx.store, conversation),
    reader: {
      handle: agent.handle,
      inRoom,
      inRun,
      seesImages: tuning.images && takesImages(model.endpoint.kind, model),
    },
    isPinned: (entry) => asked.has(entry),
    facts,
    origin: tuning.reasoning ? model.origin : null,
    maxBytes: promptBytesFor(model, tuning),
    historyBytes: affordableHistoryBytes(model, await orgBudget.get(ctx.store)),
  });
}
