import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Request } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { insert } from "../store/insert.ts";
import type { Tx } from "../store/store.ts";

/** Why work happens: whose authority it carries, the request it serves, and how many agents passed it on. */
export type Cause = { actorId: string; requestId: string; hop: number };

/** Whatever a person does begins a request, with fresh limits. */
export async function beginRequest(
  tx: Tx,
  actorId: string,
  more?: Partial<Pick<Request, "automationId" | "rootId">>,
): Promise<Cause> {
  const requestId = newId();
  await insert(tx.db, "Request", { id: requestId, actorId, createdAt: new Date(), ...more });
  return { actorId, requestId, hop: 0 };
}

const rootOf = async ({ db }: Tx, id: string): Promise<string> =>
  (await db.request.findUnique({ where: { id }, select: { rootId: true } }))?.rootId ?? id;

/** A firing counts against its automation's budget. One that other work caused also shares that request's limits. */
export async function beginFiringRequest(
  tx: Tx,
  automation: { id: string; authorId: string },
  from?: Cause,
): Promise<Cause> {
  const rootId = from && (await rootOf(tx, from.requestId));
  const cause = await beginRequest(tx, automation.authorId, { automationId: automation.id, rootId });
  return { ...cause, hop: from?.hop ?? 0 };
}

/** The cause of work that an agent hands on. This limit ends any loop between agents, on a free model too. */
export function nextHop({ actorId, requestId, hop }: Cause): Cause {
  if (hop >= limits.request.hops) {
    throw new CadreError(
      "limit_reached",
      `This request has passed between agents ${limits.request.hops} times, which is the limit. Do it yourself, or ask the person.`,
    );
  }
  return { actorId, requestId, hop: hop + 1 };
}

export async function countTask(tx: Tx, { requestId }: Cause): Promise<void> {
  const { count } = await tx.db.request.updateMany({
    where: { id: await rootOf(tx, requestId), taskCount: { lt: limits.request.tasks } },
    data: { taskCount: { increment: 1 } },
  });
  if (count === 0) {
    throw new CadreError(
      "limit_reached",
      `This request has filed ${limits.request.tasks} tasks, which is the limit. Ask the person before filing more.`,
    );
  }
}
