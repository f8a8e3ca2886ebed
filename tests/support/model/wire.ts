import type { IncomingHttpHeaders } from "node:http";
import type { ScriptedSearch, ScriptedUsage } from "./replies.ts";

export type Message = {
  role: "user" | "assistant";
  text: string;
  calls: { id: string; name: string; input: unknown }[];
  results: { id: string; text: string }[];
  /** The signatures of any reasoning that came back with it. */
  signatures: string[];
};

/** A request in one shape, whichever provider's dialect it came in. */
export type Parsed = {
  model: string;
  system: string;
  messages: Message[];
  tools: string[];
  maxOutputTokens?: number;
  /** How many searches of its own the provider may make, if it was given that tool. */
  mostSearches?: number;
};

export type ModelRequest = Parsed & {
  agent: string;
  /** The last thing said to the model, and the results that it was last given. */
  heard: string;
  results: string[];
  images: Buffer[];
  inputTokens: number;
  raw: string;
  headers: IncomingHttpHeaders;
  /** The hub has hung up. */
  isAbandoned(): boolean;
  /** What the provider would bill for it. */
  usage?: ScriptedUsage;
};

export type Answer = {
  model: string;
  searches: ScriptedSearch[];
  thinking?: string;
  signature: string;
  deltas: string[];
  calls: { id: string; name: string; json: string }[];
  usage: Required<ScriptedUsage> | null;
  cutShort: boolean;
};

/** `isText` marks the events after which a reply can be held or broken. */
export type WireEvent = { name?: string; data: object | string; isText?: boolean };

/** One provider's dialect. `parse` throws a `Rejection` for whatever that provider would refuse. */
export type Wire = {
  keyOf(headers: IncomingHttpHeaders): string | undefined;
  badKey(key: string): { status: number; body: object };
  error(status: number, message: string): object;
  overflow(tokens: number, window: number): string;
  errorEvent: WireEvent;
  // biome-ignore lint/suspicious/noExplicitAny: checking an unknown body by hand is the point
  parse(body: any, path: string): Parsed;
  stream(answer: Answer): WireEvent[];
};

export class Rejection extends Error {}

export function need(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Rejection(message);
}

export const message = (role: Message["role"], fields: Partial<Message> = {}): Message => ({
  role,
  text: "",
  calls: [],
  results: [],
  signatures: [],
  ...fields,
});

export const bearer = (headers: IncomingHttpHeaders) => headers.authorization?.replace("Bearer ", "");

export const citedIn = (searches: ScriptedSearch[]) =>
  searches.flatMap(({ results }) => results.filter(({ cited }) => cited));

export const halves = (text: string) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

/** Joins neighbours of one role, for dialects that send each call and result as an item of its own. */
export function joinNeighbours(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const next of messages) {
    const last = joined.at(-1);
    if (last?.role !== next.role) {
      joined.push(next);
      continue;
    }
    last.text = [last.text, next.text].filter(Boolean).join("\n");
    last.calls.push(...next.calls);
    last.results.push(...next.results);
    last.signatures.push(...next.signatures);
  }
  return joined;
}

/** The rules that every provider holds a history to. */
export function checkHistory({ messages, tools }: Parsed) {
  need(messages[0]?.role === "user", "The first message must be from the user.");
  need(messages.at(-1)?.role === "user", "The conversation must end with a user message.");
  for (const name of tools) need(/^[A-Za-z_][\w-]{0,63}$/.test(name), `Invalid tool name ${name}.`);
  const ids = messages.flatMap(({ calls }) => calls.map(({ id }) => id));
  need(new Set(ids).size === ids.length, "Tool call ids must be unique.");

  messages.forEach(({ text, calls, results }, index) => {
    need(text.trim() || calls.length > 0 || results.length > 0, `messages.${index} is empty.`);
    need([text, ...results.map((result) => result.text)].join("").isWellFormed(), "The body holds half a character.");
    for (const { id, name, input } of calls) {
      need(/^[\w-]{1,40}$/.test(id) && /^[\w-]{1,64}$/.test(name), `Invalid tool call ${id}.`);
      need(input && typeof input === "object" && !Array.isArray(input), "A tool call's input must be an object.");
    }
    const asked = (messages[index - 1]?.calls ?? []).map(({ id }) => id).sort();
    const answered = results.map(({ id }) => id).sort();
    need(
      asked.join() === answered.join(),
      `messages.${index}: calls [${asked}] were found with results [${answered}].`,
    );
  });
}
