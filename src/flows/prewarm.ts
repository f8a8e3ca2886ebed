import { requireContributor } from "../access/rights.ts";
import { choiceOf } from "../chat/choice.ts";
import { requireConversation } from "../chat/conversations.ts";
import { orgPaused } from "../meter/budget.ts";
import { listBudgets } from "../meter/overview.ts";
import { visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { acts } from "../protocol/modes.ts";
import type { Prewarm } from "../protocol/sandbox.ts";
import type { Need } from "../sandbox/place.ts";
import type { Store } from "../store/store.ts";
import type { CheckoutContext } from "../workspace/checkout.ts";
import { headOfMain, packFor } from "../workspace/checkpoints.ts";
import { setupAt } from "../workspace/setup.ts";

/** Starts a sandbox with the project's files in it while a person types, unless no reply could use it. */
export async function prewarm(ctx: CheckoutContext & { store: Store }, actor: Actor, id: string): Promise<Prewarm> {
  const { store, pool, repositories } = ctx;
  const conversation = await requireConversation(store, actor, id);
  const { kind, projectId, agentId, audience, checkpoint, closedAt } = conversation;
  const mode = choiceOf(conversation)?.mode;
  requireContributor(actor, "start a sandbox");
  const project = (await visibleProjects(store, actor)).find((visible) => visible.id === projectId);
  // Runs and subagents take their place in the line, and whoever cannot see HQ may have no sandbox that holds its files.
  if (kind === "run" || kind === "delegate" || (mode && !acts(mode)) || closedAt || !project)
    return { started: false, reason: "not_needed" };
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
  // A thread is set up as a run is, for its own files, and starts from the cached result if there is one.
  const wantedSetup =
    mode && project.setup ? await setupAt({ repository, commit: checkpoint ?? commit }, project.setup) : undefined;
  const need: Need = {
    projectId,
    audience,
    lane: mode ? "thread" : "chat",
    conversationId: conversation.id,
    wantedSetup,
  };
  // Another person may take it, so it gets only `main`.
  return pool.prewarm(need, async (sandbox) => {
    const args = { commit, base: commit, branch: "main", diskBytes: ctx.walls.diskBytes };
    await sandbox.call("checkout", args, { body: packFor(repository, commit, []) });
    sandbox.commits.add(commit);
  });
}
