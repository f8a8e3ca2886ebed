import type { Prisma, Project } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";

/** For callers that have checked the actor's rights. */
export async function changeProjectRow(
  tx: Tx,
  { id, key }: Pick<Project, "id" | "key">,
  data: Prisma.ProjectUpdateManyMutationInput,
): Promise<void> {
  await tx.db.project.updateMany({ where: { id }, data });
  tx.emit({ type: "changed", resource: "project", id: key, projectId: id });
}
