import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { hiddenKey } from "../../src/protocol/keys.ts";
import type { Secret } from "../../src/protocol/secrets.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { useRights } from "../org/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tag } from "../ui/tag.tsx";
import { EditSecretDialog, NewSecretDialog } from "./secret-dialog.tsx";

type Doomed = { name: string; path: string };
type Open = { is: "adding"; typed?: string } | { is: "editing"; secret: Secret } | ({ is: "deleting" } & Doomed);

const list = "divide-y rounded-lg border text-sm";
const row = "flex items-center gap-1 py-1.5 pr-1.5 pl-3";

export function SecretSettings(): ReactNode {
  const secrets = useList<Secret>("/secrets", ["secret", "project"]);
  const typed = useList<{ name: string }>("/hidden-keys", ["person", "secret"]);
  const { isAdmin } = useRights();
  const [open, setOpen] = useState<Open>();
  const close = (): void => setOpen(undefined);
  const actions = (verb: string, opens: Open, doomed: Doomed): ReactNode => (
    <>
      <Button look="quiet" aria-label={`${verb} ${doomed.name}`} onClick={() => setOpen(opens)}>
        {verb}
      </Button>
      <IconButton
        icon={Trash2}
        label={`Delete ${doomed.name}`}
        onClick={() => setOpen({ is: "deleting", ...doomed })}
        className="[&>svg]:size-3.5"
      />
    </>
  );

  return (
    <>
      <Section
        title="Secrets"
        about="Keys and passwords that agents use by name. Each is sent only to its hosts, and is never shown again."
      >
        <Loaded query={secrets}>
          {(items) =>
            items.length === 0 ? (
              <p className="text-sm text-muted">There are none yet. An agent that needs one asks on a card.</p>
            ) : (
              <ul aria-label="Secrets" className={list}>
                {items.map((secret) => (
                  <li key={secret.id} className={row}>
                    <div className="min-w-0 flex-1">
                      <p className="flex flex-wrap items-center gap-x-2">
                        <span className="font-mono wrap-anywhere">{secret.name}</span>
                        <Tag name={secret.project ? `Shared with ${secret.project}` : "Yours"} />
                        {secret.forCommands && <Tag name="Commands" />}
                      </p>
                      <p className="text-muted wrap-anywhere">{secret.hosts.join(", ")}</p>
                    </div>
                    {(secret.isKeeper || isAdmin) &&
                      actions("Edit", { is: "editing", secret }, { name: secret.name, path: `/secrets/${secret.id}` })}
                  </li>
                ))}
              </ul>
            )
          }
        </Loaded>
        <Button icon={Plus} className="self-start" onClick={() => setOpen({ is: "adding" })}>
          Add a secret
        </Button>
      </Section>
      <Section
        title="Keys typed into chat"
        about={`They show there as ${hiddenKey}. No agent can use one until you bind it to hosts.`}
      >
        <Loaded query={typed}>
          {(items) =>
            items.length === 0 ? (
              <p className="text-sm text-muted">None is waiting.</p>
            ) : (
              <ul aria-label="Keys typed into chat" className={list}>
                {items.map(({ name }) => (
                  <li key={name} className={row}>
                    <span className="min-w-0 flex-1 font-mono wrap-anywhere">{name}</span>
                    {actions("Bind", { is: "adding", typed: name }, { name, path: `/hidden-keys/${name}` })}
                  </li>
                ))}
              </ul>
            )
          }
        </Loaded>
      </Section>
      {open?.is === "adding" && <NewSecretDialog typed={open.typed} onClose={close} />}
      {open?.is === "editing" && <EditSecretDialog secret={open.secret} onClose={close} />}
      {open?.is === "deleting" && <Deletion {...open} onClose={close} />}
    </>
  );
}

function Deletion({ name, path, onClose }: Doomed & { onClose(): void }): ReactNode {
  const remove = useAction(() => api("DELETE", path).then(onClose), "secret");
  return (
    <ConfirmDialog title={`Delete ${name}?`} label="Delete the secret" action={remove} onClose={onClose}>
      <p>It leaves the vault for good. It still works at its service until you revoke it there.</p>
    </ConfirmDialog>
  );
}
