import type { ReactNode } from "react";
import type { Share, UsageReport } from "../../src/protocol/meter.ts";
import { queryOf } from "../tasks/queries.ts";
import { BarList } from "../ui/bar-list.tsx";
import { DayChart } from "./day-chart.tsx";
import { type Measure, measures } from "./measures.ts";
import { restOfMonth, type View } from "./ranges.ts";
import { TokenTotals } from "./totals.tsx";

type Props = { report: UsageReport; view: View; measure: Measure };

export function Charts({ report, view, measure }: Props): ReactNode {
  const { days, month, projects, agents, models, tasks } = report;
  const ahead = view.from || view.to ? [] : restOfMonth(report.to);
  const toCome = measure === measures.dollars ? month.forecastMicros - month.spentMicros : 0;
  return (
    <>
      <section aria-label="By day" className="flex flex-col gap-2">
        <DayChart days={days} measure={measure} ahead={ahead} pace={Math.round(toCome / (ahead.length || 1))} />
      </section>
      <TokenTotals report={report} />
      <div className="grid grid-cols-1 gap-x-10 gap-y-7 lg:grid-cols-2">
        <Shares
          title="By project"
          shares={projects}
          measure={measure}
          hrefOf={(project) => `/usage?${queryOf({ ...view, project })}`}
        />
        <Shares title="By model" shares={models} measure={measure} />
        <Shares title="By agent" shares={agents} measure={measure} />
        <Shares title="By task" shares={tasks} measure={measure} hrefOf={(key) => `/tasks/${key}`} />
      </div>
    </>
  );
}

type SharesProps = { title: string; shares: Share[]; measure: Measure; hrefOf?(key: string): string };

function Shares({ title, shares, measure, hrefOf }: SharesProps): ReactNode {
  const bars = shares.map((share) => {
    const { key, label } = share;
    const [amount, estimated] = [measure.of(share), measure.estimated(share)];
    return {
      name: label,
      // An agent's name says who it is, so of `KEY/handle` only the project is needed.
      aside: key === label ? undefined : key?.split("/")[0],
      href: key ? hrefOf?.(key) : undefined,
      amount,
      estimated,
      shown: (
        <>
          {estimated > 0 && <span className="mr-1 text-xs text-muted">{measure.write(estimated)} estimated · </span>}
          {measure.write(amount)}
        </>
      ),
    };
  });
  return (
    <section className="flex flex-col gap-3">
      <h2 className="font-semibold">{title}</h2>
      <BarList label={title} bars={bars.sort((a, b) => b.amount - a.amount)} />
    </section>
  );
}
