import { ArrowUp, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { threadLimits } from "../../src/protocol/modes.ts";
import type { Plan } from "../../src/protocol/threads.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Dismiss } from "../ui/dismiss.tsx";
import { Field, TextField } from "../ui/form.tsx";

/** Without the lines that were left blank. It throws what the person must mend. */
export function tidied({ title, summary, steps, assumptions }: Plan): Plan {
  const kept = steps
    .map((step) => ({ title: step.title.trim(), detail: step.detail?.trim() || undefined }))
    .filter((step) => step.title || step.detail);
  if (!title.trim()) throw new Error("Give the plan a title.");
  if (kept.length === 0) throw new Error("A plan needs at least one step.");
  if (kept.some((step) => !step.title)) throw new Error("Give each step a name.");
  return {
    title: title.trim(),
    summary,
    steps: kept,
    assumptions: assumptions.map((line) => line.trim()).filter(Boolean),
  };
}

const growing = "control field-sizing-content resize-none";

export function PlanEditor({ plan, onChange }: { plan: Plan; onChange(plan: Plan): void }): ReactNode {
  const { steps } = plan;
  const change = (fields: Partial<Plan>): void => onChange({ ...plan, ...fields });
  return (
    <div className="flex flex-col gap-3 text-sm">
      <Field
        label="Title"
        maxLength={200}
        value={plan.title}
        onChange={({ target }) => change({ title: target.value })}
      />
      <TextField
        label="Summary"
        className={growing}
        value={plan.summary}
        onChange={({ target }) => change({ summary: target.value })}
      />
      <fieldset className="flex min-w-0 flex-col gap-2">
        <legend className="mb-1.5 font-medium">Steps</legend>
        {steps.map((step, index) => {
          const name = `Step ${index + 1}`;
          const set = (fields: Partial<typeof step>): void =>
            change({ steps: steps.with(index, { ...step, ...fields }) });
          return (
            <div key={String(index)} className="flex items-start gap-0.5">
              <div className="flex min-w-0 flex-1 flex-col rounded-lg border border-edge has-focus:border-accent">
                <input
                  aria-label={name}
                  placeholder={name}
                  maxLength={200}
                  value={step.title}
                  onChange={({ target }) => set({ title: target.value })}
                  className="px-3 pt-1.5 font-medium outline-none placeholder:text-muted"
                />
                <textarea
                  aria-label={`Detail of step ${index + 1}`}
                  placeholder="Detail"
                  rows={1}
                  maxLength={2000}
                  value={step.detail ?? ""}
                  onChange={({ target }) => set({ detail: target.value })}
                  className="field-sizing-content resize-none px-3 pb-1.5 text-muted outline-none placeholder:text-muted"
                />
              </div>
              <IconButton
                icon={ArrowUp}
                label={`Move step ${index + 1} up`}
                disabled={index === 0}
                className="h-7! w-7! [&>svg]:size-3.5"
                onClick={() => change({ steps: steps.toSpliced(index, 1).toSpliced(index - 1, 0, step) })}
              />
              <Dismiss
                label={`Remove step ${index + 1}`}
                onClick={() => change({ steps: steps.toSpliced(index, 1) })}
              />
            </div>
          );
        })}
        <Button
          look="quiet"
          icon={Plus}
          className="self-start"
          disabled={steps.length >= threadLimits.planSteps}
          onClick={() => change({ steps: [...steps, { title: "" }] })}
        >
          Add a step
        </Button>
      </fieldset>
      <TextField
        label="Assumptions"
        hint="One to a line."
        className={growing}
        value={plan.assumptions.join("\n")}
        onChange={({ target }) => change({ assumptions: target.value.split("\n") })}
      />
    </div>
  );
}
