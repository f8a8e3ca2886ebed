import { MessageSquarePlus } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import type { Activity, Task } from "../../src/protocol/tasks.ts";
import type { FileDiff } from "../../src/protocol/workspace.ts";
import { useHasDraft } from "../composer/drafts.ts";
import { Comment } from "../tasks/comment.tsx";
import { CommentBox, commentDraftId } from "../tasks/comment-box.tsx";
import { useCanChange } from "../tasks/queries.ts";
import { stepFocus } from "../ui/step-focus.ts";
import { placeComments, type Row, rowsOf } from "./diff-lines.ts";

const shades: Record<string, string> = { "+": "bg-good/10", "-": "bg-bad/10", "": "bg-panel text-muted" };

type Props = { file: FileDiff; task?: Task; comments: Activity[] };

/** A file's changed lines, with a task's comments on them. It is one stop for Tab, and the arrows go from line to line. */
export function Hunks({ file, task, comments }: Props): ReactNode {
  const rows = useMemo(() => rowsOf(file), [file]);
  const placed = placeComments(rows, comments);
  const canChange = useCanChange();
  const first = rows.find(({ place }) => place);
  const outdated = placed.get(undefined);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only overhears the buttons inside
    <div className="border-t" onKeyDown={(event) => stepFocus(event, "button[data-line]")}>
      {outdated && (
        <div className="flex flex-col gap-2 border-b bg-panel p-2">
          {outdated.map((item) => (
            <Comment key={item.id} item={item} did="on a line that has changed since" quotes />
          ))}
        </div>
      )}
      {rows.map((row, index) => (
        <Line
          key={row.place ? `${row.place.side}${row.place.number}` : String(index)}
          row={row}
          task={task}
          comments={placed.get(row)}
          canComment={canChange && Boolean(task)}
          isTabStop={row === first}
        />
      ))}
    </div>
  );
}

type LineProps = { row: Row; task?: Task; comments?: Activity[]; canComment: boolean; isTabStop: boolean };

function Line({
  row: { sign, text, before, after, place },
  task,
  comments,
  canComment,
  isTabStop,
}: LineProps): ReactNode {
  const [isAsked, setAsked] = useState(false);
  const hasDraft = useHasDraft(commentDraftId(task?.key ?? "", place));
  const opener = useRef<HTMLButtonElement>(null);
  const isWriting = canComment && task && place && (isAsked || hasDraft);
  const name = `Comment on ${sign === "-" ? "removed " : ""}line ${place?.number}`;
  const gutter = "flex shrink-0 items-start pr-2 text-right text-muted select-none";
  const numbers = (
    <>
      <span className="w-10 max-sm:hidden">{before}</span>
      <span className="w-10">{after ?? <span className="sm:hidden">{before}</span>}</span>
    </>
  );
  return (
    <>
      <div className={`group relative flex font-mono text-xs leading-5 ${shades[sign] ?? ""}`}>
        {canComment && place ? (
          <button
            ref={opener}
            type="button"
            data-line
            aria-label={name}
            tabIndex={isTabStop ? 0 : -1}
            onClick={() => setAsked(true)}
            className={`${gutter} -outline-offset-2 hover:text-ink`}
          >
            <MessageSquarePlus
              size={13}
              className="absolute top-1 left-1 text-accent opacity-0 group-focus-within:opacity-100 group-hover:opacity-100"
            />
            {numbers}
          </button>
        ) : (
          <span className={gutter}>{numbers}</span>
        )}
        <span className="min-w-0 flex-1 pr-3 pl-[2ch] -indent-[2ch] whitespace-pre-wrap wrap-anywhere">
          {sign && `${sign} `}
          {text}
        </span>
      </div>
      {(comments || isWriting) && (
        <div className="flex flex-col gap-2 border-y bg-panel p-2 sm:pl-22">
          {comments?.map((item) => (
            <Comment key={item.id} item={item} />
          ))}
          {isWriting && (
            <CommentBox
              task={task}
              label={name}
              line={place}
              autoFocus={isAsked}
              onClose={() => {
                setAsked(false);
                opener.current?.focus();
              }}
            />
          )}
        </div>
      )}
    </>
  );
}
