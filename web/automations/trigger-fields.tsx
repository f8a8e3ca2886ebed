import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ChangeEvent, ReactNode } from "react";
import type { OnTask } from "../../src/protocol/automations.ts";
import type { List } from "../../src/protocol/common.ts";
import { localTime, taskEvents, weekdays } from "../../src/protocol/schedules.ts";
import { api } from "../api/client.ts";
import { CheckField, Field, SelectField } from "../ui/form.tsx";
import { ZoneOptions } from "../ui/zone-options.tsx";
import { type Draft, type Edit, timingOf } from "./draft.ts";
import { AgentField } from "./step-fields.tsx";

const rhythms: Record<Draft["every"], string> = {
  hour: "Every hour",
  day: "Every day",
  weekday: "Every weekday",
  week: "Every week",
  month: "Every month",
  once: "Once",
  cron: "By a cron expression",
  never: "No schedule",
};

const daysOfMonth = Array.from({ length: 31 }, (_, index) => index + 1);

export function TriggerFields(edit: Edit): ReactNode {
  const {
    draft: { webhook, onTask },
    change,
  } = edit;
  return (
    <>
      <ScheduleFields {...edit} />
      <CheckField
        label="When a webhook is called"
        hint="Its address shows once it is saved"
        checked={webhook}
        onChange={() => change({ webhook: !webhook })}
      />
      <CheckField
        label="When something happens to a task"
        checked={Boolean(onTask)}
        onChange={() => change({ onTask: onTask ? undefined : { events: ["blocked"] } })}
      />
      {onTask && <TaskFields {...edit} onTask={onTask} />}
    </>
  );
}

function ScheduleFields({ draft, change }: Edit): ReactNode {
  const { every, day, timeZone } = draft;
  const bind = (name: "time" | "at" | "cron" | "timeZone") => ({
    required: true,
    value: draft[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) => change({ [name]: target.value }),
  });
  const pickRhythm = (next: Draft["every"]): void =>
    change({ every: next, day: 1, cron: timingOf(draft).cron ?? draft.cron });
  return (
    <>
      <div className="grid gap-3 sm:grid-cols-2">
        <SelectField
          label="Schedule"
          value={every}
          onChange={({ target }) => pickRhythm(target.value as Draft["every"])}
        >
          {Object.entries(rhythms).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </SelectField>
        {(every === "week" || every === "month") && (
          <SelectField
            label="On day"
            hint={day > 28 && "A month that has no such day is left out."}
            value={day}
            onChange={({ target }) => change({ day: Number(target.value) })}
          >
            {(every === "week" ? [1, 2, 3, 4, 5, 6, 0] : daysOfMonth).map((value) => (
              <option key={value} value={value}>
                {every === "week" ? weekdays[value] : value}
              </option>
            ))}
          </SelectField>
        )}
        {["day", "weekday", "week", "month"].includes(every) && <Field label="At" type="time" {...bind("time")} />}
        {every === "once" && <Field label="At" type="datetime-local" {...bind("at")} />}
        {every === "cron" && (
          <Field
            label="Cron expression"
            hint="Minute, hour, day, month, weekday"
            placeholder="0 8 * * 1-5"
            autoComplete="off"
            spellCheck={false}
            className="control font-mono"
            {...bind("cron")}
          />
        )}
        {every !== "never" && (
          <SelectField label="Time zone" {...bind("timeZone")}>
            <ZoneOptions current={timeZone} />
          </SelectField>
        )}
      </div>
      {every !== "never" && <NextTimes draft={draft} />}
    </>
  );
}

function NextTimes({ draft }: { draft: Draft }): ReactNode {
  const { timeZone } = draft;
  const path = `/automations/times?${new URLSearchParams({ ...timingOf(draft), timeZone })}`;
  const { data = [], error } = useQuery({
    queryKey: [path],
    queryFn: async () => (await api<List<string>>("GET", path)).items.map((time) => localTime(time, timeZone)),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <output aria-label="Next runs" className={`min-h-5 text-sm ${error ? "text-bad" : "text-muted"}`}>
      {error ? error.message.replace(/^\w+: /, "") : data.length > 0 && `Next: ${data.join(" · ")}`}
    </output>
  );
}

function TaskFields({ draft: { project }, change, onTask }: Edit & { onTask: OnTask }): ReactNode {
  const { events, label = "", assignee } = onTask;
  const edit = (fields: Partial<OnTask>): void => change({ onTask: { ...onTask, ...fields } });
  const toggle = (event: OnTask["events"][number]): void =>
    edit({ events: events.includes(event) ? events.filter((other) => other !== event) : [...events, event] });
  return (
    <fieldset aria-label="Which tasks" className="ml-6.5 grid min-w-0 gap-3 sm:grid-cols-2">
      {(Object.keys(taskEvents) as OnTask["events"]).map((event) => (
        <CheckField
          key={event}
          label={`It ${taskEvents[event]}`}
          required={events.length === 0}
          checked={events.includes(event)}
          onChange={() => toggle(event)}
        />
      ))}
      <Field
        label="Only with the label"
        maxLength={40}
        value={label}
        onChange={({ target }) => edit({ label: target.value || undefined })}
      />
      {(project !== "HQ" || assignee) && (
        <AgentField
          label="Only if assigned to"
          project={project}
          none="Anyone"
          value={assignee}
          onPick={(handle) => edit({ assignee: handle })}
        />
      )}
    </fieldset>
  );
}
