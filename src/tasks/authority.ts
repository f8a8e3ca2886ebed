import { isContributor, projectRights } from "../access/rights.ts";
import type { Cause } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";

const leastFirst: Actor["role"][] = ["viewer", "channel", "member", "admin", "owner"];

/**
 * Whose authority a run's next turn carries: that of whoever filed its task or of whoever set it going, whichever
 * is less. A filer who has lost the project is passed over, or nobody could ever finish the task.
 */
export async function authorityIn(db: Db, run: Conversation, { actorId, requestId }: Cause): Promise<string> {
  const people = await db.$queryRaw<(Actor & { isAsker: boolean | bigint })[]>`
    SELECT p."id", p."name", p."role", p."id" = q."actorId" AS "isAsker" FROM "Request" q CROSS JOIN "Person" p
    WHERE q."id" = ${requestId} AND p."id" IN (q."actorId", ${actorId}, (
      SELECT t."actorId" FROM "Run" r JOIN "Task" t ON t."id" = r."taskId" WHERE r."conversationId" = ${run.id}))
    ORDER BY "isAsker" DESC`;
  if (people.length < 2) return actorId;
  for (const person of people.sort((a, b) => leastFirst.indexOf(a.role) - leastFirst.indexOf(b.role)))
    if (isContributor(person) && (await projectRights(db, person))(run.projectId)) return person.id;
  return actorId;
}
