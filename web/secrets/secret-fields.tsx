import type { ReactNode } from "react";
import type { SecretFields } from "../../src/protocol/secrets.ts";
import { CheckField, Field } from "../ui/form.tsx";

/** What a form with these fields holds. A field that was left empty is left out. */
export const secretIn = ({ value, account, hosts = "", forCommands }: Record<string, string>): SecretFields => ({
  value: value || undefined,
  account: account || undefined,
  hosts: hosts.split(/[\s,]+/).filter(Boolean),
  forCommands: Boolean(forCommands),
});

/** With `isKept`, there is a value already, which stays unless another is entered. */
export function ValueFields({ hasAccount, isKept }: { hasAccount?: boolean; isKept?: boolean }): ReactNode {
  const shared = { required: !isKept, placeholder: isKept ? "Unchanged" : undefined, spellCheck: false };
  return (
    <>
      {hasAccount && <Field label="Account" name="account" autoComplete="off" autoCapitalize="none" {...shared} />}
      {/* Otherwise a browser fills in the password of Cadre itself. */}
      <Field
        label={hasAccount ? "Password" : "Key"}
        name="value"
        type="password"
        autoComplete="new-password"
        {...shared}
      />
    </>
  );
}

export function HostsField({ hosts = [] }: { hosts?: string[] }): ReactNode {
  return (
    <Field
      label="Sent only to"
      name="hosts"
      hint="Whoever runs these hosts will get it. Put commas between them."
      placeholder="api.example.com"
      required
      autoComplete="off"
      autoCapitalize="none"
      spellCheck={false}
      className="control font-mono"
      defaultValue={hosts.join(", ")}
    />
  );
}

export function CommandsField({ isOn }: { isOn?: boolean }): ReactNode {
  return (
    <div>
      <CheckField label="Commands may have it as a variable" name="forCommands" defaultChecked={isOn} />
      <p className="mt-1 pl-6.5 text-xs text-muted">
        You are asked first and the output is masked, but a command can disguise it and so show it to the agent.
      </p>
    </div>
  );
}
