import type { ModelPrice } from "@pydantic/genai-prices";
import type { Price } from "../protocol/models.ts";
import type { Endpoint } from "./endpoint.ts";

export type Catalogue = (modelId: string) => { price?: Price; contextWindow?: number; usdPerMinute?: number };

/** Looks models up in the price list that ships with `@pydantic/genai-prices`. It is large, so only set-up loads it. */
export async function catalogueFor({ kind, preset, baseUrl }: Endpoint): Promise<Catalogue> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const known = kind === "openai-compatible" ? preset === "openrouter" && preset : kind;
  const provider = findProvider(known ? { providerId: known } : { providerApiUrl: baseUrl });
  return (modelId) => {
    const inHours = (hours: number): ReturnType<typeof calcPrice> | undefined =>
      provider &&
      calcPrice({ input_tokens: 1000, output_tokens: 1000 }, modelId, {
        providerId: provider.id,
        timestamp: new Date(Date.now() + hours * 3_600_000),
      });
    const found = inHours(0);
    if (!found) return {};
    // Some prices fall at certain hours. A ceiling must count on the dearest.
    const throughTheWeek = Array.isArray(found.model.prices)
      ? Array.from({ length: 7 * 24 }, (_, hours) => inHours(hours) ?? found)
      : [];
    const dearest = throughTheWeek.reduce((most, next) => (next.total_price > most.total_price ? next : most), found);
    const { audio_hours: usdPerHour } = dearest.model_price;
    return {
      price: toPrice(dearest.model_price),
      contextWindow: found.model.context_window,
      usdPerMinute: typeof usdPerHour === "number" ? Number((usdPerHour / 60).toPrecision(4)) : undefined,
    };
  };
}

function toPrice(listed: ModelPrice): Price | undefined {
  const rateAbove = (key: string, tokens: number): number | undefined => {
    const rate = listed[key];
    return typeof rate === "object" ? (rate.tiers.findLast(({ start }) => start <= tokens)?.price ?? rate.base) : rate;
  };
  const ratesAbove = (tokens: number): Price => ({
    input: rateAbove("input_mtok", tokens) ?? 0,
    output: rateAbove("output_mtok", tokens) ?? 0,
    cacheRead: rateAbove("cache_read_mtok", tokens),
    cacheWrite: rateAbove("cache_write_mtok", tokens),
  });
  // An entry without token rates is priced in some other unit, which is not the same as free.
  if (listed.input_mtok === undefined || listed.output_mtok === undefined) return undefined;

  const starts = Object.values(listed).flatMap((rate) =>
    typeof rate === "object" ? rate.tiers.map(({ start }) => start) : [],
  );
  const tiers = [...new Set(starts)].map((aboveTokens) => ({ aboveTokens, ...ratesAbove(aboveTokens) }));
  return { ...ratesAbove(-1), ...(tiers.length > 0 && { tiers }) };
}
