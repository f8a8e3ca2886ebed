import { Image, Type } from "lucide-react";
import type { ReactNode } from "react";
import type { ApprovedModel } from "../../src/protocol/picker.ts";

const inputKinds = { text: { Icon: Type, label: "Reads text" }, image: { Icon: Image, label: "Reads images" } };

const rate = (usd: number): string =>
  `$${Number.isInteger(usd) ? usd : usd < 0.1 ? Number(usd.toPrecision(2)) : usd.toFixed(2)}`;

export const priceNote = "Prices are for a million tokens in, and out.";

/** What a model reads and what it costs, at the end of its row. */
export function ModelFacts({ model: { inputs, price } }: { model: ApprovedModel }): ReactNode {
  return (
    <span className="ml-auto flex shrink-0 items-center gap-1 pl-2 text-xs text-muted">
      <span title={priceNote} className="mr-1.5 tabular-nums">
        {price.input + price.output === 0 ? "Free" : `${rate(price.input)} / ${rate(price.output)}`}
      </span>
      <span className="flex w-7.5 gap-1">
        {inputs.map((kind) => {
          const { Icon, label } = inputKinds[kind];
          return (
            <span key={kind} role="img" aria-label={label} title={label}>
              <Icon size={13} />
            </span>
          );
        })}
      </span>
    </span>
  );
}

/** In the order in which they were added. Two of one name are one group. */
export const byProvider = (models: ApprovedModel[]): [string, ApprovedModel[]][] =>
  [...new Set(models.map(({ provider }) => provider))].map((name) => [
    name,
    models.filter(({ provider }) => provider === name),
  ]);
