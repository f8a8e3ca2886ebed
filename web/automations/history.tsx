import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Firing } from "../../src/protocol/automations.ts";
import { Section } from "../settings/section.tsx";
import { threadPath } from "../threads/place.ts";
import { count, duration, fineDollars, when } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { More } from "./more.tsx";
import { automationPath, usePages } from "./queries.ts";
import { Status, sources } from "./statuses.tsx";

const useFirings = (id: string): UseInfiniteQueryResult<Firing[]> => usePages(`${automationPath(id)}/firings`);

/** Beside Run now, since the history may be out of sight. */
export function LatestRun({ id }: { id: string }): ReactNode {
  const latest = useFirings(id).data?.[0];
  return (
    <output
      aria-label="Latest run"
      className="flex items-center gap-1.5 px-1 text-sm text-muted max-sm:order-last max-sm:w-full"
    >
      {latest && (
        <>
          <Status status={latest.status} /> · {when(latest.dueAt)}
        </>
      )}
    </output>
  );
}

export function History({ id }: { id: string }): ReactNode {
  const query = useFirings(id);
  return (
    <Section title="History">
      <Loaded query={query}>
        {(firings) =>
          firings.length === 0 ? (
            <p className="text-sm text-muted">It has not run yet.</p>
          ) : (
            <ul aria-label="History" className="divide-y rounded-lg border bg-raised text-sm">
              {firings.map((firing, index) => (
                <Run key={firing.id} firing={firing} isLatest={index === 0} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={query} />
    </Section>
  );
}

function Run({ firing, isLatest }: { firing: Firing; isLatest: boolean }): ReactNode {
  const { status, source, dueAt, startedAt, endedAt, skipped, note, costMicros, conversationId, seq } = firing;
  // A link into the log shows that part of it as it stood, and not a reply or a card that is under way.
  const place = endedAt && !isLatest ? `?at=${seq}` : "";
  const facts = [
    when(dueAt),
    sources[source],
    startedAt && endedAt && duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000),
    costMicros > 0 && fineDollars(costMicros),
  ];
  return (
    <li className="flex items-start gap-3 px-3 py-2">
      <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-3">
        <span className="flex w-30">
          <Status status={status} />
        </span>
        <span className="text-muted">{facts.filter(Boolean).join(" · ")}</span>
        {skipped > 0 && (
          <p className="w-full text-muted">
            It also stands for {skipped === 100 && "at least "}
            {count(skipped, "later time")} that passed before it could start.
          </p>
        )}
        {note && <p className="w-full text-muted wrap-anywhere">{note}</p>}
      </div>
      {conversationId && (
        <Link href={threadPath(conversationId) + place} aria-label={`Open the run of ${when(dueAt)}`} className="link">
          Open
        </Link>
      )}
    </li>
  );
}
