import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Step } from "../../src/protocol/automations.ts";
import { limits } from "../../src/protocol/limits.ts";
import { useRoster } from "../tasks/queries.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { SelectField, TextField } from "../ui/form.tsx";
import type { Edit } from "./draft.ts";

type AgentProps = { label: string; project: string; none: string; value?: string; onPick(handle?: string): void };

/** One that is no longer on the roster stays on show until another is picked. */
export function AgentField({ label, project, none, value, onPick }: AgentProps): ReactNode {
  // Someone who cannot see HQ gets none for it, and their steps there go to the CEO.
  const roster = useRoster(project);
  return (
    <SelectField label={label} value={value ?? ""} onChange={({ target }) => onPick(target.value || undefined)}>
      <option value="">{none}</option>
      {roster.map(({ handle, name }) => (
        <option key={handle} value={handle}>
          {name}
        </option>
      ))}
      {value && !roster.some(({ handle }) => handle === value) && <option value={value}>@{value}</option>}
    </SelectField>
  );
}

export function StepFields({ draft: { project, steps }, change }: Edit): ReactNode {
  const edit = (index: number, fields: Partial<Step>): void =>
    change({ steps: steps.map((step, at) => (at === index ? { ...step, ...fields } : step)) });
  const move = (from: number, to: number): void =>
    change({ steps: steps.toSpliced(from, 1).toSpliced(to, 0, ...steps.slice(from, from + 1)) });
  const add = (): void =>
    change({ steps: [...steps, { prompt: "", key: Math.max(...steps.map(({ key }) => key)) + 1 }] });
  return (
    <>
      {steps.map(({ key, prompt, agent }, index) => (
        <fieldset
          key={key}
          aria-label={`Step ${index + 1}`}
          className="flex min-w-0 flex-col gap-3 rounded-xl border p-3.5"
        >
          <TextField
            label={steps.length > 1 ? `Instruction ${index + 1}` : "Instruction"}
            required
            rows={3}
            maxLength={limits.automation.promptChars}
            placeholder={index === 0 ? "List the tasks that are blocked, and what each one needs from me." : undefined}
            value={prompt}
            onChange={({ target }) => edit(index, { prompt: target.value })}
          />
          <div className="flex items-end gap-0.5">
            <div className="mr-auto w-56 min-w-0">
              <AgentField
                label="Agent"
                project={project}
                none={project === "HQ" ? "The CEO" : "The project's lead"}
                value={agent}
                onPick={(handle) => edit(index, { agent: handle })}
              />
            </div>
            {steps.length > 1 && (
              <>
                <IconButton
                  icon={ArrowUp}
                  label="Move up"
                  disabled={index === 0}
                  onClick={() => move(index, index - 1)}
                />
                <IconButton
                  icon={ArrowDown}
                  label="Move down"
                  disabled={index === steps.length - 1}
                  onClick={() => move(index, index + 1)}
                />
                <IconButton
                  icon={X}
                  label="Remove the step"
                  onClick={() => change({ steps: steps.toSpliced(index, 1) })}
                />
              </>
            )}
          </div>
        </fieldset>
      ))}
      {steps.length < limits.automation.steps && (
        <Button icon={Plus} className="self-start" onClick={add}>
          Add a step
        </Button>
      )}
    </>
  );
}
