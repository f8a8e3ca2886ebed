import { type ReactNode, useState } from "react";
import type { ServiceChange, ServiceDetails } from "../../src/protocol/services.ts";
import { api } from "../api/client.ts";
import { useAction, useSandbox } from "../api/queries.ts";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form, SelectField, TextField } from "../ui/form.tsx";
import { servicesPath } from "./queries.ts";
import { type Variable, VariableFields } from "./variable-fields.tsx";

type Props = { service?: ServiceDetails; onSaved(service: ServiceDetails): void; onClose(): void };

const secret = { type: "password", autoComplete: "new-password" };

function remoteChange(fields: Record<string, string>, service?: ServiceDetails): ServiceChange {
  const { url, token, forget, clientId = "", clientSecret } = fields;
  const isNewClient = clientId !== (service?.clientId ?? "") || clientSecret;
  return {
    url: url || undefined,
    token: token || (forget ? null : undefined),
    client: isNewClient ? (clientId ? { id: clientId, secret: clientSecret || undefined } : null) : undefined,
  };
}

function programChange(command: string | undefined, typed: Variable[], service?: ServiceDetails): ServiceChange {
  const variables = [
    ...(service?.variables ?? []).flatMap((name) => (typed.some((kept) => kept.name === name) ? [] : [[name, null]])),
    ...typed.flatMap(({ name, value, isSaved }) => (isSaved && !value ? [] : [[name, value]])),
  ];
  return {
    command: command === service?.command ? undefined : command,
    variables: variables.length > 0 ? Object.fromEntries(variables) : undefined,
  };
}

/** Connects a service, or changes how one is reached. Only what was typed is sent, so a saved key stays. */
export function ServiceDialog({ service, onSaved, onClose }: Props): ReactNode {
  const [isProgram, setProgram] = useState(Boolean(service?.command));
  const [variables, setVariables] = useState<Variable[]>(
    service?.variables.map((name, key) => ({ key, name, value: "", isSaved: true })) ?? [],
  );
  const hasNoPrograms = useSandbox().data?.engine === "builtin";
  const save = useAction((fields: Record<string, string>) => {
    const reach = isProgram ? programChange(fields.command, variables, service) : remoteChange(fields, service);
    const body = { name: fields.name, ...reach };
    return api<ServiceDetails>(service ? "PATCH" : "POST", service ? `/services/${service.id}` : "/services", body);
  }, "service");

  return (
    <Dialog title={service ? `Edit ${service.name}` : "Connect a service"} onClose={onClose}>
      <Form
        onSubmit={(fields) => save.mutate(fields, { onSuccess: onSaved })}
        error={save.error}
        actions={<Actions action={save} label={service ? "Save" : "Connect"} onCancel={onClose} />}
      >
        <Field
          label="Name"
          name="name"
          hint="What you and the agents call it."
          required
          maxLength={32}
          autoComplete="off"
          defaultValue={service?.name}
        />
        {!service && (
          <SelectField
            label="Kind"
            value={isProgram ? "program" : "remote"}
            onChange={({ target }) => setProgram(target.value === "program")}
          >
            <option value="remote">A server at an address</option>
            <option value="program">A program, run in a sandbox (stdio)</option>
          </SelectField>
        )}
        {isProgram ? (
          <>
            {hasNoPrograms && (
              <Callout tone="warn">
                The built-in engine runs no programs. Choose Docker under Settings → Sandbox.
              </Callout>
            )}
            <TextField
              label="Command"
              name="command"
              hint="It has the project's image and network, and none of its files."
              placeholder="npx -y some-mcp-server"
              rows={2}
              required
              spellCheck={false}
              autoCapitalize="none"
              defaultValue={service?.command}
            />
            <VariableFields variables={variables} onChange={setVariables} />
          </>
        ) : (
          <RemoteFields service={service} />
        )}
      </Form>
    </Dialog>
  );
}

function RemoteFields({ service }: Pick<Props, "service">): ReactNode {
  const { address, credential = "none", clientId } = service ?? {};
  return (
    <>
      <Field
        label="Address"
        name="url"
        type="url"
        hint={service && "Leave it empty to keep it. A new address needs its token or sign-in anew."}
        placeholder={address ?? "https://mcp.example.com/mcp"}
        required={!service}
      />
      <Field
        label="Token"
        name="token"
        hint={
          credential === "token"
            ? "Leave it empty to keep it."
            : "Leave it empty if the service needs none, or has you sign in."
        }
        placeholder={credential === "token" ? "Saved" : undefined}
        {...secret}
      />
      {credential !== "none" && (
        <CheckField name="forget" label={credential === "token" ? "Forget the saved token" : "Forget the sign-in"} />
      )}
      <details open={Boolean(clientId)}>
        <summary className="w-fit rounded-sm text-sm text-muted hover:text-ink">Use your own OAuth app</summary>
        <div className="mt-3 flex flex-col gap-4">
          <Field
            label="Client ID"
            name="clientId"
            hint={
              <span className="wrap-anywhere">
                Give the app this redirect address: {location.origin + servicesPath}/signed-in
              </span>
            }
            autoComplete="off"
            defaultValue={clientId}
          />
          <Field label="Client secret" name="clientSecret" placeholder={clientId && "As it was"} {...secret} />
        </div>
      </details>
    </>
  );
}
