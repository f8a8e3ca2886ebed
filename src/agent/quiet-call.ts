import { type CallContext, callModel, nobodyListens } from "../models/call-model.ts";
import { maskKeys } from "../protocol/keys.ts";

type Call = Omit<Parameters<typeof callModel>[1], "reasoning" | "lane" | "listener">;

/** A call that nobody watches, such as for a title or a summary. It gives way to chat, and is charged when this returns. */
export async function callQuietly(ctx: CallContext, call: Call): Promise<{ text: string; cutShort?: boolean }> {
  const { parts, cutShort, settled } = await callModel(ctx, {
    ...call,
    reasoning: false,
    lane: "run",
    listener: nobodyListens,
  });
  await settled;
  return { text: maskKeys(parts.map((part) => (part.type === "text" ? part.text : "")).join("")), cutShort };
}
