import type { ReactNode } from "react";
import type { Budget, Hours, Usage } from "../../src/protocol/meter.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useBudget, useUsage } from "../api/queries.ts";
import { Actions, Field, Form } from "../ui/form.tsx";
import { dollars, duration } from "../ui/format.ts";
import { Gauge } from "../ui/gauge.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

type Limits = Budget & Hours;

export function BudgetSettings(): ReactNode {
  const [usage, budget, hours] = [useUsage(), useBudget(), useApi<Hours>("/hours", ["budget"])];
  const data = usage.data &&
    budget.data &&
    hours.data && { usage: usage.data, limits: { ...budget.data, ...hours.data } };
  const refetch = (): unknown => [usage, budget, hours].map((query) => query.refetch());
  return (
    <Loaded query={{ data, error: usage.error ?? budget.error ?? hours.error, refetch }}>
      {({ usage, limits }) => (
        <>
          <ThisMonth usage={usage} limits={limits} />
          <LimitsForm limits={limits} />
        </>
      )}
    </Loaded>
  );
}

function Meter({
  title,
  shown,
  of,
  used,
  limit,
}: {
  title: string;
  shown: string;
  of: string;
  used: number;
  limit: number;
}): ReactNode {
  return (
    <div className="rounded-lg border bg-raised p-4">
      <p className="text-sm text-muted">{title}</p>
      <p className="mb-3 tabular-nums">
        <span className="text-xl font-semibold">{shown}</span> <span className="text-sm text-muted">of {of}</span>
      </p>
      <Gauge used={used} limit={limit} />
    </div>
  );
}

function ThisMonth({ usage, limits }: { usage: Usage; limits: Limits }): ReactNode {
  const { costMicros, estimatedMicros, containerSeconds, tokens } = usage;
  const buckets = {
    Input: tokens.input,
    "Read from cache": tokens.cacheRead,
    "Written to cache": tokens.cacheWrite,
    Output: tokens.output,
  };
  return (
    <Section
      title="This month"
      about={
        estimatedMicros > 0
          ? `${dollars(estimatedMicros)} is estimated, for calls that ended without reporting their usage.`
          : undefined
      }
    >
      <div className="grid gap-3 sm:grid-cols-2">
        <Meter
          title="Models"
          shown={dollars(costMicros)}
          of={dollars(limits.monthlyUsd * 1e6)}
          used={costMicros}
          limit={limits.monthlyUsd * 1e6}
        />
        <Meter
          title="Container time"
          shown={duration(containerSeconds)}
          of={`${limits.monthlyHours} h`}
          used={containerSeconds}
          limit={limits.monthlyHours * 3600}
        />
      </div>
      <dl className="grid grid-cols-2 gap-3 text-sm sm:grid-cols-4">
        {Object.entries(buckets).map(([name, amount]) => (
          <div key={name}>
            <dt className="text-muted">{name}</dt>
            <dd className="font-medium tabular-nums">{amount.toLocaleString()} tokens</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

function LimitsForm({ limits }: { limits: Limits }): ReactNode {
  const save = useAction(async (fields: Record<string, string>) => {
    await api("PUT", "/budgets/org", {
      monthlyUsd: Number(fields.monthlyUsd),
      perRequestUsd: Number(fields.perRequestUsd),
    });
    await api("PUT", "/hours", { monthlyHours: Number(fields.monthlyHours) });
  }, "budget");
  const amount = (name: keyof Limits): object => ({
    name,
    type: "number",
    min: 0,
    step: "any",
    required: true,
    defaultValue: limits[name],
  });
  return (
    <Section
      title="Limits"
      about="Ceilings, not alarms: a call that might pass one is not made. Months turn at midnight UTC."
    >
      <Form onSubmit={save.mutate} error={save.error} actions={<Actions action={save} />}>
        <div className="grid gap-3 sm:grid-cols-3">
          <Field label="Dollars a month" {...amount("monthlyUsd")} />
          <Field
            label="Dollars a request"
            hint="One message, and all the work it causes"
            {...amount("perRequestUsd")}
          />
          <Field label="Container hours a month" {...amount("monthlyHours")} />
        </div>
      </Form>
    </Section>
  );
}
