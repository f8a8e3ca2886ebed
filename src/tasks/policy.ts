import { requireAdmin } from "../access/rights.ts";
import { requireAgent, requireProject } from "../org/directory.ts";
import { changeProjectRow } from "../org/project-row.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { findKeys } from "../protocol/keys.ts";
import type { Policy, PolicyState } from "../protocol/org.ts";
import type { Store } from "../store/store.ts";
import { commandsOf } from "./checks.ts";

export async function getPolicy(store: Store, actor: Actor, key: string): Promise<PolicyState> {
  const project = await requireProject(store, actor, key);
  const { review, reviewer, check, setup } = project;
  const trial = await store.read.trial.findUnique({
    where: { projectId: project.id, commands: commandsOf(project) },
    select: { passed: true, output: true },
  });
  return { review, reviewer, check, setup, trial };
}

/** No agent has a tool for this. A change holds for work that is already handed in, too. */
export async function changePolicy(
  store: Store,
  actor: Actor,
  key: string,
  change: Partial<Policy>,
): Promise<PolicyState> {
  requireAdmin(actor, "change how a project's work is reviewed and checked");
  const project = await requireProject(store, actor, key);
  if (change.reviewer) requireAgent(project, change.reviewer);
  if ([change.check, change.setup].some((command) => command && findKeys(command).length > 0))
    throw new CadreError(
      "invalid",
      "That command seems to hold a key. It would run where agents can read it, so take it out.",
    );
  await store.write((tx) => changeProjectRow(tx, project, change));
  return getPolicy(store, actor, key);
}
