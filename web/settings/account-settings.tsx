import type { ReactNode } from "react";
import type { ApiKey, CreatedApiKey, Person } from "../../src/protocol/access.ts";
import { api } from "../api/client.ts";
import { useAction, useList, useMe } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Field, Form, Saved, SelectField } from "../ui/form.tsx";
import { when } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { browserZone, ZoneOptions } from "../ui/zone-options.tsx";
import { Section } from "./section.tsx";

export function AccountSettings(): ReactNode {
  return (
    <>
      <Loaded query={useMe()}>{(person) => <Profile person={person} />}</Loaded>
      <ApiKeys />
    </>
  );
}

function Profile({ person }: { person: Person }): ReactNode {
  const save = useAction(
    (fields: Record<string, string>) =>
      api("PATCH", "/me", Object.fromEntries(Object.entries(fields).filter(([, value]) => value))),
    "person",
  );
  const { timeZone = browserZone() } = person;
  const signOut = useAction(() => api("DELETE", "/session").then(() => location.assign("/")));
  return (
    <Section
      title="You"
      about={
        person.hasPassword ? undefined : "Set an e-mail address and a password to sign in without a one-time link."
      }
    >
      <Form
        onSubmit={save.mutate}
        error={save.error ?? signOut.error}
        actions={
          <>
            <Button type="submit" look="primary" busy={save.isPending}>
              Save
            </Button>
            <Saved when={save.isSuccess} />
            <Button look="quiet" className="ml-auto" onClick={() => signOut.mutate()}>
              Sign out
            </Button>
          </>
        }
      >
        <div className="grid gap-3 sm:grid-cols-2">
          <Field label="Name" name="name" required autoComplete="name" defaultValue={person.name} />
          <Field label="E-mail" name="email" type="email" autoComplete="username" defaultValue={person.email ?? ""} />
          <Field
            label="New password"
            hint="At least 10 characters"
            name="password"
            type="password"
            autoComplete="new-password"
            minLength={10}
          />
          {person.hasPassword && (
            <Field
              label="Current password"
              hint="Not needed just after a one-time link"
              name="currentPassword"
              type="password"
              autoComplete="current-password"
            />
          )}
          <SelectField
            label="Time zone"
            hint="For automations that you ask for"
            name="timeZone"
            defaultValue={timeZone}
          >
            <ZoneOptions current={timeZone} />
          </SelectField>
        </div>
      </Form>
    </Section>
  );
}

function ApiKeys(): ReactNode {
  const keys = useList<ApiKey>("/keys", ["person"]).data ?? [];
  const create = useAction((fields: object) => api<CreatedApiKey>("POST", "/keys", fields), "person");
  const revoke = useAction((id: string) => api("DELETE", `/keys/${id}`), "person");
  return (
    <Section title="API keys" about="For scripts and the cadre command. A key can do whatever you can.">
      {keys.length > 0 && (
        <ul className="divide-y rounded-lg border text-sm">
          {keys.map(({ id, name, createdAt }) => (
            <li key={id} className="flex items-center gap-3 py-1 pr-1 pl-3">
              <span className="flex-1 truncate">{name}</span>
              <span className="text-muted">{when(createdAt)}</span>
              <Button
                look="quiet"
                onClick={() => confirm(`Revoke “${name}”? Whatever uses it will stop working.`) && revoke.mutate(id)}
              >
                Revoke
              </Button>
            </li>
          ))}
        </ul>
      )}
      {create.data && (
        <Callout>
          Copy this key now. It is not shown again.
          <code className="mt-1 block select-all text-xs">{create.data.key}</code>
        </Callout>
      )}
      <Form
        onSubmit={create.mutate}
        error={create.error ?? revoke.error}
        actions={
          <Button type="submit" busy={create.isPending}>
            Create a key
          </Button>
        }
      >
        <Field label="What it is for" name="name" required maxLength={80} />
      </Form>
    </Section>
  );
}
