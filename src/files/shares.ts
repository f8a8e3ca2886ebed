import type { Tx } from "../store/store.ts";

/** Lets an audience open files that are in none of its conversations yet, such as those of a task that has not started. */
export async function shareFiles(tx: Tx, files: { id: string }[] | undefined, audience: string): Promise<void> {
  for (const { id: fileId } of files ?? []) {
    const share = { fileId, audience };
    await tx.db.fileShare.upsert({ where: { fileId_audience: share }, create: share, update: share });
  }
}
