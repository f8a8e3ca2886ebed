import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import { type Agent, type AgentChange, type AgentProfile, agentTexts, type NewAgent } from "../protocol/org.ts";
import type { Agent as AgentRow, Project } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { headquartersKey, type ProjectWithRoster, requireProject } from "./directory.ts";
import { changeProjectRow } from "./project-row.ts";

export const toAgent = ({ handle, name, summary, enabled }: Agent): Agent => ({ handle, name, summary, enabled });

export const toProfile = (agent: AgentRow): AgentProfile => ({
  ...toAgent(agent),
  instructions: agent.instructions,
  model: agent.model,
});

const clean = (text: string): string => maskKeys(storable(text));

function announceRoster(tx: Tx, { id, key }: Project): void {
  tx.emit({ type: "changed", resource: "project", id: key, projectId: id });
}

/** The one who leads comes first. */
export async function listAgents(store: Store, actor: Actor, key: string): Promise<AgentProfile[]> {
  return (await requireProject(store, actor, key)).agents.map(toProfile);
}

export async function hireAgent(
  store: Store,
  actor: Actor,
  key: string,
  input: NewAgent,
  once?: string,
): Promise<Agent> {
  requireContributor(actor, "hire an agent");
  const project = await requireProject(store, actor, key);
  if (key === headquartersKey) throw new CadreError("invalid", "HQ is the CEO's alone. Hire into a project.");
  const { handle } = input;
  return store.write(
    async (tx) => {
      const projectId = project.id;
      const all = await tx.db.agent.findMany({ where: { projectId }, select: { handle: true, removedAt: true } });
      if (all.some((agent) => agent.handle === handle))
        throw new CadreError("conflict", `${key} already has @${handle}.`);
      if (all.filter(({ removedAt }) => !removedAt).length >= limits.roster.agents)
        throw new CadreError("limit_reached", `A roster can hold ${limits.roster.agents} agents.`);
      const role = { name: clean(input.name), summary: clean(input.summary), instructions: clean(input.instructions) };
      announceRoster(tx, project);
      return toAgent(
        await tx.db.agent.create({ data: { id: newId(), projectId, position: all.length, handle, ...role } }),
      );
    },
    { once },
  );
}

/** The row as it stands inside a write, enabled or not. */
export async function readAgent(db: Db, { id: projectId, key }: Project, handle: string): Promise<AgentRow> {
  const agent = await db.agent.findUnique({ where: { projectId_handle: { projectId, handle }, removedAt: null } });
  if (!agent) throw new CadreError("not_found", `${key} has no @${handle}.`);
  return agent;
}

function requireNotLeader({ key, agents }: ProjectWithRoster, { id, handle }: AgentRow, fate: string): void {
  if (id === agents[0]?.id) throw new CadreError("invalid", `@${handle} leads ${key}, and cannot be ${fate}.`);
}

/** For callers that have checked the actor's rights. All of the change is saved or none. */
export async function saveAgent(
  tx: Tx,
  project: ProjectWithRoster,
  agent: AgentRow,
  { was = {}, ...change }: AgentChange,
): Promise<AgentRow> {
  if (change.enabled === false) requireNotLeader(project, agent, "disabled");
  for (const field of agentTexts) {
    const text = change[field];
    if (text === undefined) continue;
    if (was[field] === undefined)
      throw new CadreError(
        "invalid",
        `Send the ${field} that you are replacing as was.${field}, so that nobody's words are lost.`,
      );
    if (was[field] !== agent[field])
      throw new CadreError(
        "conflict",
        `Someone changed the ${field} of @${agent.handle} meanwhile, so nothing was saved.`,
      );
    change[field] = clean(text);
  }
  announceRoster(tx, project);
  return tx.db.agent.update({ where: { id: agent.id }, data: change });
}

/** Its row stays for the work that names it, under a handle that reads well there and that nobody can mention or hire. */
export async function retireAgent(tx: Tx, project: ProjectWithRoster, agent: AgentRow): Promise<void> {
  requireNotLeader(project, agent, "removed");
  const stem = `${agent.handle} (removed`;
  const namesakes = await tx.db.agent.count({ where: { projectId: project.id, handle: { startsWith: stem } } });
  const handle = namesakes === 0 ? `${stem})` : `${stem} ${namesakes + 1})`;
  await tx.db.agent.updateMany({ where: { id: agent.id }, data: { handle, enabled: false, removedAt: new Date() } });
  // Otherwise whoever is next hired under the handle would review without anyone having chosen them.
  if (project.reviewer === agent.handle) await changeProjectRow(tx, project, { reviewer: null });
  announceRoster(tx, project);
}
