import { memo, type ReactNode, useState } from "react";
import type { Entry, Topic } from "../../src/protocol/chat.ts";
import type { StoredFile } from "../../src/protocol/files.ts";
import { mentionsIn } from "../../src/protocol/mentions.ts";
import type { Subject } from "../../src/protocol/thread-files.ts";
import { useMe } from "../api/queries.ts";
import { SentSubject } from "../composer/subject.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { Chip } from "../ui/chip.tsx";
import { when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";
import { AttachmentList } from "./attachment-list.tsx";
import { useSurroundings } from "./conversation-context.ts";
import type { LiveTurn } from "./conversation-state.ts";
import { FoldedQuote } from "./folded-quote.tsx";
import { ConvertButton, ReplyActions } from "./message-actions.tsx";
import { NoticeLine } from "./notice-line.tsx";
import { splitQuote } from "./quotes.ts";
import { ReceiptCard } from "./receipt-card.tsx";
import { TopicLabel } from "./topic-label.tsx";

export function Byline({ name, at, children }: { name: string; at?: string; children?: ReactNode }): ReactNode {
  return (
    <div className="mt-3 -mb-1.5 flex items-center gap-2.5">
      <Monogram name={name} />
      <span className="text-sm font-semibold">{name}</span>
      {at && (
        <time dateTime={at} className="text-xs text-muted">
          {when(at)}
        </time>
      )}
      {children}
    </div>
  );
}

/** Lines up under the name in a byline. */
export function Indented({ children }: { children: ReactNode }): ReactNode {
  return <div className="min-w-0 pl-9.5">{children}</div>;
}

type BubbleProps = {
  text: string;
  files?: StoredFile[];
  topic?: Topic;
  subject?: Subject;
  waiting?: boolean;
  beside?: ReactNode;
  children?: ReactNode;
};

/** Dashed while it has not yet reached the agent. */
export function Bubble({ text, files, topic, subject, waiting, beside, children }: BubbleProps): ReactNode {
  const { quote, rest } = splitQuote(text);
  return (
    <div className="group mt-3 flex flex-col items-end gap-1">
      <div className="flex max-w-full items-center gap-1 pl-2">
        <span className="flex w-7 shrink-0 justify-end">{beside}</span>
        <div className="flex min-w-0 flex-col items-end gap-1.5">
          {topic && <TopicLabel topic={topic} />}
          {subject && <SentSubject subject={subject} />}
          <AttachmentList files={files} className="justify-end" />
          {text && (
            <p
              data-bubble
              className={`max-w-full whitespace-pre-wrap rounded-2xl border px-3.5 py-2 wrap-anywhere ${waiting ? "border-dashed border-edge text-muted" : "border-wash bg-wash"}`}
            >
              {quote && (
                <span className="my-1 block border-l-2 border-edge pl-2.5 text-sm text-muted">
                  <span className="block text-xs font-medium">Asking about</span>
                  {quote}
                </span>
              )}
              {rest}
            </p>
          )}
        </div>
      </div>
      {children && <div className="flex flex-wrap items-center justify-end gap-x-2 text-xs text-muted">{children}</div>}
    </div>
  );
}

/** The person's own, a colleague's, or one that an agent passed on. A run's or a subagent's first is its brief. */
function Incoming({ entry }: { entry: Entry }): ReactNode {
  const { text, author, attachments, about, outside } = entry;
  const quote = outside && <FoldedQuote label={`From ${outside.source}`} text={outside.text} />;
  const isBrief = ["run", "delegate"].includes(useSurroundings().kind) && entry.seq === 1;
  const myId = useMe().data?.id;
  if (author.kind === "person" && (author.id ?? myId) === myId && !isBrief) {
    return (
      <Bubble text={text} files={attachments} topic={about} subject={entry} beside={<ConvertButton entry={entry} />}>
        {quote}
      </Bubble>
    );
  }
  if (author.kind !== "agent" && !isBrief) {
    return (
      <>
        <Byline name={author.name} at={entry.createdAt} />
        <div className="group flex gap-1 pl-9.5">
          <div className="flex min-w-0 flex-1 flex-col gap-1.5">
            {entry.context && <FoldedQuote label="What was said before this" text={entry.context} />}
            {about && <TopicLabel topic={about} />}
            <p className="whitespace-pre-wrap wrap-anywhere">{text}</p>
            {quote}
            <AttachmentList files={attachments} />
          </div>
          <ConvertButton entry={entry} />
        </div>
      </>
    );
  }
  return (
    <div className="mt-2 flex flex-col gap-1.5 rounded-lg border bg-panel px-4 py-3">
      <p className="text-xs font-medium text-muted">
        {isBrief ? "Brief" : "Message"} from {author.name}
      </p>
      <Markdown text={text} />
      {quote}
      <AttachmentList files={attachments} />
    </div>
  );
}

/** An agent cannot call on a teammate. Naming one only offers the person a draft that does. */
function Reply({ entry }: { entry: Entry }): ReactNode {
  const { text, author, status } = entry;
  const { id, kind, agents, canWrite, draft } = useSurroundings();
  const named =
    kind === "room" && canWrite
      ? mentionsIn(text).filter((handle) => handle !== author.handle && agents.includes(handle))
      : [];
  return (
    <div className="group pl-9.5">
      <div data-reply-in={id}>
        <Markdown text={text} />
        <AttachmentList files={entry.attachments} />
        {status !== "complete" && <p className="mt-1 text-xs font-medium text-warn">Interrupted</p>}
        {named.length > 0 && (
          <div className="mt-2 flex flex-wrap gap-1.5">
            {named.map((handle) => (
              <Chip key={handle} onClick={() => draft(`@${handle} `)}>
                Ask @{handle}
              </Chip>
            ))}
          </div>
        )}
      </div>
      <ReplyActions entry={entry} />
    </div>
  );
}

function SummaryLine({ entry: { text, author } }: { entry: Entry }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="my-1 text-sm" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="flex items-center gap-3 rounded-sm text-xs text-muted before:flex-1 before:border-t before:border-line after:flex-1 after:border-t after:border-line hover:text-ink">
        {author.kind === "person" ? `${author.name} changed the summary` : "Earlier messages were compacted"}
      </summary>
      {open && (
        <div className="mt-2 rounded-lg border bg-panel px-4 py-3">
          <Markdown text={text || "The summary was deleted."} />
        </div>
      )}
    </details>
  );
}

