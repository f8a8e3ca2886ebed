import { costOf, type Fee, type Rates, uncached } from "./pricing.ts";

/** One limit as it stands, in micro-dollars or tokens. `held` is reserved by calls in flight. */
export type Standing = { unit: "usd" | "tokens"; limit: number; spent: number; held: number };

export type Admission<S> =
  { verdict: "go"; outputTokens: number; micros: number } | { verdict: "wait" } | { verdict: "refuse"; standing: S };

/** With less room for output than this, a call is more likely cut off than useful. */
const usefulOutputTokens = 1000;

/** Rates at which a call's "cost" is its count of tokens. */
const oneEach: Rates = { input: 1e6, cacheRead: 1e6, cacheWrite: 1e6, output: 1e6 };

/** Decides whether a call's worst case fits every budget: as asked, after those in flight, with less output, or not at all. */
export function admit<S extends Standing>(
  call: { inputTokens: number; outputTokens: number; fee?: Fee },
  rates: Rates,
  standings: S[],
): Admission<S> {
  const ratesOf = ({ unit }: Standing): Rates => (unit === "usd" ? rates : oneEach);
  const fees = call.fee ? call.fee.most * call.fee.micros : 0;
  const need = (standing: Standing, output: number): number =>
    costOf(uncached(call.inputTokens, output), ratesOf(standing)) + (standing.unit === "usd" ? fees : 0);
  const left = ({ limit, spent }: Standing): number => Math.max(0, limit - spent);

  const least = Math.min(call.outputTokens, usefulOutputTokens);
  const exhausted = standings.find((standing) => need(standing, least) > left(standing));
  if (exhausted) return { verdict: "refuse", standing: exhausted };

  const affordable = (standing: Standing): number =>
    need(standing, call.outputTokens) <= left(standing)
      ? call.outputTokens
      : Math.floor(((left(standing) - need(standing, 0)) * 1e6) / ratesOf(standing).output);
  const outputTokens = Math.min(call.outputTokens, ...standings.map(affordable));
  const isCrowded = (standing: Standing): boolean =>
    need(standing, outputTokens) > Math.max(0, left(standing) - standing.held);
  if (standings.some(isCrowded)) return { verdict: "wait" };
  return { verdict: "go", outputTokens, micros: costOf(uncached(call.inputTokens, outputTokens), rates) + fees };
}
