import type {
  LanguageModelV3,
  LanguageModelV3Usage,
  SharedV3ProviderOptions,
  TranscriptionModelV3,
} from "@ai-sdk/provider";
import type { Agent } from "undici";
import type { Tokens } from "../protocol/meter.ts";
import type { ProviderKind } from "../protocol/models.ts";
import { choiceOf, type Endpoint } from "./endpoint.ts";
import { claudeThinking, claudeThinkingTokens, geminiThinking, reasoningEffort, type Thinking } from "./thinking.ts";

/** What one provider needs said differently from the others. */
export type Dialect = {
  /** Each SDK loads on first use, so a provider that is not set up costs nothing. */
  connect(endpoint: Endpoint, modelId: string): Promise<LanguageModelV3>;
  options(call: Thinking & { cacheKey: string }): SharedV3ProviderOptions;
  /** What its SDK adds to the output limit for thinking. The limit that it is given must leave room for that. */
  addedTokens?(call: Thinking): number;
  /** Options for the system message, where the provider caches only what is marked. */
  systemOptions?: SharedV3ProviderOptions;
  /** Its models may write their thinking into the reply, between `<think>` tags. */
  inlineThinking?: boolean;
  /** It sends a tool call only when it is whole, so a long file looks like silence in mid-text. */
  holdsCallsBack?(endpoint: Endpoint): boolean | undefined;
  /** Missing where the provider has no speech models. `maxBytes` is the largest recording that fits in a request. */
  speech?: { maxBytes: number; connect(endpoint: Endpoint, modelId: string): Promise<TranscriptionModelV3> };
};

let patientAgent: Agent | undefined;

/** Node's own `fetch` gives up after five minutes of silence. The caller has a deadline of its own. */
async function fetchPatiently(url: Parameters<typeof fetch>[0], init: RequestInit): Promise<Response> {
  const { default: undici } = await import("undici");
  patientAgent ??= new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  // Its types are the same as Node's in all but their version.
  return undici.fetch(url as string, { ...(init as object), dispatcher: patientAgent }) as unknown as Promise<Response>;
}

function sdkSettings(endpoint: Endpoint): { baseURL: string; apiKey: string; fetch: typeof fetch } {
  const isLocal = choiceOf(endpoint).local;
  return {
    baseURL: endpoint.baseUrl,
    apiKey: endpoint.apiKey,
    async fetch(url, init) {
      // A redirect would carry the key to wherever it points.
      const response = await (isLocal ? fetchPatiently : fetch)(url, { ...init, redirect: "manual" });
      if (!response.ok || !response.headers.get("content-type")?.includes("html")) return response;
      // A web app answers any address with its page, which here means that the address is wrong.
      await response.body?.cancel();
      return new Response(null, { status: 404 });
    },
  };
}

const openAiSpeech: Dialect["speech"] = {
  maxBytes: 25_000_000,
  connect: async (endpoint, id) =>
    (await import("@ai-sdk/openai")).createOpenAI(sdkSettings(endpoint)).transcription(id),
};

const cacheControl = { type: "ephemeral" };

export const dialects: Record<ProviderKind, Dialect> = {
  anthropic: {
    connect: async (endpoint, id) => (await import("@ai-sdk/anthropic")).createAnthropic(sdkSettings(endpoint))(id),
    options: (call) => ({ anthropic: { cacheControl, ...claudeThinking(call) } }),
    addedTokens: claudeThinkingTokens,
    systemOptions: { anthropic: { cacheControl } },
  },
  openai: {
    connect: async (endpoint, id) => (await import("@ai-sdk/openai")).createOpenAI(sdkSettings(endpoint)).responses(id),
    options: ({ cacheKey, reasoning, effort }) => ({
      openai: {
        store: false,
        promptCacheKey: cacheKey,
        reasoningSummary: reasoning && effort !== "off" ? "auto" : undefined,
        reasoningEffort: reasoningEffort(effort),
        // The SDK drops the effort of a model whose name it does not know.
        forceReasoning: effort ? true : undefined,
      },
    }),
    speech: openAiSpeech,
  },
  google: {
    connect: async (endpoint, id) =>
      (await import("@ai-sdk/google")).createGoogleGenerativeAI(sdkSettings(endpoint))(id),
    options: (call) => ({ google: geminiThinking(call) }),
    holdsCallsBack: () => true,
    speech: {
      // A request may be 20 MB, and base64 makes four bytes of three.
      maxBytes: 14_000_000,
      connect: async (endpoint, id) =>
        (await import("@ai-sdk/google")).createGoogleGenerativeAI(sdkSettings(endpoint)).transcription(id),
    },
  },
  "openai-compatible": {
    async connect(endpoint, id) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      // The SDK files a Gemini signature under this name and reads it back from "google" only.
      return createOpenAICompatible({ name: "google", includeUsage: true, ...sdkSettings(endpoint) })(id);
    },
    options: ({ modelId, effort }) => ({
      google: {
        reasoningEffort: reasoningEffort(effort),
        // OpenRouter caches Claude's prompt only when asked.
        ...(modelId.startsWith("anthropic/") && { cache_control: cacheControl }),
      },
    }),
    inlineThinking: true,
    holdsCallsBack: (endpoint) => choiceOf(endpoint).local,
    // This SDK has no transcription, and such servers copy OpenAI's.
    speech: openAiSpeech,
  },
};

type ExtraUsage = {
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cache_write_tokens?: number };
};

/** The four billed buckets, or null if the provider did not say, which is not the same as free. */
export function toTokens({ inputTokens, outputTokens, raw }: LanguageModelV3Usage): Tokens | null {
  if (!inputTokens.total || outputTokens.total === undefined) return null;
  // DeepSeek and OpenRouter report caching in fields that the SDK passes over.
  const extra = (raw ?? {}) as ExtraUsage;
  const count = (tokens: number | undefined): number => Math.max(0, Math.ceil(Number(tokens) || 0));
  const cacheRead = count(inputTokens.cacheRead || extra.prompt_cache_hit_tokens);
  const cacheWrite = count(inputTokens.cacheWrite || extra.prompt_tokens_details?.cache_write_tokens);
  // Some servers leave reasoning out of the output count, and bill it all the same.
  const output = Math.max(count(outputTokens.total), count((extra.total_tokens ?? 0) - inputTokens.total));
  return { input: count(inputTokens.total - cacheRead - cacheWrite), cacheRead, cacheWrite, output };
}
