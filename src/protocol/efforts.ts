import type { Model, ProviderKind } from "./models.ts";

// How hard a model can be asked to think. The web app loads this too, so it imports only types.

export const efforts = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof efforts)[number];

export const effortNames: Record<Effort, string> = {
  off: "Off",
  minimal: "Minimal",
  low: "Low",
  medium: "Medium",
  high: "High",
  xhigh: "Extra high",
  max: "Max",
};

/** `levels` go from the least to the most. */
export type Scale = { levels: Effort[]; usual: Effort };

const three: Effort[] = ["low", "medium", "high"];
const five: Effort[] = [...three, "xhigh", "max"];

/** No price list says which levels a model takes, so they are kept here. The first line that matches its id decides. */
const families: Record<ProviderKind, [id: RegExp, levels: Effort[], usual: Effort][]> = {
  anthropic: [
    [/claude-opus-5-5/, five, "medium"],
    [/claude-haiku-5-5/, ["off", ...five], "medium"],
    [/claude-(fable|mythos|[a-z]+-(5-[5-9]|[6-9])(?!\d))/, five, "high"],
    [/claude-[a-z]+-(4-[7-9]|5)(?!\d)/, ["off", ...five], "high"],
    [/claude-[a-z]+-4-6/, ["off", ...three, "max"], "high"],
    [/claude-([a-z]+-4|3-7)/, ["off", ...three], "off"],
  ],
  openai: [
    [/chat|^o1-(mini|preview)|^gpt-5-pro|deep-research/, [], "off"],
    [/^gpt-(5\.6|6-sol|6-luna|6\.1-terra)/, ["off", ...five], "medium"],
    [/^gpt-[6-9]/, five, "medium"],
    [/^gpt-5\.\d-pro/, ["medium", "high", "xhigh"], "high"],
    [/^gpt-5\.(1-codex-max|[2-5]-codex)/, [...three, "xhigh"], "medium"],
    [/^o\d|^gpt-5.*codex/, three, "medium"],
    [/^gpt-5\.5/, ["off", ...three, "xhigh"], "medium"],
    [/^gpt-5\.[2-4]/, ["off", ...three, "xhigh"], "off"],
    [/^gpt-5\.1/, ["off", ...three], "off"],
    [/^gpt-5(-|$)/, ["minimal", ...three], "medium"],
  ],
  google: [
    [/gemini-2\.5-flash-lite/, ["off", ...three], "off"],
    [/gemini-2\.5-flash/, ["off", ...three], "medium"],
    [/gemini-2\.5/, three, "medium"],
    [/gemini-3-pro/, ["low", "high"], "high"],
    [/gemini-3-flash/, ["minimal", ...three], "high"],
    [/gemini-3\.\d-flash-lite/, ["minimal", ...three], "minimal"],
    [/gemini-3\.5-flash/, ["minimal", ...three], "medium"],
    [/gemini-3\.\d-flash/, three, "medium"],
    [/gemini-4-(hydrogen|neon)/, [...three, "xhigh"], "high"],
    [/gemini-[3-9]/, three, "high"],
  ],
  "openai-compatible": [[/gpt-oss/, three, "medium"]],
};

/** What an admin or the provider has said, or else what is known of its family. Nothing for a model that does not reason. */
export function scaleOf(kind: ProviderKind, model: Pick<Model, "id" | "efforts" | "defaultEffort">): Scale | undefined {
  const [, known = [], knownUsual] = families[kind].find(([id]) => id.test(model.id)) ?? [];
  const levels = efforts.filter((level) => (model.efforts ?? known).includes(level));
  const usual = [model.defaultEffort, knownUsual, "medium" as const, ...levels].find(
    (level) => level && levels.includes(level),
  );
  return usual && { levels, usual };
}

/** The level at which a model answers when `wanted` is asked of it. */
export const levelOn = (scale: Scale | undefined, wanted?: Effort): Effort | undefined =>
  wanted && scale?.levels.includes(wanted) ? wanted : scale?.usual;
