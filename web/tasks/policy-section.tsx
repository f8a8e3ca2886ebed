import { type ReactNode, useState } from "react";
import type { Policy, PolicyState } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useMe } from "../api/queries.ts";
import { Section } from "../settings/section.tsx";
import { Callout } from "../ui/callout.tsx";
import { Actions, Form, SelectField, TextField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { CheckOutput } from "./check-output.tsx";
import { useRoster } from "./queries.ts";

const reviews: Record<Policy["review"], { name: string; hint: string }> = {
  none: { name: "Nobody", hint: "Work is merged as soon as it is handed in and passes the check." },
  agent: { name: "An agent", hint: "An agent other than the author approves it. If there is none, a person is asked." },
  person: { name: "A person", hint: "Work waits until someone on the project approves it." },
  both: { name: "An agent, then a person", hint: "A person is asked once an agent has approved it." },
};

export function PolicySection({ projectKey }: { projectKey: string }): ReactNode {
  const policy = useApi<PolicyState>(`/projects/${projectKey}/policy`, ["project"]);
  return (
    <Section title="Review and checks" about="What finished work must pass before it reaches main.">
      <Loaded query={policy}>{(data) => <Fields key={projectKey} projectKey={projectKey} policy={data} />}</Loaded>
    </Section>
  );
}

function Fields({ projectKey, policy }: { projectKey: string; policy: PolicyState }): ReactNode {
  const role = useMe().data?.role;
  const isAdmin = role === "owner" || role === "admin";
  const roster = useRoster(projectKey);
  // Only what was edited is sent, so a save never undoes someone else's change to another field.
  const [edits, setEdits] = useState<Partial<Policy>>({});
  const save = useAction(() => api("PATCH", `/projects/${projectKey}/policy`, edits), "project");
  const shown = { ...policy, ...edits };

  const field = (name: keyof Policy): object => ({
    value: shown[name] ?? "",
    onChange({ target }: { target: { value: string } }) {
      save.reset();
      setEdits({ ...edits, [name]: target.value || null });
    },
  });
  const command = {
    rows: 1,
    readOnly: !isAdmin,
    spellCheck: false,
    maxLength: 4000,
    className: "control field-sizing-content resize-none font-mono text-sm",
  };

  return (
    <Form
      onSubmit={() => save.mutate(undefined, { onSuccess: () => setEdits({}) })}
      error={save.error}
      actions={
        isAdmin ? <Actions action={save} /> : <p className="text-sm text-muted">Only an admin can change these.</p>
      }
    >
      <SelectField label="Who reviews" hint={reviews[shown.review].hint} disabled={!isAdmin} {...field("review")}>
        {Object.entries(reviews).map(([value, { name }]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </SelectField>
      {(shown.review === "agent" || shown.review === "both") && (
        <SelectField
          label="Reviewing agent"
          hint="Its own work goes to another."
          disabled={!isAdmin}
          {...field("reviewer")}
        >
          <option value="">The first on the roster who is not the author</option>
          {shown.reviewer && !roster.some(({ handle }) => handle === shown.reviewer) && (
            <option value={shown.reviewer}>@{shown.reviewer} (not available)</option>
          )}
          {roster.map(({ handle, name }) => (
            <option key={handle} value={handle}>
              {name}
            </option>
          ))}
        </SelectField>
      )}
      <TextField
        label="Check command"
        hint="Such as npm test. It must pass on the work merged with main."
        {...command}
        {...field("check")}
      />
      <TextField
        label="Set-up command"
        hint="Such as npm ci. It prepares each fresh sandbox."
        {...command}
        {...field("setup")}
      />
      {policy.check && <Trial trial={policy.trial} />}
    </Form>
  );
}

function Trial({ trial }: Pick<PolicyState, "trial">): ReactNode {
  if (!trial) return <Callout>The check will be tried on untouched main before the next task spends anything.</Callout>;
  if (trial.passed) return <Callout>The check passed on untouched main.</Callout>;
  return (
    <Callout tone="warn">
      <p className="mb-2">The check fails on untouched main, so new tasks stop before they spend anything.</p>
      <CheckOutput output={trial.output} />
    </Callout>
  );
}
