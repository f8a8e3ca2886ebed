import { audienceSight, projectSight, requireAdmin } from "../access/rights.ts";
import { isInUse, projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { ListedSandbox, SandboxListing, SandboxWait, SandboxWork } from "../protocol/sandbox.ts";
import type { Store } from "../store/store.ts";
import { totalOf, waitingWords } from "./admission.ts";
import type { Place, Want } from "./place.ts";
import type { Pool } from "./pool.ts";
import { tasksBehind } from "./work.ts";

type Context = { store: Store; pool: Pool };

/** Undefined for work that the actor may not know of. */
type Describe = (projectId: string, want?: Want) => Promise<{ project: string; work: SandboxWork } | undefined>;

async function describerFor(store: Store, actor: Actor, wants: Want[]): Promise<Describe> {
  const seesProject = await projectSight(store.read, actor);
  const hears = audienceSight(actor, seesProject);
  const taskOf = await tasksBehind(store.read, wants);

  async function workOf(want: Want): Promise<SandboxWork> {
    if (want.lane === "service") return { kind: "service" };
    const { conversationId: id, audience } = want;
    const task = taskOf(want);
    if (task || !id) return { kind: id ? "task" : "check", task: task?.key, title: task?.title };
    const chat = hears(audience) ? await store.read.conversation.findUnique({ where: { id } }) : null;
    return { kind: "chat", title: chat?.title };
  }

  return async (projectId, want) => {
    if (!seesProject(projectId) || !(await isInUse(store, projectId))) return undefined;
    return {
      project: (await projectById(store, projectId)).key,
      work: want ? await workOf(want) : { kind: "standby" },
    };
  };
}

/** Those who wait for a sandbox in the actor's projects, in the order in which they would be admitted now. */
export async function listWaiting({ store, pool }: Context, actor: Actor): Promise<SandboxWait[]> {
  const { line } = pool;
  const wants = line.map(({ want }) => want);
  const describe = await describerFor(store, actor, wants);
  const listed = line.map(async ({ id, want, since, ahead = 0 }) => {
    const described = await describe(want.projectId, want);
    return described ? { id, ...described, words: waitingWords(ahead), since: since.toISOString() } : [];
  });
  return (await Promise.all(listed)).flat();
}

const stateOf = ({ isUp, holder }: Place): ListedSandbox["state"] => (!isUp ? "starting" : holder ? "busy" : "idle");

export async function listSandboxes(ctx: Context, actor: Actor): Promise<SandboxListing> {
  const seen = ctx.pool.places.map((place) => ({ place, want: place.lastHolder, state: stateOf(place) }));
  const countedBytes = totalOf(ctx.pool.places);
  const wants = seen.flatMap(({ want }) => want ?? []);
  const [waiting, describe] = await Promise.all([listWaiting(ctx, actor), describerFor(ctx.store, actor, wants)]);
  const listed = seen.map(async ({ place: { id, engine, spec, startedAt }, want, state }) => {
    const described = await describe(spec.projectId, want);
    if (!described) return [];
    return {
      ...{ id, state, ...described },
      memoryBytes: state === "starting" ? null : await engine.memoryUsedBy(id),
      memoryLimitBytes: engine.images ? spec.limits.memoryBytes : null,
      startedAt: startedAt.toISOString(),
    };
  });
  const budget = await ctx.pool.budget().catch(() => undefined);
  return { items: (await Promise.all(listed)).flat(), waiting, pool: budget && { ...budget, countedBytes } };
}

/** Whoever was using it is told so, and carries on in a new one. */
export async function endSandbox({ pool }: Context, actor: Actor, id: string): Promise<void> {
  requireAdmin(actor, "end a sandbox");
  const place = pool.places.find((candidate) => candidate.id === id);
  if (!place) throw new CadreError("not_found", "That sandbox has already ended.");
  place.end();
  await place.lifetime;
}
