import { need } from "./wire.ts";

// What each provider refuses of a request to think, by its own documentation. Cadre's table is not used here.

export function checkClaudeThinking({ model, thinking, output_config, max_tokens }) {
  const { type, budget_tokens } = thinking ?? {};
  const effort = output_config?.effort;
  const isOld = /claude-(3|[a-z]+-4(-[015])?(-\d{8})?$)/.test(model);
  const is46 = /-4-6/.test(model);
  need(!type || !/claude-3-(5|haiku|opus)/.test(model), `'${model}' does not support thinking.`);
  need(type !== "adaptive" || !isOld, "adaptive thinking is not supported on this model");
  need(
    type !== "disabled" || !/opus-5-5|sonnet-5-5|fable/.test(model),
    '"thinking.type.disabled" is not supported for this model.',
  );
  need(type !== "disabled" || !["xhigh", "max"].includes(effort), "thinking cannot be disabled at this effort");
  if (type === "enabled") {
    need(isOld || is46 || !model.startsWith("claude"), '"thinking.type.enabled" is not supported for this model.');
    need(budget_tokens >= 1024, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024");
    need(max_tokens > budget_tokens, "`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
  if (effort === undefined) return;
  need(!isOld || /opus-4-5/.test(model), "This model does not support the effort parameter.");
  const levels = ["low", "medium", "high", ...(isOld ? [] : is46 ? ["max"] : ["xhigh", "max"])];
  need(levels.includes(effort), `This model does not support effort level '${effort}'.`);
}

const openAiLevels: [RegExp, string][] = [
  [/^gpt-4/, ""],
  [/^o\d|gpt-oss/, "low medium high"],
  [/^gpt-5(-mini|-nano)?$/, "minimal low medium high"],
  [/^gpt-5\.1$/, "none low medium high"],
  [/^gpt-5\.[245]$/, "none low medium high xhigh"],
  [/^gpt-(5\.6|6-sol|6-luna|6\.1-terra)/, "none low medium high xhigh max"],
  [/^gpt-6/, "low medium high xhigh max"],
  [/./, "none minimal low medium high xhigh max"],
];

export function checkOpenAiEffort(model: string, effort?: string) {
  const [, levels] = openAiLevels.find(([id]) => id.test(model));
  need(
    effort === undefined || levels.split(" ").includes(effort),
    `Unsupported value for 'reasoning.effort': '${effort}' is not supported with the '${model}' model.`,
  );
}

export function checkGeminiThinking(path: string, { thinkingLevel: level, thinkingBudget: budget } = {}) {
  need(level === undefined || budget === undefined, "You can only set only one of thinking budget and thinking level.");
  if (budget === 0) need(!/-pro|gemini-4/.test(path), "Budget 0 is invalid. This model only works in thinking mode.");
  else if (budget !== undefined) {
    const [least, most] = /-pro/.test(path) ? [128, 32_768] : [/-lite/.test(path) ? 512 : 1, 24_576];
    need(budget >= least && budget <= most, `The thinking budget ${budget} is invalid.`);
  }
  if (level === undefined) return;
  need(!/gemini-[12]/.test(path), "Thinking level is not supported for this model.");
  const levels = [
    "low",
    "high",
    !/gemini-3-pro/.test(path) && "medium",
    /gemini-3.*flash/.test(path) && "minimal",
    /hydrogen|neon/.test(path) && "xhigh",
  ];
  need(levels.includes(level), `Thinking level ${level} is not supported for this model.`);
}
