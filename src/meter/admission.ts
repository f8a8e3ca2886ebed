import { costOf, type Rates, uncached } from "./pricing.ts";

/** One budget as it stands, in micro-dollars. `held` is reserved by calls in flight. */
export type Standing = { budget: "org" | "request" | "channel"; limit: number; spent: number; held: number };

export type Admission =
  | { verdict: "go"; outputTokens: number; micros: number }
  | { verdict: "wait" }
  | { verdict: "refuse"; standing: Standing };

/** With less room for output than this, a call is more likely cut off than useful. */
const usefulOutputTokens = 1000;

/** Decides whether a call's worst case fits every budget: as asked, after those in flight, with less output, or not at all. */
export function admit(
  call: { inputTokens: number; outputTokens: number },
  rates: Rates,
  standings: Standing[],
): Admission {
  const costWith = (outputTokens: number): number => costOf(uncached(call.inputTokens, outputTokens), rates);
  const left = ({ limit, spent }: Standing): number => Math.max(0, limit - spent);

  const least = costWith(Math.min(call.outputTokens, usefulOutputTokens));
  const exhausted = standings.find((standing) => least > left(standing));
  if (exhausted) return { verdict: "refuse", standing: exhausted };

  const room = Math.min(...standings.map(left));
  const affordable =
    costWith(call.outputTokens) <= room ? call.outputTokens : Math.floor(((room - costWith(0)) * 1e6) / rates.output);
  const micros = costWith(affordable);
  const crowded = micros > 0 && standings.some((standing) => micros > left(standing) - standing.held);
  return crowded ? { verdict: "wait" } : { verdict: "go", outputTokens: affordable, micros };
}
