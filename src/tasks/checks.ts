import { projectAudience } from "../access/rights.ts";
import type { Project, Trial } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { Checkout, type CheckoutContext } from "../workspace/checkout.ts";
import { headOfMain } from "../workspace/checkpoints.ts";
import { type Report, reportOn } from "../workspace/commands.ts";
import { git } from "../workspace/git.ts";
import { SetupBroken } from "../workspace/setup.ts";

export type CheckContext = CheckoutContext & { store: Store };

/** A result holds for these commands only. */
export const commandsOf = ({ setup, check }: Pick<Project, "setup" | "check">): string =>
  JSON.stringify([setup, check]);

/** Runs a command on a scratch checkout of `commit`. No model is involved. */
export async function runCheck(
  ctx: CheckContext,
  project: Project,
  { command, commit, signal, taskId }: { command: string; commit: string; signal: AbortSignal; taskId?: string },
): Promise<Report> {
  const checkout = new Checkout(ctx, {
    projectId: project.id,
    audience: projectAudience(project.id),
    lane: "run",
    taskId,
    branch: null,
    checkpoint: commit,
    setup: project.setup,
    signal,
    onProgress() {},
  });
  try {
    return await reportOn((timeoutMs, onOutput) => checkout.runCommand(command, timeoutMs, onOutput));
  } catch (error) {
    if (error instanceof SetupBroken) return { passed: false, output: error.message };
    throw error;
  } finally {
    checkout.release();
  }
}

/** A pass stands until the commands change, and a failure until they or `main` do. An empty project has nothing to try. */
export async function tryCheckOnMain(ctx: CheckContext, project: Project, signal: AbortSignal): Promise<Trial | null> {
  const { id: projectId, check: command } = project;
  if (!command) return null;
  const commands = commandsOf(project);
  const known = await ctx.store.read.trial.findUnique({ where: { projectId, commands } });
  if (known?.passed) return known;
  const repository = await ctx.repositories.open(projectId);
  const commit = await headOfMain(repository);
  if (known?.commit === commit) return known;
  if (!(await git(repository, ["ls-tree", commit]))) return null;

  const trial = { projectId, commands, commit, ...(await runCheck(ctx, project, { command, commit, signal })) };
  return ctx.store.write((tx) => {
    tx.emit({ type: "changed", resource: "project", id: project.key, projectId });
    return tx.db.trial.upsert({ where: { projectId }, create: trial, update: trial });
  });
}
