import { checkGeminiThinking } from "./efforts.ts";
import { joinNeighbours, message, need, type Wire } from "./wire.ts";

const statuses = { 400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE" };
const error = (code, text, details = undefined) => ({
  error: { code, message: text, status: statuses[code] ?? "INTERNAL", details },
});
const skipSignature = "skip_thought_signature_validator";

/** Google's generateContent API. */
export const gemini: Wire = {
  keyOf: (headers) => headers["x-goog-api-key"] as string,
  badKey: () => ({
    status: 400,
    body: error(400, "API key not valid. Please pass a valid API key.", [{ reason: "API_KEY_INVALID" }]),
  }),
  error,
  overflow: (tokens, window) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
  errorEvent: { data: error(503, "The model is overloaded.") },

  parse(body, path) {
    checkGeminiThinking(path, body.generationConfig?.thinkingConfig);
    const messages = body.contents.map(({ role, parts }, index) => {
      const having = (field) => parts.filter((part) => part[field]);
      const calls = having("functionCall");
      need(
        calls.length === 0 || calls[0].thoughtSignature || !/gemini-[3-9]/.test(path),
        "Function call is missing a thought_signature in functionCall parts.",
      );
      // Calls and their responses are matched by position.
      return message(role === "model" ? "assistant" : "user", {
        text: having("text")
          .filter(({ thought }) => !thought)
          .map(({ text }) => text)
          .join("\n"),
        calls: calls.map(({ functionCall: { name, args } }, at) => ({ id: `${index}-${at}`, name, input: args })),
        results: having("functionResponse").map(({ functionResponse }, at) => ({
          id: `${index - 1}-${at}`,
          text: functionResponse.response.content,
        })),
        signatures: having("thoughtSignature")
          .map(({ thoughtSignature }) => thoughtSignature)
          .filter((signature) => signature !== skipSignature),
      });
    });
    return {
      model: /models\/(.+):/.exec(path)[1],
      system: (body.systemInstruction?.parts ?? []).map(({ text }) => text).join("\n"),
      messages: joinNeighbours(messages),
      tools: (body.tools ?? []).flatMap(({ functionDeclarations = [] }) =>
        functionDeclarations.map(({ name }) => name),
      ),
      mostSearches: body.tools?.some(({ googleSearch }) => googleSearch) ? Number.POSITIVE_INFINITY : undefined,
      maxOutputTokens: body.generationConfig?.maxOutputTokens,
    };
  },

  stream({ searches, thinking, signature, deltas, calls, usage, cutShort }) {
    const chunk = (parts, candidate = {}, more = {}) => ({
      data: { candidates: [{ content: { role: "model", parts }, index: 0, ...candidate }], ...more },
    });
    const callParts = calls.map(({ name, json }, at) => ({
      functionCall: { name, args: JSON.parse(json) },
      thoughtSignature: at === 0 ? signature : undefined,
    }));
    const groundingMetadata = {
      webSearchQueries: searches.map(({ query }) => query),
      groundingChunks: searches.flatMap(({ results }) =>
        results.map(({ url, title }) => ({ web: { uri: url, title } })),
      ),
    };
    const usageMetadata = usage && {
      promptTokenCount: usage.input + usage.cacheRead + usage.cacheWrite,
      cachedContentTokenCount: usage.cacheRead,
      candidatesTokenCount: usage.output,
    };
    return [
      ...(thinking ? [chunk([{ text: thinking, thought: true }])] : []),
      ...deltas.map((text) => ({ ...chunk([{ text }]), isText: true })),
      chunk(
        callParts.length > 0 ? callParts : [{ text: "" }],
        { finishReason: cutShort ? "MAX_TOKENS" : "STOP", ...(searches.length > 0 && { groundingMetadata }) },
        { usageMetadata },
      ),
    ];
  },
};
