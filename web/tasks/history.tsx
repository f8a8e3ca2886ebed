import { CircleCheck, CircleX, GitMerge, Pencil } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import type { Activity, TaskDetail, TaskStatus } from "../../src/protocol/tasks.ts";
import { Button } from "../ui/button.tsx";
import { shortCommit, when } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { CheckOutput } from "./check-output.tsx";
import { Comment } from "./comment.tsx";
import { useHistory } from "./queries.ts";
import { StatusIcon } from "./status-mark.tsx";

/** A search leads to one item, which is not on the page yet when the address changes. */
function showIfNamed(item: HTMLElement | null): void {
  if (item && location.hash === `#${item.id}`) item.scrollIntoView({ block: "center" });
}

export function History({ task }: { task: TaskDetail }): ReactNode {
  const history = useHistory(task.key);
  return (
    <Loaded query={history}>
      {(items) => (
        <ol aria-label="History" className="flex flex-col gap-2.5">
          <li>
            {history.hasNextPage ? (
              <Button look="quiet" busy={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
                Show earlier
              </Button>
            ) : (
              <Event icon={<StatusIcon status="todo" />} at={task.createdAt} by={task.author.name}>
                filed it.
              </Event>
            )}
          </li>
          {items.map((item) => (
            <li key={item.id} id={`activity-${item.id}`} ref={showIfNamed}>
              <Item item={item} />
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}

/** What a status says when someone set it, and when the task came to it by itself. */
const moves: Record<TaskStatus, [string, string]> = {
  backlog: ["moved it to the backlog.", "It went to the backlog."],
  todo: ["set it going.", "It went back in line."],
  running: ["set it going.", "It went on."],
  review: ["sent it on to be checked.", "It went to review."],
  blocked: ["blocked it.", "It stopped for a person."],
  paused: ["stopped it.", "It was paused."],
  done: ["finished it.", "It was done."],
  cancelled: ["cancelled it.", "It was cancelled."],
};

const Item = memo(({ item }: { item: Activity }) => {
  const { kind, author, text, createdAt: at, status = "todo", commit, check, before } = item;
  const by = author.kind === "system" ? undefined : author.name;
  const named = commit && <code className="text-xs">{shortCommit(commit)}</code>;
  switch (kind) {
    case "comment":
      return <Comment item={item} quotes />;
    case "review": {
      const [words, colour] =
        item.verdict === "approve" ? ["approved", "text-good"] : ["requested changes to", "text-warn"];
      return (
        <Comment
          item={item}
          did={
            <>
              <span className={colour}>{words}</span> {named}
            </>
          }
        />
      );
    }
    case "check": {
      const icon = check?.passed ? (
        <CircleCheck size={15} className="text-good" />
      ) : (
        <CircleX size={15} className="text-bad" />
      );
      return (
        <Event
          icon={icon}
          at={at}
          below={
            <Folded name="Output" startsOpen={!check?.passed}>
              <CheckOutput output={text} />
            </Folded>
          }
        >
          The check {check?.passed ? "passed" : "failed"}: <code className="text-xs">{check?.command}</code>
        </Event>
      );
    }
    case "conflict":
      return (
        <Event icon={<GitMerge size={15} className="text-warn" />} at={at} below={<Quoted text={text} />}>
          It conflicted with main, and went back to its author.
        </Event>
      );
    case "change":
      return (
        <Event
          icon={<Pencil size={13} />}
          at={at}
          by={by}
          below={
            before && (
              <Folded name="What it said before">
                <Quoted text={before} />
              </Folded>
            )
          }
        >
          {by ? text.charAt(0).toLowerCase() + text.slice(1) : text}
        </Event>
      );
    case "status": {
      if (status === "review" && text) return <Comment item={item} did={<>handed in {named}</>} />;
      // What is said on finishing was said on handing in, and whoever stops a task gives no reason.
      const reason = status !== "done" && !(by && status === "paused") && text;
      return (
        <Event icon={<StatusIcon status={status} />} at={at} by={by} below={reason && <Quoted text={reason} />}>
          {status === "done" && commit ? <>It was merged as {named}.</> : moves[status][by ? 0 : 1]}
        </Event>
      );
    }
  }
});

type EventProps = { icon: ReactNode; at: string; by?: string; below?: ReactNode; children: ReactNode };

function Event({ icon, at, by, below, children }: EventProps): ReactNode {
  return (
    <div className="grid grid-cols-[1.25rem_minmax(0,1fr)_auto] gap-x-2 gap-y-1 px-3.25 text-sm text-muted">
      <span aria-hidden className="grid size-5 place-items-center">
        {icon}
      </span>
      <p className="wrap-anywhere">
        {by && <span className="font-medium text-ink">{by} </span>}
        {children}
      </p>
      <time dateTime={at} className="text-xs leading-5">
        {when(at)}
      </time>
      {below && <div className="col-span-2 col-start-2">{below}</div>}
    </div>
  );
}

function Quoted({ text }: { text: string }): ReactNode {
  return <p className="border-l-2 pl-2.5 whitespace-pre-wrap wrap-anywhere">{text}</p>;
}

function Folded({
  name,
  startsOpen = false,
  children,
}: {
  name: string;
  startsOpen?: boolean;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="w-fit text-xs hover:text-ink">{name}</summary>
      {isOpen && <div className="mt-1">{children}</div>}
    </details>
  );
}
