import { z } from "zod";
import { type Effort, efforts } from "../protocol/efforts.ts";
import type { NewModel, Price } from "../protocol/models.ts";
import { ask } from "./ask.ts";
import type { Endpoint } from "./endpoint.ts";
import { ollamaDefaultWindow, ollamaLoadedWindows } from "./local-window.ts";

const Count = z.number().int().positive().optional().catch(undefined);

const AnthropicList = z.object({
  data: z.array(z.object({ id: z.string(), max_input_tokens: Count, max_tokens: Count })),
});

const GoogleList = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      inputTokenLimit: Count,
      outputTokenLimit: Count,
      supportedGenerationMethods: z.array(z.string()).default([]),
    }),
  ),
});

const PerToken = z.coerce
  .number()
  .min(0)
  .transform((dollars) => Number((dollars * 1e6).toFixed(6)));

/** OpenRouter's account of a model's efforts. A list of `null` allows them all, and with no list it takes none. */
const Reasoning = z
  .object({
    mandatory: z.boolean().optional(),
    default_enabled: z.boolean().optional(),
    default_effort: z.string().nullish(),
    supported_efforts: z.array(z.string().nullable()).nullish(),
  })
  .transform((said): Pick<NewModel, "efforts" | "defaultEffort"> => {
    const listed = said.supported_efforts;
    if (listed === undefined) return {};
    const isTaken = (level: Effort): boolean => (level === "off" ? !said.mandatory : (listed?.includes(level) ?? true));
    const usual = said.default_enabled === false || said.default_effort === "none" ? "off" : said.default_effort;
    return { efforts: efforts.filter(isTaken), defaultEffort: efforts.find((level) => level === usual) };
  });

/** OpenAI's list, with the fields that OpenRouter, vLLM and llama.cpp add to it. */
const OpenAiList = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        owned_by: z.string().optional().catch(undefined),
        context_length: Count,
        max_model_len: Count,
        meta: z.object({ n_ctx: Count }).optional().catch(undefined),
        top_provider: z.object({ max_completion_tokens: Count }).optional().catch(undefined),
        architecture: z
          .object({ input_modalities: z.array(z.string()) })
          .optional()
          .catch(undefined),
        supported_parameters: z.array(z.string()).optional().catch(undefined),
        reasoning: Reasoning.optional().catch(undefined),
        pricing: z
          .object({
            prompt: PerToken,
            completion: PerToken,
            input_cache_read: PerToken.optional(),
            input_cache_write: PerToken.optional(),
          })
          .transform(
            (rates): Price => ({
              input: rates.prompt,
              output: rates.completion,
              cacheRead: rates.input_cache_read,
              cacheWrite: rates.input_cache_write,
            }),
          )
          .optional()
          .catch(undefined),
      }),
    )
    .nullable(),
});

const notForChat =
  /embed|whisper|tts|dall-e|image|audio|realtime|-live|moderation|transcribe|davinci|babbage|sora|search-preview/;

export type Listed = NewModel & { note?: string };

/** The chat models that a provider offers, with what it says of them. This also proves the key. */
export async function listModels(endpoint: Endpoint): Promise<Listed[]> {
  return (await listAll(endpoint)).filter(({ id }) => !notForChat.test(id));
}

async function listAll(endpoint: Endpoint): Promise<Listed[]> {
  if (endpoint.kind === "anthropic") {
    const { data } = await ask(endpoint, "models?limit=1000", AnthropicList);
    return data.map((model) => ({
      id: model.id,
      contextWindow: model.max_input_tokens,
      maxOutputTokens: model.max_tokens,
    }));
  }
  if (endpoint.kind === "google") {
    const { models } = await ask(endpoint, "models?pageSize=1000", GoogleList);
    return models
      .filter((model) => model.supportedGenerationMethods.includes("generateContent"))
      .map((model) => ({
        id: model.name.replace(/^models\//, ""),
        contextWindow: model.inputTokenLimit,
        maxOutputTokens: model.outputTokenLimit,
      }));
  }

  // OpenRouter lists its models for anyone, so the key is tried apart.
  if (endpoint.preset === "openrouter") await ask(endpoint, "key", z.unknown());
  const models = (await ask(endpoint, "models", OpenAiList)).data ?? [];
  if (endpoint.preset === "ollama" || models.some((model) => model.owned_by === "library")) {
    const windows = await ollamaLoadedWindows(endpoint);
    return models.map(({ id }) => ({
      id,
      contextWindow: windows.get(id) ?? ollamaDefaultWindow,
      note: ollamaNote(windows.get(id)),
    }));
  }
  return models
    .filter((model) => model.supported_parameters?.includes("tools") ?? true)
    .map((model) => ({
      id: model.id,
      contextWindow: model.meta?.n_ctx ?? model.max_model_len ?? model.context_length,
      maxOutputTokens: model.top_provider?.max_completion_tokens,
      vision: model.architecture?.input_modalities.includes("image"),
      ...model.reasoning,
      price: endpoint.preset === "openrouter" ? model.pricing : undefined,
    }));
}

function ollamaNote(window: number | undefined): string | undefined {
  const advice = "Cadre needs 8,000 or more: start Ollama with OLLAMA_CONTEXT_LENGTH=16384.";
  if (window === undefined) return `Ollama sets the window when it loads a model, often to 4,096 tokens. ${advice}`;
  return window < 8000
    ? `Ollama gives this model a window of ${window.toLocaleString("en-US")} tokens. ${advice}`
    : undefined;
}
