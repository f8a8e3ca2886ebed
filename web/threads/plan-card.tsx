import { Check, ListTodo, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { Plan, PlanDecision } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";
import { useAction, useProjects } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { ReplyActions } from "../chat/message-actions.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { useRights } from "../org/queries.ts";
import { Button } from "../ui/button.tsx";
import { count } from "../ui/format.ts";
import { SmallSelect } from "../ui/small-select.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import { PlanEditor, tidied } from "./plan-editor.tsx";
import { useThread } from "./thread-context.ts";
import { pick, pickedFor } from "./use-choice.ts";

type Action = PlanDecision["action"];

const outcomes: Record<Action, string> = { implement: "Accepted", file: "Filed as tasks", dismiss: "Dismissed" };

export function PlanCard({ entry, offered, outcome }: { entry: Entry; offered: Plan; outcome?: Action }): ReactNode {
  const { thread, isReplying } = useThread();
  const { id, canWrite, focus } = useSurroundings();
  const { mayChange } = useRights();
  // An edit is a draft like any other, and survives a reload.
  const [edited, setEdited] = useStoredJson<Plan>(`plan:${id}:${entry.seq}`);
  const [isFiling, setFiling] = useState(false);
  const decide = useAction(async ({ action, project }: Omit<PlanDecision, "plan">) => {
    const plan = edited && action !== "dismiss" ? tidied(edited) : undefined;
    const isChanged = JSON.stringify(plan) !== JSON.stringify(tidied(offered));
    // Implement sends a message, which is owed the model that has been picked.
    const { mode: _, ...picked } = pickedFor(id) ?? {};
    if (action === "implement" && Object.keys(picked).length > 0) await api("PATCH", `/conversations/${id}`, picked);
    await api("POST", `/conversations/${id}/plans/${entry.seq}`, {
      action,
      project,
      plan: isChanged ? plan : undefined,
    });
    if (action === "implement") pick(id, { mode: "agent" });
    setEdited(undefined);
    setFiling(false);
    focus();
  });
  const isOpen = canWrite && !outcome;
  const button = (action: Action): { busy: boolean; disabled: boolean } => {
    const busy = decide.isPending && decide.variables.action === action;
    return { busy, disabled: !busy && (isReplying || decide.isPending) };
  };

  return (
    <div className="group">
      <section
        aria-label="Plan"
        className={`flex flex-col gap-3 rounded-xl border bg-raised p-4 ${isOpen ? "border-accent/50 shadow-xs" : ""}`}
      >
        <p className="flex items-center gap-1.5 text-xs font-medium text-muted">
          <ListTodo size={14} /> Plan
          {outcome && (
            <span className={`ml-auto flex items-center gap-1 ${outcome === "dismiss" ? "" : "text-good"}`}>
              {outcome !== "dismiss" && <Check size={13} />} {outcomes[outcome]}
            </span>
          )}
        </p>
        {isOpen && edited ? <PlanEditor plan={edited} onChange={setEdited} /> : <PlanText plan={offered} />}
        {decide.error && (
          <p role="alert" className="text-sm text-bad">
            {decide.error.message}
          </p>
        )}
        {isOpen && isFiling && (
          <Filing
            steps={(edited ?? offered).steps.length}
            {...button("file")}
            onFile={(project) => decide.mutate({ action: "file", project })}
            onCancel={() => setFiling(false)}
          />
        )}
        {isOpen && !isFiling && (
          <div className="flex flex-wrap gap-1.5">
            {mayChange && (
              <>
                <Button
                  look="primary"
                  icon={Play}
                  {...button("implement")}
                  onClick={() => decide.mutate({ action: "implement" })}
                >
                  Implement
                </Button>
                <Button onClick={() => setEdited(edited ? undefined : offered)}>
                  {edited ? "Discard the edits" : "Edit"}
                </Button>
                <Button
                  {...button("file")}
                  onClick={() => (thread.project === "HQ" ? setFiling(true) : decide.mutate({ action: "file" }))}
                >
                  File as tasks
                </Button>
              </>
            )}
            <Button look="quiet" {...button("dismiss")} onClick={() => decide.mutate({ action: "dismiss" })}>
              Dismiss
            </Button>
          </div>
        )}
      </section>
      <ReplyActions entry={entry} />
    </div>
  );
}

function PlanText({ plan: { title, summary, steps, assumptions } }: { plan: Plan }): ReactNode {
  return (
    <div data-reply-in={useSurroundings().id} className="flex flex-col gap-2.5 wrap-anywhere">
      <h2 className="text-lg font-semibold">{title}</h2>
      {summary && <Markdown text={summary} />}
      <ol className="flex list-decimal flex-col gap-1.5 pl-5 marker:text-sm marker:text-muted">
        {steps.map((step, index) => (
          <li key={String(index)} className="pl-1">
            <span className="font-medium">{step.title}</span>
            {step.detail && <p className="text-sm whitespace-pre-wrap text-muted">{step.detail}</p>}
          </li>
        ))}
      </ol>
      {assumptions.length > 0 && (
        <div className="text-sm">
          <h3 className="text-xs font-medium text-muted">Assumptions</h3>
          <ul className="mt-1 list-disc pl-5 marker:text-muted">
            {assumptions.map((text, index) => (
              <li key={String(index)} className="pl-1">
                {text}
              </li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}

type FilingProps = { steps: number; busy: boolean; disabled: boolean; onFile(project: string): void; onCancel(): void };

/** HQ has no team to do the tasks, so they go to a project. */
function Filing({ steps, busy, disabled, onFile, onCancel }: FilingProps): ReactNode {
  const projects = useProjects().data?.filter(({ key }) => key !== "HQ") ?? [];
  const [project, setProject] = useState(projects.length === 1 ? (projects[0]?.key ?? "") : "");
  return (
    <div className="flex flex-wrap items-center gap-1.5">
      {projects.length === 0 ? (
        <p className="text-sm text-muted">Tasks need a project, and there is none yet. Make one from the sidebar.</p>
      ) : (
        <>
          <SmallSelect
            label="Project"
            blank="Choose a project"
            value={project}
            choices={projects.map(({ key, name }) => ({ value: key, name }))}
            onChange={setProject}
          />
          <Button look="primary" busy={busy} disabled={disabled || !project} onClick={() => onFile(project)}>
            File {count(steps, "task")}
          </Button>
        </>
      )}
      <Button look="quiet" autoFocus onClick={onCancel}>
        Cancel
      </Button>
    </div>
  );
}
