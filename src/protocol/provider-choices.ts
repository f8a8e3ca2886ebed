import type { Preset, ProviderKind } from "./models.ts";

export type ProviderChoice = {
  kind: ProviderKind;
  preset?: Preset;
  label: string;
  baseUrl?: string;
  /** Where to get a key, for services that need one. */
  keyUrl?: string;
  /** It runs on the person's own hardware, so its models cost nothing unless they say otherwise. */
  local?: boolean;
};

export const providerChoices: readonly ProviderChoice[] = [
  {
    kind: "anthropic",
    label: "Anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    keyUrl: "https://console.anthropic.com/settings/keys",
  },
  {
    kind: "openai",
    label: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    keyUrl: "https://platform.openai.com/api-keys",
  },
  {
    kind: "google",
    label: "Google",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    keyUrl: "https://aistudio.google.com/apikey",
  },
  {
    kind: "openai-compatible",
    preset: "openrouter",
    label: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    keyUrl: "https://openrouter.ai/keys",
  },
  { kind: "openai-compatible", preset: "ollama", label: "Ollama", baseUrl: "http://localhost:11434/v1", local: true },
  {
    kind: "openai-compatible",
    preset: "llama.cpp",
    label: "llama.cpp",
    baseUrl: "http://localhost:8080/v1",
    local: true,
  },
  { kind: "openai-compatible", label: "OpenAI-compatible server" },
];

/** The makers' own models take images. Of any other, its server or a person must say so. */
export const takesImages = (kind: ProviderKind, model?: { vision?: boolean }): boolean =>
  model?.vision ?? kind !== "openai-compatible";

export const mostFallbacks = 5;
