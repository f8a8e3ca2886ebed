import { type ReactNode, useState } from "react";
import type { MailAccount, MailServer } from "../../src/protocol/mail.ts";
import { type MailPreset, mailPresets, presetOf } from "../../src/protocol/mail-presets.ts";
import { api } from "../api/client.ts";
import { useAction, useMe } from "../api/queries.ts";
import { Callout } from "../ui/callout.tsx";
import { Actions, Field, Form, SelectField } from "../ui/form.tsx";
import { OutsideButton } from "../ui/link-button.tsx";

const sides = {
  imap: { legend: "Incoming mail (IMAP)", ports: { tls: 993, starttls: 143, none: 143 } },
  smtp: { legend: "Outgoing mail (SMTP)", ports: { tls: 465, starttls: 587, none: 25 } },
};
type Side = keyof typeof sides;

const verbatim = { autoCapitalize: "off", autoComplete: "off", spellCheck: false };

function ServerFields({ side, server }: { side: Side; server?: MailServer }): ReactNode {
  const { legend, ports } = sides[side];
  const [security, setSecurity] = useState(server?.security ?? "tls");
  const [port, setPort] = useState(String(server?.port ?? ports.tls));
  function choose(next: MailServer["security"]): void {
    if (port === String(ports[security])) setPort(String(ports[next]));
    setSecurity(next);
  }
  return (
    <fieldset className="grid min-w-0 grid-cols-[1fr_6rem] gap-3 sm:grid-cols-[1fr_9rem_6rem] max-sm:*:nth-2:col-span-2">
      <legend className="mb-2 text-sm font-semibold">{legend}</legend>
      <Field
        label="Host"
        name={`${side}Host`}
        required
        placeholder={`${side}.example.com`}
        defaultValue={server?.host}
        {...verbatim}
      />
      <SelectField
        label="Encryption"
        name={`${side}Security`}
        value={security}
        onChange={({ target }) => choose(target.value as MailServer["security"])}
      >
        <option value="tls">TLS</option>
        <option value="starttls">STARTTLS</option>
        <option value="none">None</option>
      </SelectField>
      <Field
        label="Port"
        name={`${side}Port`}
        type="number"
        min={1}
        max={65_535}
        required
        value={port}
        onChange={({ target }) => setPort(target.value)}
      />
    </fieldset>
  );
}

export function MailboxForm({ account, onDone }: { account?: MailAccount; onDone?(): void }): ReactNode {
  const [provider, setProvider] = useState<MailPreset | "other">(account ? (presetOf(account) ?? "other") : "gmail");
  const preset = provider === "other" ? undefined : mailPresets[provider];
  const myName = useMe().data?.name;
  const save = useAction((fields: Record<string, string>) => {
    const { address, name, username, password } = fields;
    const server = (side: Side): object => ({
      host: fields[`${side}Host`],
      port: Number(fields[`${side}Port`]),
      security: fields[`${side}Security`],
    });
    const where = preset ? { preset: provider } : { imap: server("imap"), smtp: server("smtp") };
    return api("PUT", "/mailbox", { address, name, username, password, ...where });
  }, "person");

  return (
    <Form
      onSubmit={(fields) => save.mutate(fields, { onSuccess: onDone })}
      actions={<Actions action={save} label={account ? "Check and save" : "Connect"} onCancel={onDone} />}
    >
      <SelectField
        label="Provider"
        value={provider}
        onChange={({ target }) => setProvider(target.value as typeof provider)}
      >
        {Object.entries(mailPresets).map(([name, { label }]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
        <option value="other">Another, by IMAP and SMTP</option>
      </SelectField>
      <div className="grid gap-3 sm:grid-cols-2">
        <Field label="Address" name="address" type="email" required defaultValue={account?.address} />
        <Field label="Name that recipients see" name="name" maxLength={100} defaultValue={account?.name ?? myName} />
        <Field
          label="Username"
          name="username"
          placeholder="The same as the address"
          defaultValue={account?.username === account?.address ? "" : account?.username}
          {...verbatim}
        />
        <Field
          label={preset ? "App password" : "Password"}
          name="password"
          type="password"
          autoComplete="new-password"
          required={!account}
          placeholder={account && "Unchanged"}
        />
      </div>
      {preset ? (
        <Callout>
          {preset.passwordHint}{" "}
          {preset.passwordUrl && (
            <OutsideButton href={preset.passwordUrl} className="link inline-flex items-center">
              Make an app password
            </OutsideButton>
          )}
        </Callout>
      ) : (
        <>
          <ServerFields side="imap" server={account?.imap} />
          <ServerFields side="smtp" server={account?.smtp} />
        </>
      )}
      {save.error && (
        <Callout tone="bad">
          <p className="whitespace-pre-wrap">{save.error.message}</p>
        </Callout>
      )}
    </Form>
  );
}
