import type { ReactNode } from "react";
import { FiredStepLine } from "../automations/fired-step.tsx";
import type { FrameProps } from "../chat/conversation-context.ts";
import { Indented } from "../chat/messages.tsx";
import { RoundLine } from "../focus/round-line.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { OwnMessage } from "./own-message.tsx";
import { PlanCard } from "./plan-card.tsx";
import { SetAside } from "./set-aside.tsx";
import { Report, SubagentLine } from "./subagent-line.tsx";

/** The message that Implement sends. It holds the whole plan, as Markdown, if that was edited. */
function Acceptance({ text }: { text: string }): ReactNode {
  return (
    <div className="mt-3 ml-auto w-fit max-w-[calc(100%-2.375rem)] rounded-2xl bg-wash px-3.5 py-2">
      <Markdown text={text} />
    </div>
  );
}

function Body({ row, children }: Omit<FrameProps, "byline">): ReactNode {
  const { entry, items, sent, planOutcome, previous } = row;
  if (sent)
    return (
      <Indented>
        <SubagentLine sent={sent} />
      </Indented>
    );
  if (items || entry.type !== "message") return children;
  if (entry.round) return <RoundLine entry={entry} />;
  if (entry.delegate)
    return (
      <Indented>
        <Report entry={entry} of={entry.delegate} />
      </Indented>
    );
  if (entry.fired) return <FiredStepLine entry={entry} fired={entry.fired} />;
  if (entry.plan)
    return (
      <Indented>
        <PlanCard entry={entry} offered={entry.plan} outcome={planOutcome?.action} />
      </Indented>
    );
  if (entry.author.kind !== "person") return children;
  return (
    <OwnMessage entry={entry} previous={previous}>
      {entry.planOutcome ? <Acceptance text={entry.text} /> : children}
    </OwnMessage>
  );
}

export function ThreadRow({ row, byline, children }: FrameProps): ReactNode {
  return (
    <>
      <SetAside from={row.aboveSeq} to={row.entry.seq} />
      {byline}
      <Body row={row}>{children}</Body>
    </>
  );
}
