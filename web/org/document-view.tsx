import { BookText, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { briefName, type Document, type DocumentVersion, isSameName } from "../../src/protocol/documents.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { count, when } from "../ui/format.ts";
import { SmallSelect } from "../ui/small-select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { DocumentEditor, useDocumentDraft } from "./document-editor.tsx";
import { documentPath, useDocument, useRights } from "./queries.ts";

type Props = { projectKey: string; name: string; onDeleted(): void };

export const aboutBrief = "What the project is for, and what everyone on it should know. Every agent is given it.";

/** One document: being edited for as long as it has a draft, and otherwise as it stands or once stood. */
export function DocumentView({ projectKey, name, onDeleted }: Props): ReactNode {
  const { mayChange } = useRights();
  const [draft, setDraft] = useDocumentDraft(projectKey, name);
  return (
    <Loaded query={useDocument(projectKey, name)}>
      {(saved) => {
        const onEdit = (): void => setDraft({ text: saved?.text ?? "", version: saved?.version });
        if (draft && mayChange) {
          const field = {
            label: saved?.name ?? name,
            hint: "Markdown. Every saved version is kept.",
            rows: 18,
            autoFocus: true,
          };
          return (
            <div className="mx-auto max-w-3xl p-5">
              <DocumentEditor projectKey={projectKey} name={name} saved={saved} field={field} />
            </div>
          );
        }
        if (saved) return <Saved projectKey={projectKey} latest={saved} onEdit={onEdit} onDeleted={onDeleted} />;
        if (!isSameName(name, briefName)) return <Empty icon={BookText} title={`There is no document “${name}”`} />;
        return (
          <Empty icon={BookText} title="No brief yet">
            {aboutBrief}
            {mayChange && (
              <Button look="primary" onClick={onEdit}>
                Write the brief
              </Button>
            )}
          </Empty>
        );
      }}
    </Loaded>
  );
}

type SavedProps = { projectKey: string; latest: Document; onEdit(): void; onDeleted(): void };

function Saved({ projectKey, latest, onEdit, onDeleted }: SavedProps): ReactNode {
  const { name } = latest;
  const { mayChange } = useRights();
  const [earlier, setEarlier] = useState<number>();
  const [isDeleting, setDeleting] = useState(false);
  const shown = useDocument(projectKey, name, earlier);
  const versions = useList<DocumentVersion>(
    `/projects/${projectKey}/document/versions?${new URLSearchParams({ name })}`,
    ["document"],
  );
  const restore = useAction(
    (text: string) =>
      api("PUT", `/projects/${projectKey}/document`, { name, text, version: latest.version }).then(() =>
        setEarlier(undefined),
      ),
    "document",
  );
  const remove = useAction(
    () => api("DELETE", documentPath(projectKey, name, latest.version)).then(onDeleted),
    "document",
  );
  const { author, createdAt } = shown.data ?? latest;

  return (
    <article className="mx-auto flex max-w-3xl flex-col gap-4 p-5">
      <header className="flex flex-wrap items-center gap-2 border-b pb-3">
        <div className="min-w-40 flex-1">
          <h2 className="text-lg font-semibold wrap-anywhere">{name}</h2>
          <p className="text-xs text-muted">
            Saved by {author}, {when(createdAt)}
          </p>
        </div>
        {latest.version > 1 && (
          <SmallSelect
            label="Version"
            blank="Latest version"
            value={String(earlier ?? "")}
            choices={(versions.data ?? []).slice(1).map((old) => ({
              value: String(old.version),
              name: `${old.version} · ${old.author}, ${when(old.createdAt)}`,
            }))}
            onChange={(value) => setEarlier(Number(value) || undefined)}
          />
        )}
        {mayChange && earlier && shown.data && (
          <Button look="primary" busy={restore.isPending} onClick={() => restore.mutate(shown.data?.text ?? "")}>
            Restore this version
          </Button>
        )}
        {mayChange && !earlier && (
          <>
            <Button icon={Pencil} onClick={onEdit}>
              Edit
            </Button>
            <IconButton icon={Trash2} label="Delete the document" onClick={() => setDeleting(true)} />
          </>
        )}
      </header>
      {restore.error && <Callout tone="bad">{restore.error.message}</Callout>}
      <Loaded query={shown}>
        {(document) =>
          document?.text ? (
            <Markdown text={document.text} />
          ) : (
            <p className="text-sm text-muted">Nothing is written here.</p>
          )
        }
      </Loaded>
      {isDeleting && (
        <ConfirmDialog title={`Delete “${name}”?`} label="Delete" action={remove} onClose={() => setDeleting(false)}>
          It goes for everyone, with its {count(latest.version, "version")}. This cannot be undone.
        </ConfirmDialog>
      )}
    </article>
  );
}
