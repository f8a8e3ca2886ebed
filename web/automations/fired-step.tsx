import { Clock } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FiredStep } from "../../src/protocol/automations.ts";
import type { Entry } from "../../src/protocol/chat.ts";
import { FoldedQuote } from "../chat/folded-quote.tsx";
import { when } from "../ui/format.ts";
import { automationPath } from "./queries.ts";
import { sources } from "./statuses.tsx";

/** The message with which an automation begins a step. */
export function FiredStepLine({ entry, fired }: { entry: Entry; fired: FiredStep }): ReactNode {
  const { text, outside, createdAt } = entry;
  const { automationId, title, source, step, steps } = fired;
  const facts = [step === 1 && sources[source], steps > 1 && `Step ${step} of ${steps}`, when(createdAt)];
  return (
    <div className="mt-3 flex flex-col gap-1 rounded-xl border bg-panel px-3.5 py-2.5 text-sm">
      <p className="flex flex-wrap items-center gap-x-2 text-xs text-muted">
        <Clock size={13} />
        <Link href={automationPath(automationId)} className="link font-medium wrap-anywhere">
          {title}
        </Link>
        {facts.filter(Boolean).join(" · ")}
      </p>
      <p className="whitespace-pre-wrap wrap-anywhere">{text}</p>
      {outside && <FoldedQuote label={`From ${outside.source}`} text={outside.text} />}
    </div>
  );
}
