import type { ModelRequest } from "./wire.ts";

export type ScriptedCall = { name: string; input: object | string };
export type ScriptedUsage = {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** Billed output that shows only in the total. */
  uncounted?: number;
};

export type ScriptedSearch = { query: string; results: { url: string; title: string; cited?: string }[] };

export type Reply = {
  /** What the provider's own search does before the model writes. */
  searches?: ScriptedSearch[];
  thinking?: string;
  /** An array gives the deltas exactly. */
  text?: string | string[];
  /** A string `input` is sent as it is, broken or not. */
  calls?: ScriptedCall[];
  /** By default it is worked out from the sizes. With `null` none is sent. */
  usage?: ScriptedUsage | null;
  cutShort?: boolean;
  /** The pause after each event. */
  paceMs?: number;
  /** After the first text delta, or at the start if there is no text, the rest waits for this. */
  holdUntil?: Promise<unknown>;
  /** After the first text delta the stream ends badly. */
  breaks?: "cleanly" | "by-reset" | "by-error-event";
  /** An HTTP error in place of a reply. */
  refusal?: { status: number; message?: string; body?: object; headers?: Record<string, string> };
};

export type Responder = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export const says = (text: string | string[], more: Reply = {}): Reply => ({ text, ...more });

export const callsTool = (name: string, input: object | string = {}, more: Reply = {}): Reply => ({
  calls: [{ name, input }],
  ...more,
});

export const callsTools = (...calls: [string, object | string][]): Reply => ({
  calls: calls.map(([name, input]) => ({ name, input })),
});

export const refuses = (status: number, message: string, more: Partial<Reply["refusal"]> = {}): Reply => ({
  refusal: { status, message, ...more },
});

export const forever = new Promise<never>(() => {});

/** A reply that stops after its first words until `release` is called. */
export function held(text: string[], more: Reply = {}) {
  let release = () => {};
  const holdUntil = new Promise<void>((resolve) => {
    release = resolve;
  });
  return { reply: says(text, { holdUntil, ...more }), release };
}
