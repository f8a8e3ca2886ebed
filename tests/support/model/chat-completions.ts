import { checkOpenAiEffort } from "./efforts.ts";
import { bearer, halves, joinNeighbours, message, need, type Wire } from "./wire.ts";

const error = (status, text, code = null) => ({
  error: { message: text, type: status >= 500 ? "server_error" : "invalid_request_error", param: null, code },
});

export const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map(({ text }) => text).join("\n");

/** Chat Completions, as OpenRouter, Ollama and llama.cpp speak it. */
export const chatCompletions: Wire = {
  keyOf: bearer,
  badKey: (key) => ({ status: 401, body: error(401, `Incorrect API key provided: ${key}.`, "invalid_api_key") }),
  error,
  overflow: (tokens, window) =>
    `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
  errorEvent: { data: error(500, "The server had an error while processing your request.") },

  parse(body) {
    checkOpenAiEffort(body.model, body.reasoning_effort);
    // llama.cpp compiles every schema into one grammar, which these break.
    need(
      !/"(pattern|maxLength)":["\d]/.test(JSON.stringify(body.tools ?? [])),
      "Failed to initialize samplers: failed to parse grammar",
    );
    const [first, ...others] = body.messages;
    const hasSystem = first.role === "system";
    const messages = (hasSystem ? others : body.messages).map(
      ({ role, content, tool_calls = [], tool_call_id }, index, all) => {
        need(role !== "system", "System message must be at the beginning.");
        if (role === "tool") {
          need(all[index - 1]?.role !== "user", "A message with role 'tool' must follow one with 'tool_calls'.");
          return message("user", { results: [{ id: tool_call_id, text: textOf(content) }] });
        }
        return message(role, {
          text: textOf(content),
          calls: tool_calls.map(({ id, function: call }) => ({
            id,
            name: call.name,
            input: JSON.parse(call.arguments),
          })),
          signatures: tool_calls.flatMap(({ extra_content }) => extra_content?.google?.thought_signature ?? []),
        });
      },
    );
    const tools = (body.tools ?? []).map((tool) => tool.function.name);
    return {
      model: body.model,
      system: hasSystem ? textOf(first.content) : "",
      messages: joinNeighbours(messages),
      tools,
      maxOutputTokens: body.max_tokens,
    };
  },

  stream({ model, thinking, deltas, calls, usage, cutShort }) {
    const frame = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model };
    const chunk = (delta, finish_reason = null) => ({
      data: { ...frame, choices: [{ index: 0, delta, finish_reason }] },
      isText: Boolean(delta.content),
    });
    const counts = usage && {
      prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
      completion_tokens: usage.output,
      total_tokens: Object.values(usage).reduce((sum, count) => sum + count),
      prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    };
    return [
      chunk({ role: "assistant", content: "" }),
      ...(thinking ? [chunk({ reasoning_content: thinking })] : []),
      ...deltas.map((content) => chunk({ content })),
      ...calls.flatMap(({ id, name, json }, index) => [
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...halves(json).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
      chunk({}, cutShort ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
      ...(counts ? [{ data: { ...frame, choices: [], usage: counts } }] : []),
      { data: "[DONE]" },
    ];
  },
};
