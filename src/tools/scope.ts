import { projectRights } from "../access/rights.ts";
import type { ToolContext } from "../agent/tool.ts";
import { appendEntries, cadre } from "../chat/entries.ts";
import { projectOfChannel } from "../org/channel-project.ts";
import { headquartersKey, type ProjectWithRoster, requireProject, visibleProjects } from "../org/directory.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Checkout } from "../workspace/checkout.ts";

/** The project that a call means. Only the CEO may reach beyond the one it is in, and no further than its actor can. */
export async function projectFor(ctx: ToolContext, key = ctx.project.key): Promise<ProjectWithRoster> {
  const { store, actor, seat, project } = ctx;
  if (seat !== "ceo" && key !== project.key)
    throw new CadreError("forbidden", `You work on ${project.key} only. The CEO can reach other projects.`);
  if (seat === "ceo" && actor.role === "channel") {
    if (key === headquartersKey) return projectOfChannel(store, actor);
    if (!(await visibleProjects(store, actor)).some((linked) => linked.key === key)) return offerLink(ctx, key);
  }
  return requireProject(store, actor, key);
}

/** The files that a call means. A thread at HQ has its own, whether or not its person may see HQ's. */
export async function filesFor(ctx: ToolContext, key = ctx.project.key): Promise<Checkout> {
  const isOwnAtHq = ctx.mode && key === ctx.project.key && key === headquartersKey;
  const checkout = isOwnAtHq
    ? ctx.checkout(ctx.project, { isOutsider: !(await projectRights(ctx.store.read, ctx.actor))(ctx.project.id) })
    : ctx.checkout(await projectFor(ctx, key));
  // An agent that may be obeying a stranger is not left alone with a secret.
  if (ctx.hasReadOutsideText) checkout.endLoan();
  return checkout;
}

/** It is offered whether or not there is such a project, so that a channel learns nothing by asking. */
async function offerLink({ store, origin }: ToolContext, projectKey: string): Promise<never> {
  const text = `This channel is not linked to a project ${projectKey}. An admin can link it.`;
  const offer = {
    type: "notice" as const,
    author: cadre,
    text,
    address: origin.address,
    notice: { level: "hint" as const, code: "link", projectKey },
  };
  await store.write((tx) => appendEntries(tx, origin.conversationId, [offer]), {
    once: `${origin.cause.requestId}:link:${projectKey}`,
  });
  throw new CadreError(
    "forbidden",
    `This channel cannot see a project ${projectKey}. Say so: an admin has been offered a Link button.`,
  );
}
