import { type ReactNode, useState } from "react";
import type { DeliveryMode, Remote, RemoteInput } from "../../src/protocol/repositories.ts";
import { Field, SelectField } from "../ui/form.tsx";
import { deliveries } from "./deliveries.ts";

const verbatim = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };

const byDefault = {
  url: "Pull requests on GitHub; elsewhere, a push to the default branch.",
  path: "A working copy gets the branch cadre/main, and its files are left alone.",
};

/** Only what was filled in and differs from the `remote` as it stands, so that a save changes nothing else. */
export function remoteInputOf(fields: Record<string, string>, remote?: Remote | null): RemoteInput {
  const names = ["url", "path", "token", "delivery", "branch", "apiUrl"];
  const isSamePlace = fields.url === remote?.url && fields.path === remote?.path;
  const known: Record<string, unknown> = isSamePlace
    ? { ...remote }
    : { branch: remote?.branch, apiUrl: remote?.apiUrl };
  return Object.fromEntries(
    names.map((name) => [name, fields[name]?.trim()]).filter(([name = "", value]) => value && value !== known[name]),
  );
}

type Props = { source: "url" | "path"; remote?: Remote | null; onPlace?(place: string): void };

export function RemoteFields({ source, remote, onPlace }: Props): ReactNode {
  const [delivery, setDelivery] = useState<DeliveryMode | "">(remote?.[source] ? remote.delivery : "");
  const modes = Object.entries(deliveries).filter(([mode]) => source === "url" || mode !== "pull_request");
  return (
    <>
      <Field
        label={source === "url" ? "Repository URL" : "Folder"}
        name={source}
        required
        defaultValue={remote?.[source]}
        placeholder={source === "url" ? "https://github.com/owner/name" : "~/code/website"}
        hint={source === "path" && "A git repository on the machine that runs Cadre. Only what is committed is read."}
        onChange={({ target }) => onPlace?.(target.value)}
        {...verbatim}
      />
      {source === "url" && (
        <Field
          label="Access token"
          name="token"
          type="password"
          autoComplete="new-password"
          placeholder={remote?.hasToken ? "Leave empty to keep the stored one" : undefined}
          hint="Needed to push, or to read a private repository. Agents never see it."
        />
      )}
      <SelectField
        label="Finished work"
        name="delivery"
        value={delivery}
        onChange={({ target }) => setDelivery(target.value as DeliveryMode)}
        hint={delivery ? deliveries[delivery].about : byDefault[source]}
      >
        {!remote?.[source] && <option value="">Choose for me</option>}
        {modes.map(([mode, { name }]) => (
          <option key={mode} value={mode}>
            {name}
          </option>
        ))}
      </SelectField>
      <details className="text-sm">
        <summary className="w-fit cursor-pointer rounded text-muted hover:text-ink">More options</summary>
        <div className="mt-3 flex flex-col gap-4">
          <Field
            label="Branch"
            name="branch"
            defaultValue={remote?.branch}
            placeholder="Its default branch"
            {...verbatim}
          />
          {delivery === "pull_request" && (
            <Field
              label="API address"
              name="apiUrl"
              defaultValue={remote?.apiUrl}
              hint="For GitHub Enterprise, if it is not /api/v3 on the repository's host."
              {...verbatim}
            />
          )}
        </div>
      </details>
    </>
  );
}
