import { checkClaudeThinking } from "./efforts.ts";
import { citedIn, halves, message, need, type Wire, type WireEvent } from "./wire.ts";

const errorTypes = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};
const error = (status, text) => ({ type: "error", error: { type: errorTypes[status] ?? "api_error", message: text } });
const event = (type, fields = {}, isText = false): WireEvent => ({ name: type, data: { type, ...fields }, isText });

/** The Messages API. */
export const anthropic: Wire = {
  keyOf: (headers) => headers["x-api-key"] as string,
  badKey: () => ({ status: 401, body: error(401, "invalid x-api-key") }),
  error,
  overflow: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,
  errorEvent: { name: "error", data: error(529, "Overloaded") },

  parse(body) {
    need(body.max_tokens >= 1, "max_tokens: Field required");
    checkClaudeThinking(body);
    need(
      (JSON.stringify(body).match(/"cache_control":/g) ?? []).length <= 4,
      "A maximum of 4 blocks with cache_control may be provided.",
    );
    const search = body.tools?.find(({ type }) => type === "web_search_20250305");
    need(!search || search.name === "web_search", "tools.web_search_20250305.name: Input should be 'web_search'");
    for (const tool of body.tools ?? [])
      need(tool === search || tool.input_schema?.type === "object", "tools.input_schema.type: must be object");
    const messages = body.messages.map(({ role, content }) => {
      need(role === "user" || role === "assistant", `Unexpected role ${role}`);
      const of = (type) => content.filter((block) => block.type === type);
      need(
        of("text").every(({ text }) => text.trim()),
        "text content blocks must contain non-whitespace text",
      );
      need(content.at(-1)?.type !== "thinking", "The final block in an assistant message cannot be `thinking`.");
      need(
        content.slice(0, of("tool_result").length).every(({ type }) => type === "tool_result"),
        "tool_result blocks must come first",
      );
      need(
        of("tool_result").every((block) => !block.is_error || block.content),
        "content cannot be empty if is_error is true",
      );
      return message(role, {
        text: of("text")
          .map(({ text }) => text)
          .join("\n"),
        calls: of("tool_use").map(({ id, name, input }) => ({ id, name, input })),
        results: of("tool_result").map((block) => ({ id: block.tool_use_id, text: block.content })),
        signatures: of("thinking").map(({ signature }) => signature),
      });
    });
    const system = (body.system ?? []).map(({ text }) => text).join("\n");
    return {
      model: body.model,
      system,
      messages,
      tools: (body.tools ?? []).map(({ name }) => name),
      maxOutputTokens: body.max_tokens,
      mostSearches: search && (search.max_uses ?? Number.POSITIVE_INFINITY),
    };
  },

  stream({ model, searches, thinking, signature, deltas, calls, usage, cutShort }) {
    const citations = citedIn(searches).map(({ url, title, cited }) => ({
      type: "citations_delta",
      citation: { type: "web_search_result_location", url, title, cited_text: cited, encrypted_index: "Eo" },
    }));
    const blocks = [
      thinking && [
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking },
        { type: "signature_delta", signature },
      ],
      ...searches.flatMap(({ query, results }, at) => [
        [
          { type: "server_tool_use", id: `srvtoolu_${at}`, name: "web_search", input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify({ query }) },
        ],
        [
          {
            type: "web_search_tool_result",
            tool_use_id: `srvtoolu_${at}`,
            content: results.map(({ url, title }) => ({
              type: "web_search_result",
              url,
              title,
              encrypted_content: "Eq",
            })),
          },
        ],
      ]),
      deltas.length > 0 && [
        { type: "text", text: "" },
        ...citations,
        ...deltas.map((text) => ({ type: "text_delta", text })),
      ],
      ...calls.map(({ id, name, json }) => [
        { type: "tool_use", id, name, input: {} },
        ...halves(json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ]),
    ].filter(Boolean);
    const inputUsage = {
      input_tokens: usage?.input ?? 0,
      cache_read_input_tokens: usage?.cacheRead,
      cache_creation_input_tokens: usage?.cacheWrite,
    };
    const stop_reason = cutShort ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    return [
      event("message_start", {
        message: {
          id: "msg_1",
          type: "message",
          role: "assistant",
          model,
          content: [],
          usage: { ...inputUsage, output_tokens: 1 },
        },
      }),
      ...blocks.flatMap(([content_block, ...changes], index) => [
        event("content_block_start", { index, content_block }),
        ...changes.map((delta) => event("content_block_delta", { index, delta }, delta.type === "text_delta")),
        event("content_block_stop", { index }),
      ]),
      event("message_delta", {
        delta: { stop_reason, stop_sequence: null },
        usage: { output_tokens: usage?.output ?? 0, server_tool_use: { web_search_requests: searches.length } },
      }),
      event("message_stop"),
    ];
  },
};
