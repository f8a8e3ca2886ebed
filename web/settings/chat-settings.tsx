import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Approvals } from "../../src/protocol/cards.ts";
import { hiddenKey } from "../../src/protocol/keys.ts";
import { api } from "../api/client.ts";
import { useAction, useApprovals, useList } from "../api/queries.ts";
import { AppsSettings } from "../apps/apps-settings.tsx";
import { AutoWarning } from "../cards/auto-warning.tsx";
import { setBrowserApprovals } from "../cards/browser-approvals.ts";
import { IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Actions, Form, SelectField } from "../ui/form.tsx";
import { duration } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { PushSettings } from "./push-settings.tsx";
import { Section } from "./section.tsx";

const expiries: [number, string][] = [
  [300, "5 minutes"],
  [3600, "1 hour"],
  [28_800, "8 hours"],
  [86_400, "1 day"],
  [604_800, "1 week"],
];

export function ChatSettings(): ReactNode {
  return (
    <>
      <AppsSettings />
      <Section
        title="Approvals"
        about="Whether agents in chat ask before they run a command, file a task or save a memory. A conversation can have its own choice, under its message box."
      >
        <Loaded query={useApprovals()}>{(approvals) => <ApprovalsForm approvals={approvals} />}</Loaded>
      </Section>
      <PushSettings />
      <HiddenKeys />
    </>
  );
}

function ApprovalsForm({ approvals }: { approvals: Approvals }): ReactNode {
  const [unconfirmed, setUnconfirmed] = useState<Partial<Approvals>>();
  const save = useAction(async (change: Partial<Approvals>) => {
    await api("PUT", "/approvals", change);
    if (change.mode) setBrowserApprovals(undefined);
  }, "person");

  function submit(fields: Record<string, string>): void {
    const mode = fields.mode === approvals.mode ? undefined : (fields.mode as Approvals["mode"]);
    (mode === "auto" ? setUnconfirmed : save.mutate)({ mode, expirySeconds: Number(fields.seconds) });
  }

  return (
    <>
      <Form onSubmit={submit} error={save.error} actions={<Actions action={save} />}>
        <div key={approvals.mode} className="grid gap-3 sm:grid-cols-2">
          <SelectField label="My default" name="mode" defaultValue={approvals.mode}>
            <option value="auto">Auto: act without asking</option>
            <option value="manual">Manual: ask first</option>
          </SelectField>
          <SelectField label="A card expires after" name="seconds" defaultValue={approvals.expirySeconds}>
            {[...new Map([[approvals.expirySeconds, duration(approvals.expirySeconds)], ...expiries])]
              .sort(([a], [b]) => a - b)
              .map(([seconds, label]) => (
                <option key={seconds} value={seconds}>
                  {label}
                </option>
              ))}
          </SelectField>
        </div>
      </Form>
      {unconfirmed && (
        <AutoWarning onConfirm={() => save.mutate(unconfirmed)} onClose={() => setUnconfirmed(undefined)} />
      )}
    </>
  );
}

function HiddenKeys(): ReactNode {
  const keys = useList<{ name: string }>("/hidden-keys", ["person"]);
  const remove = useAction((name: string) => api("DELETE", `/hidden-keys/${name}`), "person");
  return (
    <Section
      title="Keys typed into chat"
      about={`They are kept in the vault under these names. Everywhere else they show as ${hiddenKey}.`}
    >
      {remove.error && <Callout tone="bad">{remove.error.message}</Callout>}
      <Loaded query={keys}>
        {(items) =>
          items.length === 0 ? (
            <p className="text-sm text-muted">You have sent none.</p>
          ) : (
            <ul className="divide-y rounded-lg border">
              {items.map(({ name }) => (
                <li key={name} className="flex items-center justify-between py-1 pr-1 pl-3 font-mono text-sm">
                  {name}
                  <IconButton
                    icon={Trash2}
                    label={`Delete ${name}`}
                    onClick={() => confirm(`Delete ${name} for good?`) && remove.mutate(name)}
                    className="[&>svg]:size-3.5"
                  />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
