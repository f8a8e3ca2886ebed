import { type ReactNode, useState } from "react";
import { EgressChange, type EgressPolicy, type EgressState } from "../../src/protocol/egress.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useMe, useSandbox } from "../api/queries.ts";
import { Section } from "../settings/section.tsx";
import { Callout } from "../ui/callout.tsx";
import { Actions, Form, SelectField, TextField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";

type Mode = EgressPolicy["mode"];
type List = "hosts" | "privateHosts";

const modes: Record<Mode, { name: string; hint: string }> = {
  public: { name: "The public internet", hint: "Cadre itself, its machine and private networks stay out of reach." },
  hosts: { name: "Only listed hosts", hint: "Anything else is refused, and the agent is told why." },
  none: { name: "Nothing", hint: "Nothing can be downloaded or installed, by the set-up command either." },
};

const labels: Record<List, string> = { hosts: "Hosts", privateHosts: "Private hosts" };

export function NetworkSection({ projectKey }: { projectKey: string }): ReactNode {
  const egress = useApi<EgressState>(`/projects/${projectKey}/egress`, ["project"]);
  return (
    <Section
      title="Network"
      about="What tasks, checks, the set-up command and the agents' web tools may reach. Commands in chat reach nothing."
    >
      {useSandbox().data?.engine === "builtin" && (
        <Callout>Commands on the built-in engine have no network. For them, this takes effect on Docker.</Callout>
      )}
      <Loaded query={egress}>{(saved) => <Fields key={projectKey} projectKey={projectKey} saved={saved} />}</Loaded>
    </Section>
  );
}

function Fields({ projectKey, saved }: { projectKey: string; saved: EgressState }): ReactNode {
  const role = useMe().data?.role;
  const isAdmin = role === "owner" || role === "admin";
  // Only what was edited is sent, so a save never undoes someone else's change to another field.
  const [edits, setEdits] = useState<{ mode?: Mode } & Partial<Record<List, string>>>({});
  const mode = edits.mode ?? saved.mode;
  const isShown: Record<List, boolean> = { hosts: mode === "hosts", privateHosts: mode !== "none" };

  const save = useAction(async () => {
    const listed = (list: List): string[] | undefined =>
      isShown[list] ? edits[list]?.split(/[\s,]+/).filter(Boolean) : undefined;
    const change = { mode: edits.mode, hosts: listed("hosts"), privateHosts: listed("privateHosts") };
    const [issue] = EgressChange.safeParse(change).error?.issues ?? [];
    if (issue) throw new Error(`${labels[issue.path[0] as List]}: ${issue.message}.`);
    await api("PUT", `/projects/${projectKey}/egress`, change);
  }, "project");

  function edit(change: typeof edits): void {
    save.reset();
    setEdits({ ...edits, ...change });
  }

  const listField = (list: List, hint: string): ReactNode =>
    isShown[list] && (
      <TextField
        label={labels[list]}
        hint={hint}
        rows={2}
        readOnly={!isAdmin}
        spellCheck={false}
        autoCapitalize="none"
        className="control field-sizing-content max-h-64 resize-none font-mono text-sm"
        value={edits[list] ?? saved[list].join("\n")}
        onChange={({ target }) => edit({ [list]: target.value })}
      />
    );

  return (
    <Form
      onSubmit={() => save.mutate(undefined, { onSuccess: () => setEdits({}) })}
      error={save.error}
      actions={
        isAdmin ? (
          <Actions action={save} />
        ) : (
          <p className="text-sm text-muted">Only an admin can change the network.</p>
        )
      }
    >
      <SelectField
        label="Sandboxes may reach"
        hint={modes[mode].hint}
        disabled={!isAdmin}
        value={mode}
        onChange={({ target }) => edit({ mode: target.value as Mode })}
      >
        {Object.entries(modes).map(([value, { name }]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </SelectField>
      {listField("hosts", "One a line, such as registry.npmjs.org or *.github.com.")}
      {listField(
        "privateHosts",
        "One a line, with its port, such as registry.internal:4873. Agents can send these anything.",
      )}
      {mode === "public" && saved.everywhere.length > 0 && (
        <p className="text-xs text-muted wrap-anywhere">
          CADRE_ALLOW_PRIVATE also opens {saved.everywhere.join(", ")} to every project.
        </p>
      )}
    </Form>
  );
}
