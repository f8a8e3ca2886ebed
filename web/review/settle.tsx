import { Check, GitMerge, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { nameFiles, titleForKeeping } from "../../src/protocol/file-names.ts";
import type { ThreadChanges } from "../../src/protocol/thread-files.ts";
import type { FileDiff } from "../../src/protocol/workspace.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { useCanChange } from "../tasks/queries.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Form } from "../ui/form.tsx";
import { DownloadButton } from "../ui/link-button.tsx";

// Keeping and undoing a thread's changes, from the summary or from the diff.

export const archiveOf = ({ project, id }: Conversation): string =>
  `/api/projects/${project}/archive?format=zip&ref=thread/${id}`;

/** Without `file`, it is about all of them. */
type Props = { thread: Conversation; changes: ThreadChanges; file?: FileDiff };

export function SettleButtons(props: Props): ReactNode {
  const { thread, changes, file } = props;
  // The dialog is about the files as they were when it opened.
  const [asked, setAsked] = useState<{ Ask: typeof KeepDialog; changes: ThreadChanges }>();
  if (!useCanChange()) return null;
  const shared = (Ask: typeof KeepDialog): object => ({
    disabled: thread.working,
    onClick: () => setAsked({ Ask, changes }),
    ...(thread.working && { title: "Wait for the reply, or stop it" }),
  });
  return (
    <>
      {file ? (
        <>
          <IconButton
            icon={Undo2}
            label={`Undo ${file.path}`}
            className="size-7! [&>svg]:size-3.5"
            {...shared(UndoDialog)}
          />
          <IconButton
            icon={Check}
            label={`Keep ${file.path}`}
            className="size-7! [&>svg]:size-3.5"
            {...shared(KeepDialog)}
          />
        </>
      ) : (
        <>
          <Button look="quiet" className="h-7! px-2!" {...shared(UndoDialog)}>
            Undo all
          </Button>
          <Button className="h-7! px-2!" {...shared(KeepDialog)}>
            Keep all
          </Button>
        </>
      )}
      {asked && <asked.Ask {...props} changes={asked.changes} onClose={() => setAsked(undefined)} />}
    </>
  );
}

type DialogProps = Props & { onClose(): void };

function useSettle(
  action: "keep" | "undo",
  { thread, changes, file, onClose }: DialogProps,
): ReturnType<typeof useAction<void, string | undefined>> {
  return useAction(async (title) => {
    await api("POST", `/conversations/${thread.id}/changes/${action}`, {
      paths: file && [file.path],
      head: changes.head,
      title,
    });
    onClose();
  }, "files");
}

const namesIn = ({ changes, file }: Props): string =>
  nameFiles((file ? [file] : changes.files).map(({ path }) => path));

function UndoDialog(props: DialogProps): ReactNode {
  const undo = useSettle("undo", props);
  return (
    <ConfirmDialog
      title={props.file ? "Undo this change?" : "Undo all changes?"}
      label="Undo"
      action={{ ...undo, mutate: () => undo.mutate(undefined) }}
      onClose={props.onClose}
    >
      <p>This takes back what the thread did to {namesIn(props)}. What is undone stays in each file's history.</p>
    </ConfirmDialog>
  );
}

function KeepDialog(props: DialogProps): ReactNode {
  const { thread, changes, file, onClose } = props;
  const keep = useSettle("keep", props);
  const cancel = <Button onClick={onClose}>Cancel</Button>;
  return (
    <Dialog title={`Keep in ${thread.project}`} onClose={onClose}>
      {changes.cannotKeep ? (
        <div className="flex flex-col gap-4">
          <Callout>{changes.cannotKeep}</Callout>
          <div className="flex gap-2">
            <DownloadButton href={archiveOf(thread)}>Download .zip</DownloadButton>
            {cancel}
          </div>
        </div>
      ) : (
        <Form
          onSubmit={({ title }) => keep.mutate(title)}
          error={keep.error}
          actions={
            <>
              <Button type="submit" look="primary" busy={keep.isPending}>
                Keep
              </Button>
              {cancel}
              {keep.error?.message.includes("Update from main") && <UpdateButton thread={thread} onDone={onClose} />}
            </>
          }
        >
          <p className="text-sm wrap-anywhere">
            A task takes the changes to {namesIn(props)} through the project's check and review, and then to main.
          </p>
          <Field
            name="title"
            label="Title"
            hint="The project sees this and the files, and nothing else of the thread."
            defaultValue={titleForKeeping(file ? [file] : changes.files)}
            maxLength={200}
            required
          />
        </Form>
      )}
    </Dialog>
  );
}

export function UpdateButton({ thread, onDone }: { thread: Conversation; onDone?(): void }): ReactNode {
  const update = useAction(async () => {
    await api("POST", `/conversations/${thread.id}/changes/update`);
    onDone?.();
  }, "files");
  return (
    <>
      <Button icon={GitMerge} disabled={thread.working} busy={update.isPending} onClick={() => update.mutate()}>
        Update from main
      </Button>
      <output className={`text-sm empty:hidden ${update.error ? "text-bad" : "text-muted"}`}>
        {update.isSuccess ? "It has all that main has." : update.error?.message}
      </output>
    </>
  );
}
