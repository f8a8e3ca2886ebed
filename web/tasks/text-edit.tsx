import { Pencil } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { TaskDetail } from "../../src/protocol/tasks.ts";
import { ApiError } from "../api/client.ts";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { isComposing } from "../ui/form.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import { useCanChange, useTaskChange } from "./queries.ts";

type Props = { task: TaskDetail; field: "title" | "description"; children: ReactNode };

/**
 * Shows `children` until the field is edited in place. The edit is kept in the browser with the text that it began
 * from, so if that changes meanwhile both are shown and the person decides.
 */
export function TextEdit({ task, field, children }: Props): ReactNode {
  const [edit, setEdit] = useStoredJson<{ was: string; text: string }>(`task-edit:${task.key}:${field}`);
  const [wasOpenedHere, setOpenedHere] = useState(false);
  const canChange = useCanChange();
  const save = useTaskChange(task.key);
  const opener = useRef<HTMLButtonElement>(null);
  const current = task[field];
  const isTitle = field === "title";

  if (!edit || !canChange) {
    return (
      <div className="flex items-start gap-1">
        <div className={`min-w-0 ${isTitle ? "" : "flex-1"}`}>{children}</div>
        {canChange && (
          <IconButton
            ref={opener}
            icon={Pencil}
            label={`Edit the ${field}`}
            className="-my-1 [&>svg]:size-3.5"
            onClick={() => {
              setOpenedHere(true);
              setEdit({ was: current, text: current });
            }}
          />
        )}
      </div>
    );
  }

  const { was, text } = edit;
  const clashes = was !== current && text !== current && !save.isPending;
  const isBlank = isTitle && !text.trim();

  function close(): void {
    flushSync(() => setEdit(undefined));
    save.reset();
    opener.current?.focus();
  }

  function replace(seen: string): void {
    if (text === current) close();
    else if (!isBlank) save.mutate({ [field]: text, was: { [field]: seen } }, { onSuccess: close });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return;
    // Escape costs a title's few words at most, and never a description.
    if (event.key === "Escape" && (text === was || (isTitle && !clashes))) close();
    if (event.key !== "Enter" || !(isTitle || event.metaKey || event.ctrlKey)) return;
    event.preventDefault();
    if (!clashes && !save.isPending) replace(was);
  }

  return (
    <div className="flex flex-col gap-2">
      <textarea
        aria-label={isTitle ? "Title" : "Description"}
        // biome-ignore lint/a11y/noAutofocus: it takes the place of the button that had the focus
        autoFocus={wasOpenedHere}
        rows={isTitle ? 1 : 6}
        maxLength={isTitle ? 200 : undefined}
        readOnly={save.isPending}
        value={text}
        onChange={({ target }) => setEdit({ was, text: target.value })}
        onKeyDown={onKeyDown}
        className={`control field-sizing-content resize-none ${isTitle ? "text-lg font-semibold" : "max-h-[60dvh] min-h-32"}`}
      />
      <InlineKeyWarning text={text} />
      {clashes ? (
        <div role="alert">
          <Callout tone="warn">
            <p className="font-medium">
              Someone changed the {field} while you were editing. Yours is above, and it now reads:
            </p>
            <blockquote className="my-2 border-l-2 border-edge pl-3 whitespace-pre-wrap">
              {current || "(nothing)"}
            </blockquote>
            <div className="flex flex-wrap gap-1.5">
              <Button disabled={isBlank} onClick={() => replace(current)}>
                Replace it with mine
              </Button>
              <Button look="quiet" onClick={close}>
                Discard mine
              </Button>
            </div>
          </Callout>
        </div>
      ) : (
        <div className="flex gap-1.5">
          <Button look="primary" busy={save.isPending} disabled={isBlank} onClick={() => replace(was)}>
            Save
          </Button>
          <Button look="quiet" onClick={close}>
            Discard
          </Button>
        </div>
      )}
      {save.error && !(clashes && save.error instanceof ApiError && save.error.status === 409) && (
        <Callout tone="bad">{save.error.message}</Callout>
      )}
    </div>
  );
}
