import { chatCompletions, textOf } from "./chat-completions.ts";
import { checkOpenAiEffort } from "./efforts.ts";
import { citedIn, halves, joinNeighbours, message, need, type Wire, type WireEvent } from "./wire.ts";

const event = (type, fields): WireEvent => ({
  name: type,
  data: { type, ...fields },
  isText: type === "response.output_text.delta",
});

/** OpenAI's Responses API. */
export const responses: Wire = {
  ...chatCompletions,
  overflow: () => "Your input exceeds the context window of this model. Please adjust your input and try again.",
  errorEvent: event("error", {
    sequence_number: 9,
    error: { type: "server_error", code: "server_error", message: "The server had an error." },
  }),

  parse(body) {
    checkOpenAiEffort(body.model, body.reasoning?.effort);
    need(body.max_output_tokens >= 16, "Invalid 'max_output_tokens': integer below minimum value.");
    const isSystem = ({ role }) => role === "system" || role === "developer";
    const messages = body.input
      .filter((item) => !isSystem(item))
      .map((item, index, all) => {
        need(
          item.type !== "item_reference",
          `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`,
        );
        if (item.type === "function_call")
          return message("assistant", {
            calls: [{ id: item.call_id, name: item.name, input: JSON.parse(item.arguments) }],
          });
        if (item.type === "function_call_output")
          return message("user", { results: [{ id: item.call_id, text: item.output }] });
        if (item.type !== "reasoning") return message(item.role, { text: textOf(item.content) });
        need(
          all[index + 1] && all[index + 1].role !== "user",
          "Item of type 'reasoning' was provided without its required following item.",
        );
        return message("assistant", { signatures: [item.encrypted_content] });
      });
    const system = body.input
      .filter(isSystem)
      .map(({ content }) => textOf(content))
      .join("\n");
    return {
      model: body.model,
      system,
      messages: joinNeighbours(messages),
      tools: (body.tools ?? []).map(({ name, type }) => name ?? type),
      mostSearches: body.tools?.some(({ type }) => type === "web_search")
        ? (body.max_tool_calls ?? Number.POSITIVE_INFINITY)
        : undefined,
      maxOutputTokens: body.max_output_tokens,
    };
  },

  stream({ model, searches, thinking, signature, deltas, calls, usage, cutShort }) {
    const items = [
      thinking && {
        added: { type: "reasoning", id: `rs_${signature}` },
        done: { encrypted_content: signature },
        changes: [
          ["response.reasoning_summary_part.added", { summary_index: 0 }],
          ["response.reasoning_summary_text.delta", { summary_index: 0, delta: thinking }],
          ["response.reasoning_summary_part.done", { summary_index: 0 }],
        ],
      },
      ...searches.map(({ query, results }, at) => ({
        added: { type: "web_search_call", id: `ws_${at}`, status: "in_progress" },
        done: {
          status: "completed",
          action: { type: "search", query, sources: results.map(({ url }) => ({ type: "url", url })) },
        },
        changes: [],
      })),
      deltas.length > 0 && {
        added: { type: "message", id: `msg_${signature}`, role: "assistant" },
        changes: [
          ...deltas.map((delta) => ["response.output_text.delta", { content_index: 0, delta }]),
          ...citedIn(searches).map(({ url, title }) => [
            "response.output_text.annotation.added",
            { annotation: { type: "url_citation", url, title, start_index: 0, end_index: 1 } },
          ]),
        ],
      },
      ...calls.map(({ id, name, json }) => ({
        added: { type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: "" },
        done: { arguments: json, status: "completed" },
        changes: halves(json).map((delta) => ["response.function_call_arguments.delta", { delta }]),
      })),
    ].filter(Boolean);
    const counts = {
      input_tokens: usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0,
      input_tokens_details: { cached_tokens: usage?.cacheRead, cache_write_tokens: usage?.cacheWrite },
      output_tokens: usage?.output ?? 0,
    };
    return [
      event("response.created", { response: { id: "resp_1", created_at: 1, model } }),
      ...items.flatMap(({ added, done, changes }, output_index) => [
        event("response.output_item.added", { output_index, item: added }),
        ...changes.map(([type, fields]) => event(type, { item_id: added.id, output_index, ...fields })),
        event("response.output_item.done", { output_index, item: { ...added, ...done } }),
      ]),
      cutShort
        ? event("response.incomplete", {
            response: { usage: counts, incomplete_details: { reason: "max_output_tokens" } },
          })
        : event("response.completed", { response: { usage: counts } }),
    ];
  },
};
