import { Compass, FileText, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { briefName, type DocumentSummary, isSameName } from "../../src/protocol/documents.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Field, Form } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { useIsStored, writeStoredJson } from "../ui/use-stored.ts";
import { useTitle } from "../ui/use-title.ts";
import { draftKey } from "./document-editor.tsx";
import { DocumentView } from "./document-view.tsx";
import { useRights } from "./queries.ts";

/** The brief and the other shared documents, beside the one that is open. */
export function DocumentsPage({ projectKey }: { projectKey: string }): ReactNode {
  useTitle("Documents");
  const { mayChange } = useRights();
  const [params, setParams] = useSearchParams();
  const [isNaming, setNaming] = useState(false);
  const open = params.get("name") || briefName;

  return (
    <Loaded query={useList<DocumentSummary>(`/projects/${projectKey}/documents`, ["document"])}>
      {(documents) => {
        const others = documents.map(({ name }) => name).filter((name) => name !== briefName);
        return (
          <div className="flex h-full max-md:flex-col">
            <nav
              aria-label="Documents"
              className="flex shrink-0 flex-col text-sm max-md:max-h-[35%] max-md:border-b md:w-64 md:border-r"
            >
              <div className="flex min-h-11 items-center justify-between pr-2 pl-4">
                <h1 className="font-medium">Documents</h1>
                {mayChange && <IconButton icon={Plus} label="New document" onClick={() => setNaming(true)} />}
              </div>
              <ul className="overflow-y-auto px-2 pb-2">
                {[briefName, ...others].map((name) => (
                  <Row key={name} projectKey={projectKey} name={name} isOpen={isSameName(name, open)} />
                ))}
              </ul>
              {others.length === 0 && (
                <p className="px-4 pb-3 text-xs text-muted">
                  Plans, decisions and guides go here. Agents read them, and write them when you ask.
                </p>
              )}
            </nav>
            <div className="min-h-0 min-w-0 flex-1 overflow-y-auto">
              <DocumentView key={open} projectKey={projectKey} name={open} onDeleted={() => setParams({})} />
            </div>
            {isNaming && (
              <NewDocumentDialog
                projectKey={projectKey}
                onMade={(name) => setParams({ name })}
                onClose={() => setNaming(false)}
              />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

function Row({ projectKey, name, isOpen }: { projectKey: string; name: string; isOpen: boolean }): ReactNode {
  const Icon = name === briefName ? Compass : FileText;
  const hasDraft = useIsStored(draftKey(projectKey, name));
  return (
    <li>
      <Link
        href={`/projects/${projectKey}/documents?${new URLSearchParams({ name })}`}
        aria-current={isOpen ? "page" : undefined}
        className="flex h-8 items-center gap-2 rounded-lg px-2 -outline-offset-2 hover:bg-wash aria-[current]:bg-wash"
      >
        <Icon size={15} className="shrink-0 text-muted" />
        <span className="flex-1 truncate">{name}</span>
        {hasDraft && <span className="text-xs text-muted">Draft</span>}
      </Link>
    </li>
  );
}

type NewProps = { projectKey: string; onMade(name: string): void; onClose(): void };

function NewDocumentDialog({ projectKey, onMade, onClose }: NewProps): ReactNode {
  const make = useAction(
    (name?: string) => api<DocumentSummary>("PUT", `/projects/${projectKey}/document`, { name, text: "" }),
    "document",
  );
  function begin({ name, version }: DocumentSummary): void {
    writeStoredJson(draftKey(projectKey, name), { text: "", version });
    onClose();
    onMade(name);
  }
  return (
    <Dialog title="New document" onClose={onClose}>
      <Form
        onSubmit={({ name }) => make.mutate(name, { onSuccess: begin })}
        error={make.error}
        actions={<Actions action={make} label="Create" onCancel={onClose} />}
      >
        <Field label="Name" name="name" placeholder="Style guide" required maxLength={80} autoComplete="off" />
      </Form>
    </Dialog>
  );
}
