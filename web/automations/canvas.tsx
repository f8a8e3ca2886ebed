import { Clock, Hand, ListChecks, type LucideIcon, Send, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import type { Definition, Triggers } from "../../src/protocol/automations.ts";
import { describeTriggers, localTime } from "../../src/protocol/schedules.ts";
import { useProject } from "../tasks/queries.ts";
import { nameOf } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";

export const iconOf = ({ cron, at, webhook, onTask }: Triggers): LucideIcon =>
  cron || at ? Clock : webhook ? Webhook : onTask ? ListChecks : Hand;

export function Badge({ icon: Icon }: { icon: LucideIcon }): ReactNode {
  return (
    <span aria-hidden className="grid size-7 shrink-0 place-items-center rounded-lg bg-accent/10 text-accent">
      <Icon size={15} />
    </span>
  );
}

function Node({ mark, heading, children }: { mark: ReactNode; heading: string; children: ReactNode }): ReactNode {
  return (
    <li className="group">
      <span aria-hidden className="ml-6.5 block h-5 w-px bg-edge group-first:hidden" />
      <div className="flex gap-3 rounded-xl border bg-raised p-3 text-sm">
        {mark}
        <div className="min-w-0 flex-1 wrap-anywhere">
          <p className="text-xs font-medium text-muted">{heading}</p>
          {children}
        </div>
      </div>
    </li>
  );
}

type Props = { definition: Omit<Definition, "steps"> & Partial<Pick<Definition, "steps">>; nextRunAt?: string };

/** An automation from top to bottom: what fires it, its steps, and where its result goes. */
export function Canvas({ definition, nextRunAt }: Props): ReactNode {
  const { project, steps, app, at, timeZone } = definition;
  const roster = useProject(project)?.agents ?? [];
  const agentOf = (handle?: string): string =>
    roster.find((agent) => !handle || agent.handle === handle)?.name ?? nameOf(handle ?? "ceo");
  return (
    <ol aria-label="Trigger and steps" className="mx-auto w-full max-w-lg">
      <Node mark={<Badge icon={iconOf(definition)} />} heading="Trigger">
        {describeTriggers(definition).map((line) => (
          <p key={line} className="tabular-nums">
            {line}
          </p>
        ))}
        {nextRunAt && !at && new Date(nextRunAt) > new Date() && (
          <p className="text-muted">Next: {localTime(nextRunAt, timeZone)}</p>
        )}
      </Node>
      {steps?.map(({ agent, prompt }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a step is known by its place
        <Node key={index} mark={<Monogram name={agentOf(agent)} />} heading={`Step ${index + 1} · ${agentOf(agent)}`}>
          <p className="whitespace-pre-wrap">{prompt}</p>
        </Node>
      ))}
      <Node mark={<Badge icon={Send} />} heading="Result">
        <p>
          Goes to the day's thread in {project}
          {app && `, and to ${nameOf(app)}`}, if there is anything to say
        </p>
      </Node>
    </ol>
  );
}

export const dotted = "bg-panel bg-[radial-gradient(var(--color-line)_1px,transparent_1px)] bg-size-[14px_14px]";