/** Any entry but a tool's or a card. */
export const EntryView = memo(({ entry }: { entry: Entry }) => {
  const { type, text, status, receipt, notice } = entry;
  if (type === "message") return status ? <Reply entry={entry} /> : <Incoming entry={entry} />;
  if (type === "summary") return <SummaryLine entry={entry} />;
  return (
    <Indented>
      {receipt ? <ReceiptCard text={text} receipt={receipt} /> : notice && <NoticeLine text={text} notice={notice} />}
    </Indented>
  );
});

/** The dots stay for as long as the agent works, under whatever it has said so far. */
export function LiveReply({ live, agentName }: { live: LiveTurn; agentName: string }): ReactNode {
  return (
    <Indented>
      <div className="flex flex-col gap-2">
        {live.text && <Markdown text={live.text} streaming />}
        <output aria-label={`${agentName} is working`} className="flex h-6 items-center gap-2.5 text-sm text-muted">
          <span aria-hidden className="flex gap-1">
            {["[animation-delay:-600ms]", "[animation-delay:-300ms]", ""].map((delay) => (
              <span
                key={delay}
                className={`size-1.5 animate-pulse rounded-full bg-accent [animation-duration:1.2s] ${delay}`}
              />
            ))}
          </span>
          <span className="truncate">{live.stopping ? "Stopping" : live.activity}</span>
        </output>
      </div>
    </Indented>
  );
}
