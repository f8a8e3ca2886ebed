import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { Agent, AgentChange, NewAgent } from "../protocol/org.ts";
import { newId } from "../store/ids.ts";
import type { Store } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { headquartersKey, requireProject } from "./directory.ts";

export const toAgent = ({ handle, name, summary, enabled }: Agent): Agent => ({ handle, name, summary, enabled });

export async function hireAgent(store: Store, actor: Actor, key: string, input: NewAgent): Promise<Agent> {
  requireContributor(actor, "hire an agent");
  const { id: projectId } = await requireProject(store, actor, key);
  if (key === headquartersKey) throw new CadreError("invalid", "HQ is the CEO's alone. Hire into a project.");
  const { handle } = input;
  return store.write(async (tx) => {
    const roster = await tx.db.agent.findMany({ where: { projectId }, select: { handle: true } });
    if (roster.some((agent) => agent.handle === handle))
      throw new CadreError("conflict", `${key} already has @${handle}.`);
    if (roster.length >= limits.roster.agents)
      throw new CadreError("limit_reached", `A roster can hold ${limits.roster.agents} agents.`);
    const clean = (text: string): string => maskKeys(storable(text));
    const role = { name: clean(input.name), summary: clean(input.summary), instructions: clean(input.instructions) };
    tx.emit({ type: "changed", resource: "project", id: key, projectId });
    return toAgent(
      await tx.db.agent.create({ data: { id: newId(), projectId, position: roster.length, handle, ...role } }),
    );
  });
}

/** A disabled agent finishes what it has begun. Its conversations stay readable, and go on if it is enabled again. */
export async function changeAgent(
  store: Store,
  actor: Actor,
  key: string,
  handle: string,
  change: AgentChange,
): Promise<Agent> {
  requireContributor(actor, "change an agent");
  const { id: projectId, agents } = await requireProject(store, actor, key);
  const agent = agents.find((candidate) => candidate.handle === handle);
  if (!agent) throw new CadreError("not_found", `${key} has no @${handle}.`);
  if (agent === agents[0] && !change.enabled)
    throw new CadreError("invalid", `@${handle} leads ${key}, and cannot be disabled.`);
  return store.write(async (tx) => {
    tx.emit({ type: "changed", resource: "project", id: key, projectId });
    return toAgent(await tx.db.agent.update({ where: { id: agent.id }, data: change }));
  });
}
