import { type KeyboardEvent, type ReactNode, useId, useRef } from "react";
import type { DiffLine, NewComment, Task } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useDraft } from "../composer/drafts.ts";
import { FileDrop } from "../composer/drop-zone.tsx";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { attachPasted, setStaged, useStagedFiles } from "../composer/staged-files.ts";
import { AttachButton, DraftFiles } from "../composer/staged-picker.tsx";
import { useMentions } from "../composer/use-mentions.tsx";
import { Button } from "../ui/button.tsx";
import { isSubmitKey } from "../ui/device.ts";
import { isComposing } from "../ui/form.tsx";
import { readStoredJson, writeStoredJson } from "../ui/use-stored.ts";
import { effectOf } from "./comment-effect.ts";
import { useRoster } from "./queries.ts";

/** Of the box under the history, which may lie far down the page. */
export const commentBoxId = "task-comment";

export const commentDraftId = (key: string, line?: DiffLine): string =>
  line ? `task:${key}:${line.side}:${line.number}:${line.path}` : `task:${key}`;

/** A comment that is sent again, after an answer that never came, keeps its id and so is stored once. */
async function post(key: string, draftId: string, comment: NewComment): Promise<void> {
  const [slot, content] = [`sending:${draftId}`, JSON.stringify(comment)];
  const tried = readStoredJson<{ content: string; clientId: string }>(slot);
  const clientId = tried?.content === content ? tried.clientId : crypto.getRandomValues(new Uint32Array(4)).join("-");
  writeStoredJson(slot, { content, clientId });
  await api("POST", `/tasks/${key}/comments`, { ...comment, clientId });
  writeStoredJson(slot, undefined);
}

type Props = {
  id?: string;
  task: Task;
  label: string;
  line?: DiffLine;
  autoFocus?: boolean;
  /** With it, the box goes once it has been used. */
  onClose?(): void;
};

/** The draft stays in the browser until the hub has the comment. */
export function CommentBox({ id, task, label, line, autoFocus, onClose }: Props): ReactNode {
  const draftId = commentDraftId(task.key, line);
  const [draft, setDraft] = useDraft(draftId);
  const { files, uploads } = useStagedFiles(draftId);
  const box = useRef<HTMLTextAreaElement>(null);
  const hintId = useId();
  const roster = useRoster(task.project);
  const mentions = useMentions(roster, box, draft, setDraft, { project: task.project, kind: "run" });
  const canSend = Boolean(draft.trim() || files.length > 0) && uploads.length === 0;

  function clear(): void {
    onClose?.();
    setDraft("");
    setStaged(draftId, []);
  }
  const send = useAction(
    () => post(task.key, draftId, { text: draft.trim(), attachments: files.map(({ id }) => id), line }).then(clear),
    "task",
  );

  function onKeyDown(event: KeyboardEvent): void {
    if (mentions.onKeyDown(event)) return;
    if (event.key === "Escape" && !draft && !isComposing(event)) onClose?.();
    if (!isSubmitKey(event)) return;
    event.preventDefault();
    if (canSend && !send.isPending) send.mutate();
  }

  return (
    <FileDrop draftId={draftId} className="flex flex-col gap-1.5">
      <div className="relative flex flex-col rounded-xl border border-edge bg-raised p-1.5 has-[textarea:focus]:border-accent">
        {mentions.picker}
        <DraftFiles draftId={draftId} />
        <textarea
          ref={box}
          id={id}
          rows={2}
          aria-label={label}
          aria-describedby={hintId}
          placeholder={`${label}. Type @ to bring in an agent.`}
          // biome-ignore lint/a11y/noAutofocus: only when the person has just asked for the box
          autoFocus={autoFocus}
          readOnly={send.isPending && canSend}
          value={draft}
          onChange={({ target }) => setDraft(target.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => attachPasted(draftId, event)}
          className="field-sizing-content max-h-72 min-h-12 resize-none px-2 py-1.5 outline-none placeholder:text-muted"
          {...mentions.props}
        />
        <div className="flex items-center gap-1">
          <AttachButton draftId={draftId} />
          <p id={hintId} className="min-w-0 flex-1 text-xs text-muted">
            {uploads.length > 0
              ? "You can send once the files are uploaded or removed."
              : effectOf(task, roster, { text: draft, isOnLine: Boolean(line) })}
          </p>
          {onClose && (
            <Button look="quiet" onClick={clear}>
              Discard
            </Button>
          )}
          <Button
            look={canSend ? "primary" : "plain"}
            disabled={!canSend}
            busy={send.isPending}
            onClick={() => send.mutate()}
          >
            Comment
          </Button>
        </div>
      </div>
      <InlineKeyWarning text={draft} />
      {send.error && (
        <p role="alert" className="text-sm text-bad">
          {send.error.message}
        </p>
      )}
    </FileDrop>
  );
}
