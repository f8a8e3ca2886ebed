import { type ReactNode, useState } from "react";
import type { Approvals } from "../../src/protocol/cards.ts";
import { api } from "../api/client.ts";
import { useAction, useApprovals } from "../api/queries.ts";
import { AppsSettings } from "../apps/apps-settings.tsx";
import { AutoWarning } from "../cards/auto-warning.tsx";
import { setBrowserApprovals } from "../cards/browser-approvals.ts";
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
