import type { Tokens } from "../protocol/meter.ts";
import type { Price } from "../protocol/models.ts";

/** Whole micro-dollars per million tokens. */
export type Rates = Tokens;

const million = 1_000_000;

export const toMicros = (dollars: number): number => Math.round(dollars * million);

export function formatDollars(micros: number): string {
  const maximumFractionDigits = micros < million / 10 ? 6 : 2;
  return `$${(micros / million).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits })}`;
}

/** The rates for a call with this much input in all. Cached tokens without a price of their own cost as much as others. */
export function ratesFor(price: Price, inputTokens: number): Rates {
  const passed = (price.tiers ?? []).filter(({ aboveTokens }) => inputTokens > aboveTokens);
  const {
    input,
    output,
    cacheRead = input,
    cacheWrite = input,
  } = passed.sort((a, b) => b.aboveTokens - a.aboveTokens)[0] ?? price;
  return {
    input: toMicros(input),
    output: toMicros(output),
    cacheRead: toMicros(cacheRead),
    cacheWrite: toMicros(cacheWrite),
  };
}

/** Rates at which any input of this size, cached or not, costs its most. */
export function worstRatesFor(price: Price, inputTokens: number): Rates {
  const rates = ratesFor(price, inputTokens);
  return { ...rates, input: Math.max(rates.input, rates.cacheRead, rates.cacheWrite) };
}

/** Micro-dollars, rounded up once. */
export function costOf(tokens: Tokens, rates: Rates): number {
  const buckets = ["input", "cacheRead", "cacheWrite", "output"] as const;
  const total = buckets.reduce((sum, bucket) => sum + BigInt(tokens[bucket]) * BigInt(rates[bucket]), 0n);
  return Number((total + BigInt(million - 1)) / BigInt(million));
}

export const uncached = (input: number, output: number): Tokens => ({ input, cacheRead: 0, cacheWrite: 0, output });

/** What a provider asks for each search that it makes in a call, and how many the call may make. */
export type Fee = { micros: number; most: number };
