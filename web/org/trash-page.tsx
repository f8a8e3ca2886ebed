import { RotateCcw, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { describeContents, type TrashedProject } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { refresh, useAction, useList } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { when } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { Page } from "./page.tsx";
import { useRights } from "./queries.ts";

export function TrashPage(): ReactNode {
  return (
    <Page title="Trash" about="Projects here spend nothing. After a restore, stopped work waits to be resumed.">
      <Loaded query={useList<TrashedProject>("/trash", ["project"])}>
        {(projects) =>
          projects.length === 0 ? (
            <Empty icon={Trash2} title="The Trash is empty">
              Delete a project from its settings, or by asking the CEO.
            </Empty>
          ) : (
            <ul aria-label="Deleted projects" className="mt-6 divide-y rounded-xl border">
              {projects.map((project) => (
                <Row key={project.key} project={project} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function Row({ project: { key, name, trashedAt, contents, erasing } }: { project: TrashedProject }): ReactNode {
  const { mayChange, isAdmin } = useRights();
  const [, navigate] = useLocation();
  const [isAsking, setAsking] = useState(false);
  const restore = useAction(async () => {
    await api("POST", `/trash/${key}/restore`);
    await refresh();
    navigate(`/projects/${key}`);
  });
  // The key is free again, so nothing that was fetched under it may be shown for a new project.
  const erase = useAction(() => api("DELETE", `/trash/${key}`).then(() => refresh()));
  return (
    <li className="flex flex-col gap-2 px-4 py-3 text-sm">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-56 flex-1">
          <h2 className="font-medium wrap-anywhere">
            {name} <span className="ml-1 font-normal text-muted">{key}</span>
          </h2>
          <p className="text-xs text-muted">
            {erasing
              ? "Partly deleted for good, and cannot be restored"
              : `Deleted ${when(trashedAt)} · ${describeContents(contents)}`}
          </p>
        </div>
        {mayChange && !erasing && (
          <Button icon={RotateCcw} busy={restore.isPending} onClick={() => restore.mutate()}>
            Restore
          </Button>
        )}
        {isAdmin && (
          <Button look="quiet" onClick={() => setAsking(true)}>
            Delete for good…
          </Button>
        )}
      </div>
      {restore.error && <Callout tone="bad">{restore.error.message}</Callout>}
      {isAsking && (
        <ConfirmDialog
          title={`Delete ${name} for good?`}
          label="Delete for good"
          action={erase}
          onClose={() => setAsking(false)}
        >
          <p>
            <strong className="font-semibold">{describeContents(contents)}</strong> and its files with all their history
            are erased. This cannot be undone.
          </p>
          <p className="text-muted">
            What it spent stays in the usage figures. A repository outside Cadre is not touched.
          </p>
        </ConfirmDialog>
      )}
    </li>
  );
}
