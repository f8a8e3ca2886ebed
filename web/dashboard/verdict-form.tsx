import { Check } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import type { Changes } from "../../src/protocol/overview.ts";
import type { Task, Verdict } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { count } from "../ui/format.ts";
import { ReplyBox } from "./reply-box.tsx";

/** New work can appear under the pointer, and a click that was meant for something else must not approve it. */
const armingMs = 500;

/** A verdict names the commit on show, so nothing newer passes under it. */
export function VerdictForm({ task: { key, submitted }, changes }: { task: Task; changes?: Changes }): ReactNode {
  const [isRejecting, setRejecting] = useState(false);
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingMs);
    return () => clearTimeout(timer);
  }, []);
  const give = (verdict: Verdict, comment?: string): Promise<void> =>
    api("POST", `/tasks/${key}/review`, { verdict, comment, commit: submitted });
  const approve = useAction(() => give("approve"), "task");
  return (
    <>
      {changes && <ChangedFiles changes={changes} />}
      {approve.error && <Callout tone="bad">{approve.error.message}</Callout>}
      {isRejecting ? (
        <ReplyBox
          draftKey={`verdict:${key}`}
          label="What should change?"
          action="Send back"
          autoFocus
          onSend={(comment) => give("request_changes", comment)}
          onCancel={() => setRejecting(false)}
        />
      ) : (
        <div className="flex flex-wrap items-center gap-2">
          <Button
            look="primary"
            icon={Check}
            disabled={!isArmed}
            busy={approve.isPending}
            onClick={() => approve.mutate()}
          >
            Approve
          </Button>
          <Button onClick={() => setRejecting(true)}>Request changes</Button>
          <Link href={`/tasks/${key}?tab=changes`} className="link ml-auto text-xs">
            Read the diff
          </Link>
        </div>
      )}
    </>
  );
}

function ChangedFiles({ changes: { files, total } }: { changes: Changes }): ReactNode {
  if (total === 0) return <p className="text-sm text-muted">It changes no files.</p>;
  return (
    <ul aria-label="Changed files" className="flex flex-col gap-1 rounded-lg border bg-panel px-3 py-2 text-xs">
      {files.map(({ path, added, removed }) => (
        <li key={path} className="flex gap-2 font-mono">
          <span title={path} className="flex-1 truncate">
            {path}
          </span>
          <span className="text-good">+{added}</span>
          <span className="text-bad">−{removed}</span>
        </li>
      ))}
      {total > files.length && <li className="text-muted">and {count(total - files.length, "more file")}</li>}
    </ul>
  );
}
