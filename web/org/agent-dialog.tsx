import { type ReactNode, useState } from "react";
import { type AgentChange, type AgentProfile, agentTexts } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { AgentServices } from "../services/switches.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form, SelectField, TextField } from "../ui/form.tsx";
import { agentFields } from "./agent-fields.ts";
import { Clash } from "./clash.tsx";
import { modelName, modelProblem, useModels } from "./models.ts";
import { useRights } from "./queries.ts";

type Props = { projectKey: string; agent: AgentProfile; leads: boolean; onRemove(): void; onClose(): void };
type Text = (typeof agentTexts)[number];

/** Only what was edited is sent, each text with the words that it replaces. The rest follows the hub. */
export function AgentDialog({ projectKey, agent, leads, onRemove, onClose }: Props): ReactNode {
  const { mayChange } = useRights();
  const [{ was, ...edits }, setChange] = useState<AgentChange>({});
  const save = useAction(
    () => api("PATCH", `/projects/${projectKey}/agents/${agent.handle}`, { ...edits, was }),
    "project",
  );
  function edit(change: AgentChange): void {
    save.reset();
    setChange({ ...edits, ...change, was: { ...was, ...change.was } });
  }
  const text = (field: Text): { label: string } & Record<string, unknown> => ({
    ...agentFields[field],
    readOnly: !mayChange,
    value: edits[field] ?? agent[field],
    onChange: ({ target }: { target: { value: string } }) =>
      edit({ [field]: target.value, was: { [field]: was?.[field] ?? agent[field] } }),
  });
  const clashes = save.isPending
    ? []
    : agentTexts.filter((field) => edits[field] !== undefined && was?.[field] !== agent[field]);

  return (
    <Dialog title={`@${agent.handle}`} onClose={onClose}>
      <Form
        onSubmit={() => save.mutate(undefined, { onSuccess: onClose })}
        error={save.error}
        actions={
          mayChange ? (
            <>
              <Actions action={save} onCancel={onClose} />
              {!leads && (
                <Button look="quiet" className="ml-auto" onClick={onRemove}>
                  Remove…
                </Button>
              )}
            </>
          ) : (
            <Button onClick={onClose}>Close</Button>
          )
        }
      >
        <Field {...text("name")} />
        <Field {...text("summary")} />
        <TextField {...text("instructions")} />
        {clashes.map((field) => (
          <Clash
            key={field}
            sentence={`Someone changed the ${agentFields[field].label.toLowerCase()} while you were editing:`}
            theirs={agent[field]}
            onKeepMine={() => edit({ was: { [field]: agent[field] } })}
            onUseTheirs={() => edit({ [field]: undefined, was: { [field]: undefined } })}
          />
        ))}
        <ModelField
          value={edits.model === undefined ? agent.model : edits.model}
          disabled={!mayChange}
          onChange={(model) => edit({ model })}
        />
        {!leads && (
          <CheckField
            label="Enabled"
            hint="Answers, and takes new tasks"
            disabled={!mayChange}
            checked={edits.enabled ?? agent.enabled}
            onChange={({ target }) => edit({ enabled: target.checked })}
          />
        )}
        <AgentServices project={projectKey} agent={agent.handle} />
      </Form>
    </Dialog>
  );
}

type ModelProps = { value: string | null; disabled: boolean; onChange(value: string | null): void };

function ModelField({ value, disabled, onChange }: ModelProps): ReactNode {
  const models = useModels() ?? [];
  const fallback = models.find(({ isDefault }) => isDefault);
  const problem = modelProblem(models, value);
  return (
    <SelectField
      label="Model"
      hint={problem && <span className="text-warn">{problem}</span>}
      value={value ?? ""}
      disabled={disabled}
      onChange={({ target }) => onChange(target.value || null)}
    >
      <option value="">Default{fallback && ` (${fallback.id})`}</option>
      {value && !models.some((model) => model.value === value) && <option value={value}>{modelName(value)}</option>}
      {models.map((model) => (
        <option key={model.value} value={model.value}>
          {model.id} · {model.provider}
        </option>
      ))}
    </SelectField>
  );
}
