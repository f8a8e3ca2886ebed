import type { Definition, FiredStep, Revision } from "../protocol/automations.ts";
import { describeTriggers, localTime } from "../protocol/schedules.ts";

const causes: Record<FiredStep["source"], string> = {
  schedule: "its time has come",
  webhook: "its webhook was called",
  task: "something happened to a task",
  person: "it was told to run now",
};

/** What an agent is told above a step's instruction. */
export function describeFiredStep({ title, source, step, steps, app }: FiredStep): string {
  const ending =
    step < steps
      ? "Your reply goes to the next step, and not to the person."
      : `Cadre delivers your reply to the person${app ? `, on ${app} too` : ""}, so write the result itself. If there is nothing that they would want to be told, call stay_quiet.`;
  return `The person's automation ${JSON.stringify(title)} is running, because ${causes[source]}. Nobody is watching, so decide small things yourself. ${ending} Their instruction${steps > 1 ? ` for step ${step} of ${steps}` : ""}:`;
}

/** When it fires, with the zone and the next local time. */
export function describeTiming(automation: Omit<Definition, "steps"> & Pick<Revision, "nextRunAt">): string {
  const { nextRunAt, timeZone, app } = automation;
  return [
    ...describeTriggers(automation),
    nextRunAt && `Next run: ${localTime(nextRunAt, timeZone)} (${timeZone})`,
    app && `Results also go to ${app}`,
  ]
    .flatMap((line) => (line ? `${line}.` : []))
    .join(" ");
}

export const describeSteps = (steps: Definition["steps"]): string =>
  steps.map(({ prompt, agent }, index) => `${index + 1}. ${agent ? `@${agent}: ` : ""}${prompt}`).join("\n");
