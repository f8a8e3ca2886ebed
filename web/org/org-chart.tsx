import { MessageCircle, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { Agent, AgentProfile } from "../../src/protocol/org.ts";
import { useProjects } from "../api/queries.ts";
import { showInDock } from "../rooms/dock-state.ts";
import { IconButton } from "../ui/button.tsx";
import { Monogram } from "../ui/monogram.tsx";
import { Tag } from "../ui/tag.tsx";
import { modelName, modelProblem, useModels } from "./models.ts";

type Props = { projectKey: string; agents: AgentProfile[]; reviewer?: string | null; onOpen(handle: string): void };

const ceo = { handle: "ceo", name: "CEO", summary: "Answers for the whole org", enabled: true };

/** Who reports to whom: the team to its Captain, and every Captain to the CEO. */
export function OrgChart({ projectKey, agents: [leader, ...team], reviewer, onOpen }: Props): ReactNode {
  const [, navigate] = useLocation();
  // Everyone can talk to the CEO, and only those who see HQ can open it.
  const known = useProjects().data?.find(({ key }) => key === "HQ")?.agents[0];
  const chief = known ?? ceo;
  if (!leader) return null;
  const card = (agent: AgentProfile): ReactNode => (
    <AgentCard
      projectKey={projectKey}
      agent={agent}
      reviews={agent.handle === reviewer}
      onOpen={() => onOpen(agent.handle)}
    />
  );
  if (projectKey === "HQ") return card(leader);
  return (
    <section aria-label="Org chart">
      <AgentCard projectKey="HQ" agent={chief} onOpen={known && (() => navigate("/projects/HQ/team"))} />
      <ul aria-label={`Reports to ${chief.name}`}>
        <Branch>
          {card(leader)}
          {team.length > 0 && (
            <ul aria-label={`Reports to ${leader.name}`}>
              {team.map((agent) => (
                <Branch key={agent.handle}>{card(agent)}</Branch>
              ))}
            </ul>
          )}
        </Branch>
      </ul>
    </section>
  );
}

/** A line comes down from above, turns into the card, and goes on to the next unless this is the last. */
function Branch({ children }: { children: ReactNode }): ReactNode {
  return (
    <li className="relative ml-2.5 pt-2.5 pl-3 before:absolute before:inset-y-0 before:left-0 before:border-l before:border-edge last:before:hidden sm:ml-6.5 sm:pl-6">
      <span className="absolute top-0 left-0 h-10 w-3 rounded-bl-lg border-b border-l border-edge sm:w-6" />
      {children}
    </li>
  );
}

type CardProps = { projectKey: string; agent: Agent & { model?: string | null }; reviews?: boolean; onOpen?(): void };

function AgentCard({ projectKey, agent, reviews, onOpen }: CardProps): ReactNode {
  const { handle, name, summary, enabled, model = null } = agent;
  const problem = modelProblem(useModels(), model);
  const look = !enabled ? "border-dashed border-edge" : onOpen ? "bg-raised" : "bg-panel";
  return (
    <div
      className={`relative flex items-center gap-3 rounded-xl border py-2.5 pr-2 pl-3 ${look} ${onOpen ? "hover:border-edge" : ""}`}
    >
      <span className={enabled ? "" : "grayscale"}>
        <Monogram name={name} />
      </span>
      <div className="min-w-0 flex-1 text-sm">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-0.5">
          {onOpen ? (
            // Its hit area is the whole card.
            <button
              type="button"
              onClick={onOpen}
              className="rounded-sm text-left font-medium wrap-anywhere after:absolute after:inset-0"
            >
              {name}
            </button>
          ) : (
            <span className="font-medium">{name}</span>
          )}
          <span className="text-muted wrap-anywhere">@{handle}</span>
          {reviews && <Tag name="Reviewer" />}
          {model && <Tag name={modelName(model)} />}
          {!enabled && <Tag name="Disabled" />}
        </div>
        <p className="text-muted wrap-anywhere">{summary}</p>
        {problem && (
          <p className="mt-0.5 flex gap-1.5 text-xs text-warn wrap-anywhere">
            <TriangleAlert size={13} className="mt-0.5 shrink-0" /> {problem}
          </p>
        )}
      </div>
      {enabled && (
        <IconButton
          icon={MessageCircle}
          label={`Chat with ${name}`}
          className="relative"
          onClick={() => showInDock({ project: projectKey, agent: handle })}
        />
      )}
    </div>
  );
}
