import { z } from "zod";
import { chooserOf } from "../agent/chosen-model.ts";
import { defineTool, everySeat, type Tool } from "../agent/tool.ts";
import { choiceOf } from "../chat/choice.ts";
import { searchWeb } from "../connections/web/search.ts";
import type { ServiceContext } from "../connections/web/search-service.ts";
import { connectModel } from "../models/active-model.ts";
import type { CallContext } from "../models/call-model.ts";
import type { Found } from "../models/own-search.ts";
import { webLimits } from "../protocol/web.ts";
import { oneLine } from "../store/text.ts";

const quoted = (text: string): string => text.trim().replace(/^(?=.)/gm, "> ");

/** Only a result's own address begins a line, since the rest may echo the query, and must not vouch for an address in it. */
function describe({ summary = "", hits }: Found): string {
  const listed = hits
    .filter(({ url }) => /^https?:\/\/\S{1,2000}$/.test(url))
    .slice(0, webLimits.search.results)
    .map(({ url, title = "", snippet = "" }, index) =>
      [`${index + 1}. ${oneLine(title, 200)}`, url, quoted(oneLine(snippet, 400))].join("\n").trim(),
    );
  return listed.length === 0 ? "Nothing was found. Try other words." : [quoted(summary), ...listed].join("\n\n").trim();
}

export const searchWebTool = (parts: ServiceContext & CallContext): Tool =>
  defineTool({
    name: "search_web",
    description: "Search the web.",
    input: z.object({ query: z.string().trim().min(1).max(webLimits.search.queryChars) }),
    seats: everySeat,
    effect: "reads",
    isOutside: true,
    activity: "Searching the web",
    describe: ({ query }) => ({ label: `Searching the web for “${query}”` }),
    async run({ store, agent, origin, conversation, scopes, signal }, { query }) {
      const turn = await store.read.turn.findUniqueOrThrow({ where: { id: origin.turnId }, select: { choice: true } });
      const model = await connectModel(parts, await chooserOf(store, { agent, choice: choiceOf(turn) }));
      const lane = conversation.kind === "run" || conversation.kind === "delegate" ? "run" : "chat";
      return describe(await searchWeb(parts, query, { model, scopes, lane, signal }));
    },
  });
