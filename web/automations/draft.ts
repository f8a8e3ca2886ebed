import type { Automation, NewAutomation, OnTask, Step } from "../../src/protocol/automations.ts";
import { type Rhythm, toCron, toRhythm } from "../../src/protocol/schedules.ts";

/** The editor's fields. Those that are not on show keep what was typed. `at` is a local time. */
export type Draft = Omit<Rhythm, "every"> & {
  project: string;
  title: string;
  every: Rhythm["every"] | "once" | "cron" | "never";
  cron: string;
  at: string;
  timeZone: string;
  webhook: boolean;
  onTask?: OnTask;
  steps: (Step & { key: number })[];
  app: string;
};

export type Edit = { draft: Draft; change(fields: Partial<Draft>): void };

/** Swedish writes a time as the date field wants it. */
const toLocal = (at: string, timeZone: string): string =>
  new Date(at).toLocaleString("sv", { timeZone }).slice(0, 16).replace(" ", "T");

export function toDraft(from: Partial<Automation> & Pick<Draft, "project" | "timeZone">): Draft {
  const { id, project, title = "", cron = "", at, timeZone, webhook = false, onTask, app = "" } = from;
  return {
    ...{ project, title, cron, timeZone, webhook, onTask, app },
    every: cron ? "cron" : at ? "once" : id ? "never" : "weekday",
    time: "08:00",
    day: 1,
    ...toRhythm(cron),
    at: at ? toLocal(at, timeZone) : "",
    steps: (from.steps ?? [{ prompt: "" }]).map((step, key) => ({ ...step, key })),
  };
}

export function timingOf({ every, time, day, cron, at }: Draft): { cron?: string; at?: string } {
  if (every === "never") return {};
  if (every === "once") return { at };
  return { cron: every === "cron" ? cron : time || every === "hour" ? toCron({ every, time, day }) : "" };
}

/** A single time that was left alone goes back as it came, seconds and all. */
export function toInput(draft: Draft, saved?: Automation): NewAutomation {
  const { project, title, timeZone, webhook, onTask, steps, app } = draft;
  const timing = timingOf(draft);
  if (saved?.at && timing.at === toLocal(saved.at, timeZone)) timing.at = saved.at;
  return { project, title, timeZone, webhook, onTask, app, ...timing, steps: steps.map(({ key: _, ...step }) => step) };
}
