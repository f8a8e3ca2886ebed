import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Automation } from "../../src/protocol/automations.ts";
import { api } from "../api/client.ts";
import { useAction, useMe, useProjects } from "../api/queries.ts";
import { Page } from "../org/page.tsx";
import { Section } from "../settings/section.tsx";
import { Actions, Field, Form, SelectField } from "../ui/form.tsx";
import { nameOf } from "../ui/format.ts";
import { browserZone } from "../ui/zone-options.tsx";
import { type Draft, type Edit, toDraft, toInput } from "./draft.ts";
import { automationPath, useReachableApps } from "./queries.ts";
import { StepFields } from "./step-fields.tsx";
import { TriggerFields } from "./trigger-fields.tsx";

export function EditorPage({ saved }: { saved?: Automation }): ReactNode {
  const timeZone = useMe().data?.timeZone ?? browserZone();
  const [draft, setDraft] = useState(() => toDraft(saved ?? { project: "HQ", timeZone }));
  const edit = { draft, change: (fields: Partial<Draft>) => setDraft({ ...draft, ...fields }) };
  const back = saved ? automationPath(saved.id) : "/automations";
  const save = useAction(() => api<Automation>(saved ? "PUT" : "POST", back, toInput(draft, saved)), "automation");
  return (
    <Page title={saved ? "Edit automation" : "New automation"}>
      <Form
        onSubmit={() =>
          save.mutate(undefined, { onSuccess: ({ id }) => navigate(automationPath(id), { replace: true }) })
        }
        error={save.error}
        actions={<Actions action={save} onCancel={() => navigate(back)} />}
      >
        <div>
          <div className="mt-6 grid gap-3 sm:grid-cols-2">
            <Field
              label="Title"
              required
              maxLength={80}
              autoComplete="off"
              placeholder="Morning briefing"
              value={draft.title}
              onChange={({ target }) => edit.change({ title: target.value })}
            />
            <ProjectField {...edit} isFixed={Boolean(saved)} />
          </div>
          <Section title="Trigger">
            <TriggerFields {...edit} />
          </Section>
          <Section title="Steps" about="They run in order, and each sees what the one before it found.">
            <StepFields {...edit} />
          </Section>
          <Section title="Result" about="It goes to one thread a day. A run with nothing to say is silent.">
            <AppField {...edit} />
          </Section>
        </div>
      </Form>
    </Page>
  );
}

/** Another project has other agents. */
function ProjectField({ draft: { project, steps, onTask }, change, isFixed }: Edit & { isFixed: boolean }): ReactNode {
  const projects = useProjects().data?.filter(({ key }) => key !== "HQ") ?? [];
  const moveTo = (key: string): void =>
    change({
      project: key,
      steps: steps.map((step) => ({ ...step, agent: undefined })),
      onTask: onTask && { ...onTask, assignee: undefined },
    });
  return (
    <SelectField label="Project" disabled={isFixed} value={project} onChange={({ target }) => moveTo(target.value)}>
      <option value="HQ">All of them, with the CEO</option>
      {projects.map(({ key, name }) => (
        <option key={key} value={key}>
          {name} ({key})
        </option>
      ))}
    </SelectField>
  );
}

function AppField({ draft: { app }, change }: Edit): ReactNode {
  const reachable = useReachableApps();
  return (
    <SelectField
      label="Also send it to"
      hint={reachable.length === 0 && "A chat app is offered here once you have written to the bot in it."}
      value={app}
      onChange={({ target }) => change({ app: target.value })}
    >
      <option value="">Nowhere else</option>
      {[...new Set([...reachable.map((one) => one.app), app])].filter(Boolean).map((name) => (
        <option key={name} value={name}>
          {nameOf(name)}
        </option>
      ))}
    </SelectField>
  );
}
