import { GitBranch, RefreshCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Remote, Repository } from "../../src/protocol/repositories.ts";
import { ApiError, api } from "../api/client.ts";
import { useAction, useApi, useMe } from "../api/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { when } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { deliveries } from "./deliveries.ts";
import { Findings } from "./findings.tsx";
import { DisconnectDialog, RemoteDialog } from "./remote-dialog.tsx";
import { TakeAway } from "./take-away.tsx";

export function RepositorySection({ projectKey }: { projectKey: string }): ReactNode {
  const path = `/projects/${projectKey}/repository`;
  const repository = useApi<Repository>(path, ["project"]);
  const [dialog, setDialog] = useState<"change" | "disconnect">();
  const close = (): void => setDialog(undefined);
  return (
    <Section title="Repository" about="Where the project's files come from, and where finished work goes.">
      <Loaded query={repository}>
        {({ remote, clonePath, mayChange }) => (
          <>
            {remote ? (
              <RemoteState path={path} remote={remote}>
                {mayChange && (
                  <>
                    <Button onClick={() => setDialog("change")}>Change</Button>
                    <Button look="quiet" onClick={() => setDialog("disconnect")}>
                      Disconnect
                    </Button>
                  </>
                )}
              </RemoteState>
            ) : (
              <div className="flex flex-wrap items-center justify-between gap-3 rounded-lg border border-dashed px-3 py-2.5">
                <p className="text-sm text-muted">The files are kept in Cadre only.</p>
                {mayChange && (
                  <Button icon={GitBranch} onClick={() => setDialog("change")}>
                    Connect a repository
                  </Button>
                )}
              </div>
            )}
            <TakeAway projectKey={projectKey} clonePath={clonePath} />
            {dialog === "change" && <RemoteDialog path={path} remote={remote} onClose={close} />}
            {dialog === "disconnect" && <DisconnectDialog path={path} onClose={close} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function RemoteState({ path, remote, children }: { path: string; remote: Remote; children: ReactNode }): ReactNode {
  const mayFetch = useMe().data?.role !== "viewer";
  const fetchNow = useAction(() => api("POST", `${path}/fetch`), "project");
  // A failure of the remote's is stored with it, and goes when it is mended.
  const isStored = fetchNow.error instanceof ApiError && ![0, 500].includes(fetchNow.error.status);
  const error = remote.error ?? (isStored ? undefined : fetchNow.error?.message);
  const facts = {
    Remote: remote.url ?? remote.path,
    Branch: remote.branch,
    "Finished work": deliveries[remote.delivery].name,
    Token: remote.url && (remote.hasToken ? "In the vault" : "None"),
    "Last fetched": when(remote.fetchedAt),
  };
  return (
    <>
      <dl className="grid grid-cols-[auto_1fr] gap-x-6 gap-y-1.5 text-sm">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name} className="contents">
                <dt className="text-muted">{name}</dt>
                <dd className="wrap-anywhere">{value}</dd>
              </div>
            ),
        )}
      </dl>
      {error && (
        <Callout tone="bad">
          <p className="whitespace-pre-wrap">{error}</p>
        </Callout>
      )}
      <Findings findings={remote.findings} />
      {mayFetch && (
        <div className="flex flex-wrap gap-2">
          <Button icon={RefreshCw} busy={fetchNow.isPending} onClick={() => fetchNow.mutate()}>
            Fetch now
          </Button>
          {children}
        </div>
      )}
    </>
  );
}
