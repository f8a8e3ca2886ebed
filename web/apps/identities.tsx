import { ExternalLink, KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { BridgeStatus, Identity, LinkCode } from "../../src/protocol/apps.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Dismiss } from "../ui/dismiss.tsx";
import { Actions, Field, Form, SelectField } from "../ui/form.tsx";
import { when } from "../ui/format.ts";

/** The person's own accounts in these apps. */
export function Identities({ bridges }: { bridges: BridgeStatus[] }): ReactNode {
  const labelOf = (app: string): string | undefined => bridges.find((bridge) => bridge.app === app)?.label;
  const identities = useList<Identity>("/identities", ["person"]).data?.filter(({ app }) => labelOf(app)) ?? [];
  const [isById, setById] = useState(false);
  // A code is on show until another account has been linked, which is when it is spent.
  const code = useAction(async () => ({
    ...(await api<LinkCode>("POST", "/identities/code")),
    linked: identities.length,
  }));
  const unlink = useAction(
    ({ app, externalId }: Identity) => api("DELETE", `/identities/${app}/${externalId}`),
    "person",
  );
  const error = code.error ?? unlink.error;

  return (
    <Section
      title="Allowed identities"
      about="Only these accounts can talk to the CEO as you. A stranger gets no reply."
    >
      {identities.length > 0 && (
        <ul aria-label="Allowed identities" className="divide-y rounded-lg border text-sm">
          {identities.map((identity) => (
            <li key={identity.app + identity.externalId} className="flex items-center gap-2 py-1 pr-1 pl-3">
              <span className="font-medium">{labelOf(identity.app)}</span>
              <span className="flex-1 truncate text-muted">
                {[identity.name, identity.externalId].filter(Boolean).join(" · ")}
              </span>
              <Dismiss
                label={`Unlink ${identity.name ?? identity.externalId}`}
                onClick={() => confirm("Unlink this account?") && unlink.mutate(identity)}
              />
            </li>
          ))}
        </ul>
      )}
      {code.data?.linked === identities.length && <Code code={code.data} bridges={bridges} />}
      {error && <Callout tone="bad">{error.message}</Callout>}
      {isById ? (
        <ById bridges={bridges} onDone={() => setById(false)} />
      ) : (
        <div className="flex gap-2">
          <Button icon={KeyRound} busy={code.isPending} onClick={() => code.mutate()}>
            Link with a code
          </Button>
          <Button look="quiet" onClick={() => setById(true)}>
            Link by id
          </Button>
        </div>
      )}
    </Section>
  );
}

function Code({ code: { code, expiresAt }, bridges }: { code: LinkCode; bridges: BridgeStatus[] }): ReactNode {
  return (
    <div className="flex flex-col gap-2.5 rounded-lg border bg-panel p-4 text-sm">
      <p>Send this to the bot in a private message. It works once, until {when(expiresAt)}.</p>
      <div className="flex flex-wrap items-center gap-3">
        <output aria-label="One-time code" className="font-mono text-lg tracking-widest select-all">
          {code}
        </output>
        <CopyButton text={code} />
        {bridges.map(
          ({ app, label, bot }) =>
            bot?.startUrl && (
              <a
                key={app}
                href={bot.startUrl.replace("{code}", code)}
                target="_blank"
                rel="noreferrer"
                className="link flex items-center gap-1.5"
              >
                Open in {label} <ExternalLink size={13} />
              </a>
            ),
        )}
      </div>
    </div>
  );
}

function ById({ bridges, onDone }: { bridges: BridgeStatus[]; onDone(): void }): ReactNode {
  const [app, setApp] = useState(bridges[0]?.app);
  const link = useAction((fields: object) => api("POST", "/identities", fields), "person");
  return (
    <Form
      onSubmit={(fields) => link.mutate(fields, { onSuccess: onDone })}
      error={link.error}
      actions={<Actions action={link} label="Link" onCancel={onDone} />}
    >
      <div className="grid gap-3 sm:grid-cols-[10rem_1fr]">
        <SelectField label="App" name="app" value={app} onChange={({ target }) => setApp(target.value)}>
          {bridges.map((bridge) => (
            <option key={bridge.app} value={bridge.app}>
              {bridge.label}
            </option>
          ))}
        </SelectField>
        <Field
          label="Your id there"
          name="externalId"
          required
          autoComplete="off"
          hint={bridges.find((bridge) => bridge.app === app)?.idHint}
        />
      </div>
    </Form>
  );
}
