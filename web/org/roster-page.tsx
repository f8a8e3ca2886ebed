import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentProfile, PolicyState } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { useConversations } from "../api/conversations.ts";
import { useAction, useApi, useList } from "../api/queries.ts";
import { showInDock } from "../rooms/dock-state.ts";
import { Button } from "../ui/button.tsx";
import { Chip } from "../ui/chip.tsx";
import { Loaded } from "../ui/states.tsx";
import { AgentDialog } from "./agent-dialog.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { HireDialog } from "./hire-dialog.tsx";
import { OrgChart } from "./org-chart.tsx";
import { Page } from "./page.tsx";
import { useRights } from "./queries.ts";

type Doing = { to: "hire" | "edit" | "remove"; handle?: string };

export function RosterPage({ projectKey }: { projectKey: string }): ReactNode {
  const roster = useList<AgentProfile>(`/projects/${projectKey}/agents`, ["project"]);
  const policy = useApi<PolicyState>(`/projects/${projectKey}/policy`, ["project"]).data;
  const reviewer = policy?.review === "agent" || policy?.review === "both" ? policy.reviewer : null;
  const mayHire = useRights().mayChange && projectKey !== "HQ";
  const [doing, setDoing] = useState<Doing>();
  const close = (): void => setDoing(undefined);

  return (
    <Loaded query={roster}>
      {(agents) => {
        const agent = agents.find(({ handle }) => handle === doing?.handle);
        return (
          <Page
            title="Team"
            about="Open an agent to see its instructions and its model."
            action={
              mayHire && (
                <Button look="primary" icon={Plus} onClick={() => setDoing({ to: "hire" })}>
                  Hire
                </Button>
              )
            }
          >
            <div className="mt-6">
              <OrgChart
                projectKey={projectKey}
                agents={agents}
                reviewer={reviewer}
                onOpen={(handle) => setDoing({ to: "edit", handle })}
              />
            </div>
            <EndedChats projectKey={projectKey} />
            {doing?.to === "hire" && <HireDialog projectKey={projectKey} onClose={close} />}
            {doing?.to === "edit" && agent && (
              <AgentDialog
                projectKey={projectKey}
                agent={agent}
                leads={agent === agents[0]}
                onRemove={() => setDoing({ ...doing, to: "remove" })}
                onClose={() => setDoing((now) => (now?.to === "edit" ? undefined : now))}
              />
            )}
            {doing?.to === "remove" && agent && <RemoveDialog projectKey={projectKey} agent={agent} onClose={close} />}
          </Page>
        );
      }}
    </Loaded>
  );
}

function RemoveDialog({
  projectKey,
  agent,
  onClose,
}: {
  projectKey: string;
  agent: AgentProfile;
  onClose(): void;
}): ReactNode {
  const remove = useAction(
    () => api("DELETE", `/projects/${projectKey}/agents/${agent.handle}`).then(onClose),
    "project",
  );
  return (
    <ConfirmDialog title={`Remove ${agent.name}?`} label="Remove" action={remove} onClose={onClose}>
      <p>It stops now. Its open tasks go to the Captain with their files, and its reviews to another teammate.</p>
      <p className="text-muted">
        What it said and did stays readable. This cannot be undone: to rest it for a while, disable it instead.
      </p>
    </ConfirmDialog>
  );
}

/** The sidebar lists only agents who can answer, so this is the way to what the others said. */
function EndedChats({ projectKey }: { projectKey: string }): ReactNode {
  const chats = (useConversations().data ?? []).filter(
    ({ kind, project, closed, preview }) => kind === "stream" && project === projectKey && closed && preview,
  );
  if (chats.length === 0) return null;
  return (
    <section className="mt-8">
      <h2 className="mb-2 text-sm font-medium text-muted">Your chats with disabled and removed agents</h2>
      <div className="flex flex-wrap gap-2">
        {chats.map(({ id, title }) => (
          <Chip key={id} onClick={() => showInDock({ id })}>
            {title}
          </Chip>
        ))}
      </div>
    </section>
  );
}
