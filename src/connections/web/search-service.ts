import { z } from "zod";
import { requireAdmin } from "../../access/rights.ts";
import type { Meter } from "../../meter/meter.ts";
import { type Fee, uncached } from "../../meter/pricing.ts";
import type { SearchCall } from "../../models/own-search.ts";
import type { ProviderContext } from "../../models/providers.ts";
import type { Actor } from "../../protocol/access.ts";
import { defaultEgress, spellHost, targetOf } from "../../protocol/egress.ts";
import { CadreError } from "../../protocol/errors.ts";
import {
  type SearchChoice,
  type SearchHit,
  type SearchKind,
  type SearchService,
  webLimits,
} from "../../protocol/web.ts";
import type { EgressContext } from "../../sandbox/egress-policy.ts";
import { definePreference } from "../../store/preferences.ts";
import { requestWeb, webAddress } from "./request.ts";

export type ServiceContext = ProviderContext & EgressContext;

type Dialect = {
  label: string;
  url?: string;
  /** The listed price of a search. */
  fee?: Fee;
  path(query: string): string;
  hits: z.ZodType<SearchHit[]>;
  /** What a status means, coming from this service. */
  advice: Record<number, string>;
};

const found = { url: z.string(), title: z.string().nullish() };
const hit = (url: string, title?: string | null, snippet?: string | null): SearchHit => ({
  url,
  title: title ?? undefined,
  snippet: snippet ?? undefined,
});
const badKey = "It did not accept the key. Copy it again, and enter it in Settings → Web.";

const dialects: Record<SearchKind, Dialect> = {
  searxng: {
    label: "SearXNG",
    path: (q) => `search?${new URLSearchParams({ q, format: "json" })}`,
    hits: z
      .object({ results: z.array(z.object({ ...found, content: z.string().nullish() })) })
      .transform(({ results }) => results.map(({ url, title, content }) => hit(url, title, content))),
    advice: {
      403: "Add json to search.formats in its settings.yml.",
      429: "Its limiter turns programs away. Set server.limiter to false in its settings.yml.",
    },
  },
  brave: {
    label: "Brave Search",
    url: "https://api.search.brave.com/res/v1",
    fee: { micros: 5000, most: 1 },
    path: (q) =>
      `web/search?${new URLSearchParams({ q, count: String(webLimits.search.results), text_decorations: "false" })}`,
    hits: z
      .object({
        type: z.literal("search"),
        web: z.object({ results: z.array(z.object({ ...found, description: z.string().nullish() })) }).optional(),
      })
      .transform(({ web }) => web?.results.map(({ url, title, description }) => hit(url, title, description)) ?? []),
    advice: {
      401: badKey,
      403: badKey,
      422: `${badKey} Or the query is too long.`,
      429: "The plan's limit is reached. Try again later.",
    },
  },
};

export const searchService = definePreference<SearchService | null>("search", "provider", null);
const keyName = "search:key";

/** A service that charges is metered as a model is. A search that fails is free, but one that is stopped may not be. */
export async function askService(
  ctx: ServiceContext & { meter: Meter },
  service: SearchService,
  query: string,
  { scopes, lane, signal }: SearchCall,
): Promise<SearchHit[]> {
  const { label: model, fee } = dialects[service.kind];
  const apiKey = await ctx.vault.get(ctx.store.read, keyName);
  const planned = { model, price: { input: 0, output: 0 }, inputTokens: 0, outputTokens: 0, fee, scopes, lane };
  const hold = fee && (await ctx.meter.reserve(planned, signal, () => {}));
  let hits: SearchHit[] | undefined;
  try {
    hits = await ask(ctx, service, apiKey, query, signal);
    return hits;
  } finally {
    await hold?.settle(hits || signal.aborted ? { tokens: uncached(0, 0), estimated: !hits, searches: 1 } : null);
  }
}

/** It is kept only once it has answered a search. */
export async function chooseSearchService(
  ctx: ServiceContext,
  actor: Actor,
  choice: SearchChoice,
): Promise<SearchService> {
  requireAdmin(actor, "choose the search service");
  const { store, vault } = ctx;
  const { kind, forEveryModel } = choice;
  const given = choice.url || dialects[kind].url;
  if (!given) throw new CadreError("invalid", "Give the address of your SearXNG, such as http://localhost:8888.");
  const { origin, pathname } = webAddress(given);
  // People paste the address of a page of results.
  const service = { kind, url: origin + pathname.replace(/\/(search\/?)?$/, ""), forEveryModel };

  const isSame = (await searchService.get(store))?.url === service.url;
  const apiKey =
    kind === "brave" ? (choice.apiKey ?? (isSame ? await vault.get(store.read, keyName) : undefined)) : undefined;
  if (kind === "brave" && !apiKey) throw new CadreError("invalid", "Give the key of your Brave Search account.");
  await ask(ctx, service, apiKey, "test");
  await store.write(async (tx) => {
    await (apiKey ? vault.put(tx, keyName, apiKey) : vault.remove(tx, keyName));
    await searchService.set(tx, service);
  });
  return service;
}

export async function clearSearchService({ store, vault }: ServiceContext, actor: Actor): Promise<void> {
  requireAdmin(actor, "remove the search service");
  await store.write(async (tx) => {
    await vault.remove(tx, keyName);
    await searchService.set(tx, null);
  });
}

/** An admin gave its address, so it may be a private one. A redirect would carry the key on, and is not followed. */
async function ask(
  { walls }: ServiceContext,
  service: SearchService,
  apiKey: string | undefined,
  query: string,
  signal?: AbortSignal,
): Promise<SearchHit[]> {
  const { label, path, hits, advice } = dialects[service.kind];
  const url = new URL(`${service.url}/${path(query)}`);
  const target = targetOf(url);
  const policy = { ...defaultEgress, privateHosts: target ? [spellHost(target)] : [] };
  const headers = { accept: "application/json", ...(apiKey && { "x-subscription-token": apiKey }) };
  const { status, body } = await requestWeb(
    { dialler: walls.dialler, policy },
    { url, headers, timeoutMs: webLimits.page.timeoutMs, maxBytes: 2 ** 21, signal },
  );
  const checkIt = "Check its address in Settings → Web.";
  if (status !== 200)
    throw new CadreError("provider_failed", `${label} answered with status ${status}. ${advice[status] ?? checkIt}`);
  try {
    return hits.parse(JSON.parse(String(body)));
  } catch {
    throw new CadreError("provider_failed", `${url.host} answered, but not as ${label} does. ${checkIt}`);
  }
}
