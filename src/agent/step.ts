import type { JSONObject } from "@ai-sdk/provider";
import type { CallPart, ReplyPart, WordsPart } from "../models/reply.ts";
import { maskKeys } from "../protocol/keys.ts";
import { newId } from "../store/ids.ts";
import type { Facts } from "./facts.ts";

/** `id` is Cadre's own, and what makes the call's effect happen once. `input` is null if it was not a JSON object. */
export type Call = Omit<CallPart, "input"> & { id: string; input: JSONObject | null; masked?: true };

/** A model's reply as it is stored, with all that is needed to send the same bytes again. */
export type Step = {
  origin: string;
  /** The last entry that the model had seen. Any that came while it was replying belong after the reply. */
  seen: number;
  facts?: Facts;
  parts: (WordsPart | Call)[];
  /** The reply ran into its output limit, so its calls may be incomplete. */
  cutShort?: boolean;
};

/** Keys are masked before a reply is stored. `unmasked` holds those calls' arguments as written. */
export function toStepParts(reply: ReplyPart[]): { parts: Step["parts"]; unmasked: Map<string, JSONObject> } {
  const unmasked = new Map<string, JSONObject>();
  const parts = reply.map((part): Step["parts"][number] => {
    // Reasoning is signed, and goes back only to the model that wrote it.
    if (part.type !== "call") return part.type === "text" ? { ...part, text: maskKeys(part.text) } : part;
    const id = newId();
    let masked: true | undefined;
    const input = parseInput(part.input, (text) => {
      const shown = maskKeys(text);
      if (shown !== text) masked = true;
      return shown;
    });
    if (masked && input) unmasked.set(id, parseInput(part.input, (text) => text) as JSONObject);
    return { ...part, id, input, masked };
  });
  return { parts, unmasked };
}

export const callsOf = ({ parts }: Step): Call[] => parts.filter((part) => part.type === "call");

export function wordsOf({ parts }: Step, type: WordsPart["type"]): string {
  return parts
    .flatMap((part) => (part.type === type && part.text.trim() ? [part.text] : []))
    .join(type === "text" ? "" : "\n\n");
}

function parseInput(json: string, revise: (text: string) => string): JSONObject | null {
  try {
    const input = JSON.parse(json || "{}", (_, value) =>
      typeof value === "string" ? revise(value.toWellFormed()) : value,
    );
    return typeof input === "object" && !Array.isArray(input) ? input : null;
  } catch {
    return null;
  }
}
