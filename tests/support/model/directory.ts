import type { IncomingHttpHeaders } from "node:http";
import { anthropic } from "./anthropic.ts";
import { chatCompletions } from "./chat-completions.ts";
import { gemini } from "./gemini.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

export function wireFor(path: string, headers: IncomingHttpHeaders): Wire {
  if (headers["anthropic-version"]) return anthropic;
  if (path.startsWith("/v1beta/")) return gemini;
  return path === "/v1/responses" ? responses : chatCompletions;
}

type Server = { models: string[]; window: number; loaded: Set<string>; listings: Map<string, object> };

/** The routes on which providers and local servers describe themselves. */
export function describe(server: Server, wire: Wire, path: string, body: { model?: string }): object | undefined {
  const { models, window, loaded, listings } = server;
  switch (path) {
    case "/v1/models":
      return wire === anthropic
        ? {
            data: models.map((id) => ({ type: "model", id, max_input_tokens: window, max_tokens: 64_000 })),
            has_more: false,
          }
        : {
            object: "list",
            data: models.map((id) => ({ id, object: "model", owned_by: "scripted", ...listings.get(id) })),
          };
    case "/v1beta/models":
      return {
        models: models.map((id) => ({
          name: `models/${id}`,
          inputTokenLimit: window,
          outputTokenLimit: 65_536,
          supportedGenerationMethods: ["generateContent"],
        })),
      };
    case "/v1/key":
      return { data: { label: "scripted" } };
    case "/api/generate":
      loaded.add(body.model);
      return { model: body.model, response: "", done: true, done_reason: "load" };
    case "/api/ps":
      return { models: [...loaded].map((name) => ({ name, model: name, context_length: window })) };
    case "/props":
      return { default_generation_settings: { n_ctx: window }, total_slots: 1 };
  }
}
