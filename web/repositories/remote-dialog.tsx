import { type ReactNode, useState } from "react";
import type { Remote, RemoteInput } from "../../src/protocol/repositories.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Form } from "../ui/form.tsx";
import { RemoteFields, remoteInputOf } from "./remote-fields.tsx";
import { type Source, SourcePicker } from "./source-picker.tsx";

type Props = { path: string; remote: Remote | null; onClose(): void };

export function RemoteDialog({ path, remote, onClose }: Props): ReactNode {
  // As it was when the dialog opened: what someone else changes meanwhile must not pass for this person's edit.
  const [before] = useState(remote);
  const [source, setSource] = useState<Source>(remote?.path ? "path" : "url");
  const save = useAction((input: RemoteInput) => api("PATCH", path, input), "project");
  return (
    <Dialog title={before ? "Change the remote" : "Connect a repository"} onClose={onClose}>
      <Form
        onSubmit={(fields) => save.mutate(remoteInputOf(fields, before), { onSuccess: onClose })}
        error={save.error}
        actions={<Actions action={save} label={before ? "Save" : "Connect"} onCancel={onClose} />}
      >
        <SourcePicker label="Where it is" sources={["url", "path"]} value={source} onChange={setSource} />
        <RemoteFields key={source} source={source === "path" ? "path" : "url"} remote={before} />
        {!before && <p className="text-sm text-muted">Work that is already finished is delivered too.</p>}
      </Form>
    </Dialog>
  );
}

export function DisconnectDialog({ path, onClose }: Omit<Props, "remote">): ReactNode {
  const disconnect = useAction(() => api("DELETE", path), "project");
  return (
    <Dialog title="Disconnect the remote?" onClose={onClose}>
      <Form
        onSubmit={() => disconnect.mutate(undefined, { onSuccess: onClose })}
        error={disconnect.error}
        actions={<Actions action={disconnect} label="Disconnect" onCancel={onClose} />}
      >
        <p className="text-sm text-muted">
          Cadre stops fetching and pushing, and forgets the token. The files and their history stay in both places.
        </p>
      </Form>
    </Dialog>
  );
}
