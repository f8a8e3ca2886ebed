import { ScanEye } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { Focus, FocusSource } from "../../src/protocol/focus.ts";
import { api } from "../api/client.ts";
import { refreshConversation } from "../api/conversations.ts";
import { useAction, useApi } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Form } from "../ui/form.tsx";
import { count, fineDollars } from "../ui/format.ts";
import { WithSettingsLinks } from "../ui/settings-links.tsx";
import { useScreenPicker } from "./screen-picker.tsx";
import { shares, stopShare } from "./shares.ts";
import { kinds, StartDialog, type Starting } from "./start-dialog.tsx";

const box = "mb-1.5 rounded-xl border bg-panel text-sm";
const line = "flex min-h-8.5 items-center gap-2 pr-1 pl-3";
const small = "h-6.5! px-2!";

const statuses: Record<Focus["status"], { name: string; dot: string }> = {
  watching: { name: "Watching", dot: "bg-good" },
  working: { name: "At work", dot: "bg-accent motion-safe:animate-pulse" },
  waiting: { name: "Needs you", dot: "bg-warn" },
  held: { name: "On hold", dot: "bg-muted" },
};

const nameOf = (source: FocusSource): string =>
  source.kind === "screen" ? "A shared screen" : source.kind === "log" ? source.path : source.command;

export type Props = Starting & { isSettingUp: boolean; onSetUp(isOpen: boolean): void };

/** Above the composer in Focus mode: the way to start one, or the one that is going on. */
export function FocusStrip({ isSettingUp, onSetUp, ...starting }: Props): ReactNode {
  const { id, choice } = starting.thread;
  return (
    <section aria-label="Focus" className={box}>
      {choice?.focus ? (
        <Ongoing threadId={id} />
      ) : (
        <div className={line}>
          <ScanEye size={14} className="shrink-0 text-muted" />
          <p className="min-w-0 flex-1 truncate text-muted">Nothing is being watched.</p>
          <Button className={small} onClick={() => onSetUp(true)}>
            Choose what to watch
          </Button>
        </div>
      )}
      {isSettingUp && <StartDialog {...starting} onClose={() => onSetUp(false)} />}
    </section>
  );
}

function Ongoing({ threadId }: { threadId: string }): ReactNode {
  const path = `/conversations/${threadId}/focus`;
  const { data: focus, error } = useApi<Focus>(path, ["focus", "usage"]);
  const share = shares.use()[threadId];
  const [isSharingAgain, setSharingAgain] = useState(false);
  const surroundings = useSurroundings();
  const resume = useAction(() => api("POST", `${path}/resume`), "focus");
  const end = useAction(async () => {
    await api("DELETE", path);
    stopShare(threadId);
    refreshConversation(threadId);
    surroundings.focus();
  });
  const heldId = focus?.status === "held" ? focus.id : undefined;
  useEffect(() => {
    if (heldId) stopShare(threadId, heldId);
  }, [heldId, threadId]);

  const ender = (
    <Button className={small} busy={end.isPending} onClick={() => end.mutate()}>
      End focus
    </Button>
  );
  if (!focus)
    return (
      <div className={line}>
        <p className="min-w-0 flex-1 truncate text-muted">{error?.message ?? "Loading the focus…"}</p>
        {ender}
      </div>
    );

  const { source, status, rounds, costMicros, allowExecution, instruction } = focus;
  const { Icon } = kinds[source.kind];
  const isScreen = source.kind === "screen";
  const note = (isScreen && status === "held" && typeof share === "string" && share) || focus.note;
  const problem = (end.error ?? resume.error)?.message;
  return (
    <>
      <div className={line}>
        <output className="flex shrink-0 items-center gap-2 font-medium">
          <span className={`mx-0.75 size-2 rounded-full ${statuses[status].dot}`} /> {statuses[status].name}
        </output>
        <Icon size={14} className="shrink-0 text-muted" />
        <span title={nameOf(source)} className={`min-w-0 flex-1 truncate ${isScreen ? "" : "font-mono text-xs"}`}>
          {nameOf(source)}
        </span>
        {ender}
      </div>
      <p className="flex gap-3 pr-3 pb-2 pl-8.5 text-xs text-muted">
        <span title={instruction} className="min-w-0 flex-1 truncate">
          {instruction}
        </span>
        <span className="shrink-0 tabular-nums">
          {allowExecution ? "May execute" : "Reads only"} · {count(rounds, "round")} · {fineDollars(costMicros)}
        </span>
      </p>
      {(note || problem) && (
        <div className={`${line} border-t py-1`}>
          <p
            role={problem ? "alert" : undefined}
            className={`line-clamp-3 min-w-0 flex-1 pl-5.5 wrap-anywhere ${problem ? "text-bad" : "text-muted"}`}
          >
            <WithSettingsLinks text={problem ?? note ?? ""} />
          </p>
          {status === "held" && (
            <Button
              look="primary"
              className={small}
              busy={resume.isPending}
              onClick={() => (isScreen ? setSharingAgain(true) : resume.mutate())}
            >
              {isScreen ? "Share again" : "Resume"}
            </Button>
          )}
        </div>
      )}
      {isSharingAgain && <ShareAgain threadId={threadId} onClose={() => setSharingAgain(false)} />}
    </>
  );
}

function ShareAgain({ threadId, onClose }: { threadId: string; onClose(): void }): ReactNode {
  const screen = useScreenPicker(threadId, () => resume.reset());
  const resume = useAction(async () => {
    const share = screen.require();
    share(threadId, (await api<Focus>("POST", `/conversations/${threadId}/focus/resume`)).id);
    onClose();
  }, "focus");
  return (
    <Dialog title="Share again" isWide onClose={onClose}>
      <Form
        onSubmit={() => resume.mutate()}
        error={resume.error}
        actions={<Actions action={resume} label="Resume" onCancel={onClose} />}
      >
        {screen.picker}
      </Form>
    </Dialog>
  );
}
