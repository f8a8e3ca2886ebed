import type { Actor, Appearance } from "../protocol/access.ts";
import type { Store } from "../store/store.ts";

export async function getAppearance(store: Store, { id }: Actor): Promise<Appearance> {
  const { landing } = await store.read.person.findUniqueOrThrow({ where: { id }, select: { landing: true } });
  return { landing: landing ?? "auto" };
}

/** It is each person's own, so a viewer may change theirs. */
export function setAppearance(store: Store, { id }: Actor, { landing }: Appearance): Promise<Appearance> {
  return store.write(async (tx) => {
    await tx.db.person.update({ where: { id }, data: { landing: landing === "auto" ? null : landing } });
    tx.emit({ type: "changed", resource: "person", id });
    return { landing };
  });
}
