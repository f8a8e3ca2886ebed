import { requireContributor } from "../access/rights.ts";
import { choiceOf } from "../chat/choice.ts";
import { requireConversation } from "../chat/conversations.ts";
import { orgPaused } from "../meter/budget.ts";
import { listBudgets } from "../meter/overview.ts";
import { visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { acts } from "../protocol/modes.ts";
import type { Prewarm } from "../protocol/sandbox.ts";
import type { Store } from "../store/store.ts";
import type { CheckoutContext } from "../workspace/checkout.ts";
import { headOfMain, packFor } from "../workspace/checkpoints.ts";
import { setupAt } from "../workspace/setup.ts";

/** Starts a sandbox with the project's files in it while a person types, unless no reply could use it. */
export async function prewarm(ctx: CheckoutContext & { store: Store }, actor: Actor, id: string): Promise<Prewarm> {
  const { store, pool, repositories } = ctx;
  const conversation = await requireConversation(store, actor, id);
  const { kind, projectId, agentId, closedAt } = conversation;
  requireContributor(actor, "start a sandbox");
  const project = (await visibleProjects(store, actor)).find((visible) => visible.id === projectId);
  // A run takes its place in the line, and whoever cannot see HQ has no command run there.
  if (kind === "run" || closedAt || !project) return { started: false, reason: "not_needed" };
  if (await orgPaused.get(store)) return { started: false, reason: "org_paused" };

  const handle = kind === "room" ? undefined : project.agents.find((agent) => agent.id === agentId)?.handle;
  const isSpent = (await listBudgets(store, actor)).some(
    (budget) =>
      budget.level === "spent" &&
      (budget.scope === "org" || (budget.project === project.key && (!budget.agent || budget.agent === handle))),
  );
  if (isSpent) return { started: false, reason: "budget_spent" };

  const repository = await repositories.open(projectId);
  const commit = await headOfMain(repository);
  return pool.prewarm(projectId, {
    // A thread that changes files is set up as a run is, and starts from the cached result if there is one.
    wantedSetup:
      project.setup && acts(choiceOf(conversation)?.mode)
        ? await setupAt({ repository, commit }, project.setup)
        : undefined,
    async warmUp(sandbox) {
      const args = { commit, base: commit, branch: "main", diskBytes: ctx.walls.diskBytes };
      await sandbox.call("checkout", args, { body: packFor(repository, commit, []) });
      sandbox.commits.add(commit);
    },
  });
}
