import type { ReactNode } from "react";
import type { Document } from "../../src/protocol/documents.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Actions, Form, isComposing, TextField } from "../ui/form.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import { Clash } from "./clash.tsx";
import { useRights } from "./queries.ts";

/** Unsaved words, and the version that they began from. The browser keeps them through a reload. */
type Draft = { text: string; version?: number };

export const draftKey = (projectKey: string, name: string): string => `document:${projectKey}:${name.toLowerCase()}`;

export const useDocumentDraft = (projectKey: string, name: string): ReturnType<typeof useStoredJson<Draft>> =>
  useStoredJson<Draft>(draftKey(projectKey, name));

type Props = {
  projectKey: string;
  name: string;
  saved: Document | null;
  field: { label: string; hint: string; rows: number; placeholder?: string; autoFocus?: boolean };
};

export function DocumentEditor({ projectKey, name, saved, field }: Props): ReactNode {
  const { mayChange } = useRights();
  const [draft, setDraft] = useDocumentDraft(projectKey, name);
  const { text, version } = draft ?? saved ?? { text: "" };
  const save = useAction(() => api("PUT", `/projects/${projectKey}/document`, { name, text, version }), "document");
  function change(next?: Draft): void {
    save.reset();
    setDraft(next);
  }

  return (
    <Form
      onSubmit={() => save.mutate(undefined, { onSuccess: () => setDraft(undefined) })}
      error={save.error}
      actions={
        mayChange && (
          <>
            <Actions action={save} />
            {draft && (
              <Button look="quiet" className="-ml-2" onClick={() => change()}>
                Cancel
              </Button>
            )}
          </>
        )
      }
    >
      <TextField
        {...field}
        readOnly={!mayChange || save.isPending}
        value={text}
        onChange={({ target }) => change({ text: target.value, version })}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.metaKey || event.ctrlKey) && !isComposing(event))
            event.currentTarget.form?.requestSubmit();
        }}
      />
      {version !== saved?.version && !save.isPending && (
        <Clash
          sentence={
            saved
              ? `${saved.author} saved this while you were editing. It stays in the history if you keep yours:`
              : "This was deleted while you were editing."
          }
          theirs={saved?.text}
          onKeepMine={() => change({ text, version: saved?.version })}
          onUseTheirs={() => change()}
        />
      )}
    </Form>
  );
}
