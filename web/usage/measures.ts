import type { Spend } from "../../src/protocol/meter.ts";
import { compact, fineDollars, tokensIn } from "../ui/format.ts";

/** What the charts are drawn in. */
export type Measure = { of(spend: Spend): number; estimated(spend: Spend): number; write(amount: number): string };

export const measures = {
  dollars: {
    of: ({ costMicros }) => costMicros,
    estimated: ({ estimatedMicros }) => estimatedMicros,
    write: fineDollars,
  },
  tokens: { of: ({ tokens }) => tokensIn(tokens), estimated: () => 0, write: compact },
} satisfies Record<string, Measure>;

export function describe(measure: Measure, spend: Spend): string {
  const estimated = measure.estimated(spend);
  return `${measure.write(measure.of(spend))}${estimated > 0 ? ` (${measure.write(estimated)} estimated)` : ""}`;
}
