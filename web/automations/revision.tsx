import { ChevronRight, PanelRightOpen } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Revision } from "../../src/protocol/automations.ts";
import type { Entry } from "../../src/protocol/chat.ts";
import { describeTriggers } from "../../src/protocol/schedules.ts";
import { api } from "../api/client.ts";
import { useAction, useMe } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { useConversation } from "../chat/conversation-store.ts";
import { pane } from "../threads/pane.ts";
import { threadPath } from "../threads/place.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { isNarrow } from "../ui/device.ts";
import { Canvas, dotted } from "./canvas.tsx";
import { CanvasPane } from "./canvas-pane.tsx";
import { automationPath, isGone, useAutomation } from "./queries.ts";

const paneName = "automation";

function showCanvas(threadId: string, seq: number, isUnasked = false): void {
  const content = <CanvasPane key={seq} threadId={threadId} seq={seq} />;
  pane.set({ threadId, name: paneName, title: "Automation", content, isUnasked });
  if (location.pathname !== threadPath(threadId)) navigate(threadPath(threadId));
}

/** The canvas follows the newest revision, and in Automate mode opens by itself where there is room. */
function useFollow(threadId: string, seq: number, isNewest: boolean, isAutomating: boolean): void {
  useEffect(() => {
    if (!isNewest || location.pathname !== threadPath(threadId)) return;
    const shown = pane.get();
    if (shown ? shown.name === paneName : isAutomating && !isNarrow.get()) showCanvas(threadId, seq, true);
  }, [threadId, seq, isNewest, isAutomating]);
}

/** An automation that an agent has drawn up or saved, as one line of its reply. */
export function RevisionLine({ entry }: { entry: Entry }): ReactNode {
  const { id, kind, canWrite } = useSurroundings();
  const [{ entries, live }] = useConversation(id);
  const { seq } = entry;
  const revision = entry.automation as Revision;
  const later = entries?.filter((one) => one.automation && one.seq > seq) ?? [];
  const isAutomating = entries?.findLast(({ choice }) => choice)?.choice?.mode === "automate";
  useFollow(id, seq, later.length === 0, isAutomating);
  const awaitsApproval =
    canWrite && !revision.isSaved && !live && !later.some(({ automation }) => automation?.id === revision.id);
  const approve = useAction(() => api("POST", `/conversations/${id}/automations`, { seq }), "automation");
  const [isOpen, setOpen] = useState(false);

  const { title } = revision.definition;
  const state = revision.isSaved ? "Saved automation" : awaitsApproval ? "Ready for approval" : "Draft";
  return (
    <section
      aria-label={`${state}: ${title}`}
      className={`rounded-xl border text-sm ${awaitsApproval ? "border-accent/50" : ""}`}
    >
      <div className="flex items-center gap-1 pr-1">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
          className="flex min-h-9 min-w-0 flex-1 items-center gap-2 rounded-xl py-1 pr-1 pl-3 text-left"
        >
          <ChevronRight size={14} className={`shrink-0 text-muted transition-transform ${isOpen ? "rotate-90" : ""}`} />
          <span className="flex min-w-0 flex-wrap gap-x-2">
            <span className="text-muted">{state}</span> <span className="truncate font-medium">{title}</span>
          </span>
        </button>
        {revision.isSaved && kind !== "channel" && <EditLink id={revision.id} isShared={kind === "room"} />}
        {kind === "thread" && (
          <IconButton
            icon={PanelRightOpen}
            label={`Show ${title} on the canvas`}
            onClick={() => showCanvas(id, seq)}
            className="h-7! w-7! [&>svg]:size-3.5"
          />
        )}
      </div>
      {isOpen && (
        <div className={`border-t p-3 last:rounded-b-xl ${dotted}`}>
          <Canvas {...revision} />
        </div>
      )}
      {awaitsApproval && (
        <div className="flex flex-col gap-2 border-t p-3">
          {approve.error && <Callout tone="bad">{approve.error.message}</Callout>}
          <div className="flex items-center gap-3">
            <p className="min-w-0 flex-1 text-muted tabular-nums">
              {describeTriggers(revision.definition).join(". ")}. It will act in your name.
            </p>
            <Button look="primary" busy={approve.isPending} onClick={() => approve.mutate()}>
              Approve
            </Button>
          </div>
        </div>
      )}
    </section>
  );
}

/** In a room, one that cannot be found may only be someone else's. */
function EditLink({ id, isShared }: { id: string; isShared: boolean }): ReactNode {
  const query = useAutomation(id);
  const myId = useMe().data?.id;
  if (isGone(query)) return !isShared && <span className="px-2 text-muted">Deleted</span>;
  return (
    query.data?.author.id === myId && (
      <Link href={`${automationPath(id)}/edit`} className="link px-2">
        Edit
      </Link>
    )
  );
}
