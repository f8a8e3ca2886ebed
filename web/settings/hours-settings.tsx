import type { ReactNode } from "react";
import type { HoursReport } from "../../src/protocol/meter.ts";
import { api } from "../api/client.ts";
import { useProjects } from "../api/queries.ts";
import { writeAmount } from "../budgets/amounts.ts";
import { type AmountField, AmountsForm } from "../budgets/amounts-form.tsx";
import { useHoursReport } from "../budgets/queries.ts";
import { ResumeAll } from "../budgets/resume-all.tsx";
import { BarList } from "../ui/bar-list.tsx";
import { Callout } from "../ui/callout.tsx";
import { dayName, duration } from "../ui/format.ts";
import { Gauge } from "../ui/gauge.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

const allowance: AmountField = {
  name: "monthlyHours",
  label: "Container hours a month",
  unit: "hours",
  isRequired: true,
};

export function HoursSettings(): ReactNode {
  return (
    <Loaded query={useHoursReport()}>
      {(report) => (
        <>
          <Allowance report={report} />
          <Breakdown report={report} />
          <ResumeAll />
        </>
      )}
    </Loaded>
  );
}

function Allowance({ report }: { report: HoursReport }): ReactNode {
  const { monthlyHours, usedSeconds, isSpent, renewsOn } = report;
  return (
    <Section title="Container hours" about="Every sandbox counts for as long as it is up, chat's and the CEO's too.">
      <div className="flex flex-col gap-2 rounded-lg border bg-raised p-4">
        <p className="flex flex-wrap items-baseline gap-x-1.5 text-sm text-muted tabular-nums">
          <span className="text-xl font-semibold text-ink">{duration(usedSeconds)}</span> of {writeAmount(monthlyHours)}{" "}
          h<span className="ml-auto text-xs">This month · renews {dayName(renewsOn)}</span>
        </p>
        <Gauge used={usedSeconds} limit={monthlyHours * 3600} isSpent={isSpent} />
      </div>
      {isSpent && (
        <Callout tone="warn">The allowance is spent. No new sandbox starts and tasks pause, but talk goes on.</Callout>
      )}
      <AmountsForm
        fields={[allowance]}
        saved={{ monthlyHours }}
        onSave={(change) => api("PUT", "/hours", { monthlyHours, ...change })}
      />
    </Section>
  );
}

function Breakdown({ report: { projects, months } }: { report: HoursReport }): ReactNode {
  const known = useProjects().data;
  return (
    <>
      <Section title="This month, by project">
        <BarList
          label="Hours by project"
          none="No sandbox has run this month."
          bars={projects.map(({ project, seconds, sandboxes }) => ({
            name: known?.find(({ key }) => key === project)?.name ?? project ?? "A deleted project",
            aside: `${sandboxes.toLocaleString()} ${sandboxes === 1 ? "sandbox" : "sandboxes"}`,
            amount: seconds,
            shown: duration(seconds),
          }))}
        />
      </Section>
      {months.length > 0 && (
        <Section title="By month">
          <BarList
            label="Hours by month"
            bars={months.map(({ month, seconds }) => ({
              name: dayName(`${month}-01`, { month: "long", year: "numeric" }),
              amount: seconds,
              shown: duration(seconds),
            }))}
          />
        </Section>
      )}
    </>
  );
}
