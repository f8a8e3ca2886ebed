import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { Prompt } from "../models/call-model.ts";
import type { Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Attachment } from "../protocol/files.ts";
import type { Facts } from "./facts.ts";
import {
  type FitRules,
  fit,
  jsonBytes,
  keepNewestImages,
  type Measured,
  noteBytes,
  pinnedOf,
  sizeOf,
} from "./fitting.ts";
import type { Logged } from "./history.ts";
import { factsText, fromCadre, type Passage, stepMessages, toPassages } from "./passages.ts";
import { newestWithin, preambleOf, type Remembered } from "./preamble.ts";
import { type Call, callsOf } from "./step.ts";
import type { Toolset } from "./toolsets.ts";

export type PromptInput = FitRules & {
  system: string;
  toolset: Pick<Toolset, "specs" | "bytes">;
  history: Logged[];
  /** Entries are missing between the summary and `history`. */
  hasGap?: boolean;
  summary?: Pick<Entry, "text" | "covers">;
  memories: Remembered[];
  facts?: Facts;
  maxBytes: number;
};

export type SizedPrompt = Prompt & {
  /** Each stands in `messages` as a file part that holds only its id. */
  images: Attachment[];
  /** What it would take with all that can be left out gone. */
  leastBytes: number;
  /** The instructions, tools, memory and summary. */
  fixedBytes: number;
  /** The room that those leave for history, and how much of it history wants. */
  roomBytes: number;
  usedBytes: number;
  /** The part of that which stays whatever is folded. */
  pinnedBytes: number;
};

const mostMemoryBytes = 32_000;
/** A message that leaves no room to act on it is too long. */
const leastForStep = 1500;
/** It comes out of the room for a step, if there is no other. */
const leastForSummary = 300;

/** Turns any log into a prompt that every provider accepts and that fits `maxBytes`. It is pure: the same log gives the same bytes. */
export function buildPrompt(input: PromptInput): SizedPrompt {
  const { system, toolset, facts, summary, maxBytes } = input;
  const bareBytes = Buffer.byteLength(system) + toolset.bytes + (facts ? jsonBytes(factsText(facts)) : 0) + noteBytes;
  const all = toPassages(input.history, input.reader);
  keepNewestImages(all, input.reader.seesImages ? (maxBytes - bareBytes) / 2 : 0);

  // The summary and the memory give way to the messages that are being answered.
  const pinned = pinnedOf(all, input, maxBytes - bareBytes);
  const pinnedBytes = sizeOf([...pinned.values()]);
  const leastBytes = bareBytes + leastForStep + pinnedBytes;
  if (leastBytes > maxBytes) {
    throw new CadreError(
      "too_large",
      "That is more than this model can read at once. Say it in fewer words, attach it as a file, or pick a model with a larger window in Settings → Models.",
    );
  }
  const spare = maxBytes - leastBytes;
  const memories = newestWithin(input.memories, Math.min(spare / 5, mostMemoryBytes));
  const preambleWith = (shown: Remembered[]): string[] =>
    preambleOf(summary?.text, shown, Math.max(leastForSummary, spare / 3));
  const fixedBytes = bareBytes + jsonBytes(preambleWith(memories));

  const room = maxBytes - fixedBytes;
  const kept = fit(all, pinned, input, room);
  const wasCut = kept.length < all.length;
  // A note whose own call is still in view is not said twice, which keeps the prompt's start cached when one is saved.
  const inView = new Set(
    kept.flatMap((passage) => (passage.kind === "step" ? callsOf(passage.step).map(({ id }) => id) : [])),
  );
  const preamble = preambleWith(memories.filter(({ callId }) => !callId || !inView.has(callId)));
  if (wasCut || input.hasGap || [...pinned.values()].some(({ wasClipped }) => wasClipped))
    preamble.push(fromCadre("Older parts of this conversation are left out. search_history finds them."));

  const roomBytes = Math.min(room, input.historyBytes ?? room);
  return {
    system,
    tools: toolset.specs,
    messages: toMessages(kept, input, preamble),
    images: kept.flatMap(({ images }) => images ?? []),
    bytes: fixedBytes + sizeOf(kept),
    usedBytes: wasCut ? roomBytes : sizeOf(kept),
    leastBytes,
    fixedBytes,
    roomBytes,
    pinnedBytes,
  };
}

function toMessages(
  passages: Measured[],
  { origin, facts }: PromptInput,
  preamble: string[],
): LanguageModelV3Message[] {
  const messages: LanguageModelV3Message[] = [];
  let heard = [...preamble];
  let shown: Attachment[] = [];
  const told: Facts = {};
  const usedIds = new Set<string>();

  function speak(withFacts: Facts = {}): void {
    const news = Object.entries(withFacts).filter(([name, value]) => told[name] !== value);
    Object.assign(told, withFacts);
    if (news.length > 0) heard.unshift(factsText(Object.fromEntries(news)));
    if (heard.length === 0 && shown.length > 0) heard.push(fromCadre("The image that you opened:"));
    // Providers want the person, or a tool, to have spoken last.
    if (heard.length === 0 && messages.at(-1)?.role !== "tool" && messages.at(-1)?.role !== "user")
      heard.push(fromCadre("Go on."));
    const files = shown.map(({ id, mediaType }) => ({ type: "file" as const, data: id, mediaType }));
    if (heard.length > 0)
      messages.push({ role: "user", content: [{ type: "text", text: heard.join("\n\n") }, ...files] });
    heard = [];
    shown = [];
  }

  function show({ images = [], unseenImages }: Passage): void {
    shown.push(...images);
    if (unseenImages)
      heard.push(fromCadre(`You are not shown the last ${unseenImages} of those images. Do not guess what they hold.`));
  }

  // A provider's id is kept if every provider would take it. Local servers reuse theirs.
  function idOf({ id, providerId }: Call): string {
    const chosen =
      /^[\w-]{1,40}$/.test(providerId) && !usedIds.has(providerId) ? providerId : `call_${id.replaceAll("-", "")}`;
    usedIds.add(chosen);
    return chosen;
  }

  for (const passage of passages) {
    if (passage.kind === "heard") {
      heard.push(passage.text);
      show(passage);
      continue;
    }
    const stepped = stepMessages(passage.step, passage.results, { origin, idOf, textBytes: passage.textBytes });
    if (stepped.length === 0) continue;
    speak(passage.step.facts);
    messages.push(...stepped);
    show(passage);
  }
  speak(facts);
  return messages;
}
