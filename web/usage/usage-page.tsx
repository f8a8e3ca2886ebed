import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import type { UsageReport } from "../../src/protocol/meter.ts";
import { ApiError, api } from "../api/client.ts";
import { useProjects } from "../api/queries.ts";
import { useOrg } from "../budgets/queries.ts";
import { queryOf } from "../tasks/queries.ts";
import { Callout } from "../ui/callout.tsx";
import { tokensIn } from "../ui/format.ts";
import { DownloadButton } from "../ui/link-button.tsx";
import { SmallSelect } from "../ui/small-select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { Charts } from "./charts.tsx";
import { measures } from "./measures.ts";
import { RangePicker } from "./range-picker.tsx";
import { todayIn, useView } from "./ranges.ts";
import { Totals } from "./totals.tsx";

const measureChoices = [
  { value: "dollars", name: "In dollars" },
  { value: "tokens", name: "In tokens" },
];

export function UsagePage(): ReactNode {
  useTitle("Usage");
  const [view, change] = useView();
  const timeZone = useOrg().data?.timeZone;
  const projects = useProjects().data ?? [];
  const range = queryOf({ from: view.from, to: view.to, project: view.project });
  const query = useQuery({
    queryKey: ["usage-report", range],
    meta: { resources: ["usage", "budget", "project"] },
    queryFn: () => api<UsageReport>("GET", `/usage/report?${range}`),
    placeholderData: keepPreviousData,
  });
  const total = query.data?.total;
  // On a free model there is nothing to draw in dollars.
  const isFree = total?.costMicros === 0 && tokensIn(total.tokens) > 0;
  const unit = view.in === "tokens" || (!view.in && isFree) ? "tokens" : "dollars";
  const refusal = query.error instanceof ApiError && [400, 404].includes(query.error.status) && query.error.message;

  return (
    <div className="h-full overflow-y-auto">
      <div className="mx-auto flex max-w-5xl flex-col gap-6 px-5 py-6">
        <header className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-3">
          <h1 className="text-xl font-semibold tracking-tight">Usage</h1>
          {total && <DownloadButton href={`/api/usage/export?${range}`}>Export CSV</DownloadButton>}
          <div className="col-span-full flex flex-wrap items-center gap-2">
            {timeZone && <RangePicker today={todayIn(timeZone)} view={view} onChange={change} />}
            <SmallSelect
              label="Project"
              blank="All projects"
              value={view.project}
              choices={projects.map(({ key, name }) => ({ value: key, name }))}
              onChange={(project) => change({ project })}
            />
            <SmallSelect label="Charts" value={unit} choices={measureChoices} onChange={(to) => change({ in: to })} />
          </div>
        </header>
        {refusal ? (
          <Callout tone="bad">{refusal.replace(/^from: /, "")}</Callout>
        ) : (
          <Loaded query={query}>
            {(report) => (
              <div aria-busy={query.isPlaceholderData} className="flex flex-col gap-6">
                <Totals report={report} project={view.project} />
                {report.projects.length > 0 ? (
                  <Charts report={report} view={view} measure={measures[unit]} />
                ) : (
                  <Empty icon={ChartColumn} title="Nothing was spent in these days">
                    Every model call shows here as soon as it ends.
                  </Empty>
                )}
                <p className="text-xs text-muted">
                  Days turn at midnight, {report.timeZone} time. A call that ends without reporting its usage is charged
                  an estimate that errs high.
                </p>
              </div>
            )}
          </Loaded>
        )}
      </div>
    </div>
  );
}
