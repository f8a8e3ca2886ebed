import { Clock, CornerDownRight, Hand, Hash, type LucideIcon, MessageSquare, Radio, Smartphone } from "lucide-react";
import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { Monogram } from "../ui/monogram.tsx";
import type { Listed } from "./listing.ts";

const icons: Partial<Record<Conversation["kind"], LucideIcon>> = {
  room: Hash,
  app: Smartphone,
  channel: Radio,
  thread: MessageSquare,
  delegate: CornerDownRight,
};

export function RoomMark({ title, kind = "stream" }: { title: string; kind?: Conversation["kind"] }): ReactNode {
  const Icon = icons[kind];
  if (!Icon) return <Monogram name={title} />;
  return (
    <span aria-hidden className="grid size-7 shrink-0 place-items-center rounded-lg border bg-raised text-muted">
      <Icon size={14} />
    </span>
  );
}

export function Unread({ count, className = "" }: { count: number; className?: string }): ReactNode {
  if (count === 0) return null;
  return (
    <span
      className={`grid h-4.5 min-w-4.5 shrink-0 place-items-center rounded-full bg-accent px-1 text-[11px] leading-none font-semibold text-on-accent tabular-nums ${className}`}
    >
      {Math.min(count, 99)}
      <span className="sr-only"> unread</span>
    </span>
  );
}

export function Marks({
  conversation: { sentBy, automationId, working, needsYou, unread },
}: {
  conversation: Conversation;
}): ReactNode {
  return (
    <>
      {sentBy && <CornerDownRight size={13} role="img" aria-label="Linked" className="shrink-0 text-muted" />}
      {automationId && <Clock size={13} role="img" aria-label="Automation" className="shrink-0 text-muted" />}
      {working && !needsYou && (
        <span role="img" aria-label="Working" className="mx-1 size-1.5 shrink-0 animate-pulse rounded-full bg-accent" />
      )}
      {needsYou && <Hand size={14} role="img" aria-label="Needs you" className="shrink-0 text-warn" />}
      <Unread count={unread} />
    </>
  );
}

/** The inside of a chat card, and of a row in the switcher. */
export function ListedRow({
  listed: { title, about, project, conversation },
  withProject,
}: {
  listed: Listed;
  withProject?: boolean;
}): ReactNode {
  const { kind, preview, unread = 0 } = conversation ?? {};
  const speaker = preview && preview.author !== title && kind !== "stream" ? `${preview.author}: ` : "";
  return (
    <>
      <RoomMark title={title} kind={kind} />
      <span className="flex min-w-0 flex-1 flex-col text-left">
        <span className={`truncate text-sm leading-4.5 ${unread > 0 ? "font-semibold" : "font-medium"}`}>
          {title}
          {kind === "channel" && <span className="font-normal text-muted"> · {conversation?.app}</span>}
          {withProject && project !== "HQ" && <span className="font-normal text-muted"> · {project}</span>}
        </span>
        <span className={`truncate text-xs leading-4 ${unread > 0 ? "" : "text-muted"}`}>
          {preview ? speaker + preview.text : about}
        </span>
      </span>
      {conversation && <Marks conversation={conversation} />}
    </>
  );
}
