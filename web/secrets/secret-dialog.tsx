import { type ReactNode, useState } from "react";
import type { Secret } from "../../src/protocol/secrets.ts";
import { api } from "../api/client.ts";
import { useAction, useProjects } from "../api/queries.ts";
import { useRights } from "../org/queries.ts";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Field, Form, SelectField } from "../ui/form.tsx";
import { CommandsField, HostsField, secretIn, ValueFields } from "./secret-fields.tsx";

/** With `typed`, the name of a key that was typed into chat, which has its value already. */
export function NewSecretDialog({ typed, onClose }: { typed?: string; onClose(): void }): ReactNode {
  const projects = useProjects().data ?? [];
  const { mayChange } = useRights();
  const [name, setName] = useState(typed ?? "");
  const [hasAccount, setHasAccount] = useState(false);
  const save = useAction(
    (fields: Record<string, string>) =>
      api("POST", "/secrets", { ...secretIn(fields), name, project: fields.project || undefined }),
    "secret",
  );
  return (
    <Dialog title={typed ? `Bind ${typed}` : "Add a secret"} onClose={onClose}>
      <Form
        onSubmit={(fields) => save.mutate(fields, { onSuccess: onClose })}
        error={save.error}
        actions={<Actions action={save} onCancel={onClose} />}
      >
        {!typed && (
          <>
            <div className="grid gap-4 sm:grid-cols-2">
              <Field
                label="Name"
                placeholder="STRIPE_KEY"
                required
                maxLength={64}
                autoComplete="off"
                spellCheck={false}
                value={name}
                onChange={({ target }) => setName(target.value.toUpperCase().replace(/[\s-]/g, "_"))}
              />
              <SelectField label="Kind" onChange={({ target }) => setHasAccount(target.value !== "key")}>
                <option value="key">A key</option>
                <option value="sign-in">A sign-in</option>
              </SelectField>
            </div>
            <ValueFields hasAccount={hasAccount} />
          </>
        )}
        <HostsField />
        <SelectField label="Who can have agents use it" name="project">
          <option value="">Only me, in my private conversations</option>
          {mayChange &&
            projects.map(({ key, name }) => (
              <option key={key} value={key}>
                Every member of {name}, in its chats and tasks
              </option>
            ))}
        </SelectField>
        <CommandsField />
      </Form>
    </Dialog>
  );
}

export function EditSecretDialog({ secret, onClose }: { secret: Secret; onClose(): void }): ReactNode {
  const save = useAction(
    (fields: Record<string, string>) => api("PATCH", `/secrets/${secret.id}`, secretIn(fields)),
    "secret",
  );
  return (
    <Dialog title={secret.name} onClose={onClose}>
      <Form
        onSubmit={(fields) => save.mutate(fields, { onSuccess: onClose })}
        error={save.error}
        actions={<Actions action={save} onCancel={onClose} />}
      >
        {!secret.isKeeper && <Callout>Someone else entered this. To change it, enter a value of your own.</Callout>}
        <ValueFields hasAccount={secret.hasAccount} isKept={secret.isKeeper} />
        <HostsField hosts={secret.hosts} />
        <CommandsField isOn={secret.forCommands} />
      </Form>
    </Dialog>
  );
}
