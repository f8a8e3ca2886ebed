import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { ListedSandbox, SandboxListing, SandboxWork } from "../../src/protocol/sandbox.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { useRights } from "../org/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { duration } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { memory } from "./memory.ts";

/** Memory and age change with no event to say so. */
const pollMs = 2000;

const states = {
  starting: { name: "Starting", dot: "bg-warn" },
  busy: { name: "At work", dot: "bg-good" },
  idle: { name: "Idle", dot: "bg-edge" },
  waiting: { name: "Waiting", dot: "border border-warn" },
};

export function SandboxList(): ReactNode {
  const listing = useQuery({
    queryKey: ["/sandboxes"],
    meta: { resources: ["sandbox", "pool"] },
    queryFn: () => api<SandboxListing>("GET", "/sandboxes"),
    refetchInterval: pollMs,
    gcTime: 0,
  });
  return (
    <Section title="Sandboxes" about="One starts when an agent runs something, and goes after two idle minutes.">
      <Loaded query={listing}>{(data) => <Listing {...data} now={listing.dataUpdatedAt} />}</Loaded>
    </Section>
  );
}

function Listing({ items, waiting, pool, now }: SandboxListing & { now: number }): ReactNode {
  const { isAdmin } = useRights();
  const [ending, setEnding] = useState<ListedSandbox>();
  const age = (since: string): string => duration(Math.max(1, (now - Date.parse(since)) / 1000));
  return (
    <>
      {pool && (
        <div className="flex flex-col gap-1.5">
          {/* A full pool is no alarm, so this is not the gauge of budgets. */}
          <div aria-hidden className="h-1.5 overflow-hidden rounded-full bg-line">
            <div className="h-full bg-accent" style={{ width: `${(100 * pool.countedBytes) / pool.budgetBytes}%` }} />
          </div>
          <p className="text-xs text-muted">
            {memory(pool.countedBytes)} of the pool's {memory(pool.budgetBytes)} is set aside. Tasks leave{" "}
            {memory(pool.heldForChatBytes)} for chat.
          </p>
        </div>
      )}
      {items.length === 0 ? (
        <p className="rounded-lg border border-dashed px-3 py-6 text-center text-sm text-muted">
          No sandbox is running.
        </p>
      ) : (
        <ul aria-label="Sandboxes" className="divide-y rounded-lg border">
          {items.map((sandbox) => (
            <Row key={sandbox.id} {...sandbox} facts={[memoryOf(sandbox), `up ${age(sandbox.startedAt)}`]}>
              {isAdmin && (
                <Button
                  look="quiet"
                  aria-label={`End the sandbox of ${nameOf(sandbox)}`}
                  onClick={() => setEnding(sandbox)}
                >
                  End
                </Button>
              )}
            </Row>
          ))}
        </ul>
      )}
      {waiting.length > 0 && (
        <div className="flex flex-col gap-2">
          <h3 className="text-sm font-medium">Next in line</h3>
          <ol aria-label="Waiting for a sandbox" className="divide-y rounded-lg border">
            {waiting.map((waiter) => (
              <Row key={waiter.id} {...waiter} state="waiting" facts={[age(waiter.since)]} />
            ))}
          </ol>
        </div>
      )}
      {ending && <EndDialog sandbox={ending} onClose={() => setEnding(undefined)} />}
    </>
  );
}

function memoryOf({ memoryBytes, memoryLimitBytes }: ListedSandbox): string {
  if (memoryBytes === null) return "";
  return memoryLimitBytes ? `${memory(memoryBytes)} of ${memory(memoryLimitBytes)}` : memory(memoryBytes);
}

function wordsOf({ kind, task, title }: SandboxWork): string {
  if (kind === "standby") return "Ready for the next chat";
  if (kind === "service") return "A connected service";
  if (kind === "chat") return title ? `Chat: ${title}` : "A private chat";
  if (!task) return kind === "check" ? "The project's check" : "A task";
  return kind === "check" ? `Checking ${task}` : `${task} ${title}`;
}

const nameOf = ({ project, work }: ListedSandbox): string => work.task ?? `${project} (${wordsOf(work)})`;

type RowProps = {
  project: string;
  state: keyof typeof states;
  work: SandboxWork;
  facts: string[];
  children?: ReactNode;
};

function Row({ project, state, work, facts, children }: RowProps): ReactNode {
  return (
    <li className="flex items-center gap-3 py-2 pr-2 pl-3">
      <span aria-hidden className={`size-2 shrink-0 rounded-full ${states[state].dot}`} />
      <div className="min-w-0 flex-1">
        <p className={`truncate text-sm ${state === "idle" ? "text-muted" : "font-medium"}`}>
          {work.task ? (
            <Link href={`/tasks/${work.task}`} className="hover:underline">
              {wordsOf(work)}
            </Link>
          ) : (
            wordsOf(work)
          )}
        </p>
        <p className="text-xs text-muted tabular-nums">
          {[project, states[state].name, ...facts].filter(Boolean).join(" · ")}
        </p>
      </div>
      {children}
    </li>
  );
}

function EndDialog({ sandbox, onClose }: { sandbox: ListedSandbox; onClose(): void }): ReactNode {
  const end = useAction(() => api("DELETE", `/sandboxes/${sandbox.id}`).then(onClose), "sandbox");
  return (
    <ConfirmDialog title={`End the sandbox of ${nameOf(sandbox)}?`} label="End sandbox" action={end} onClose={onClose}>
      <p>Whatever runs in it is ended. The work goes on in a new sandbox, with its files as last saved.</p>
    </ConfirmDialog>
  );
}
