import type { Db, Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";

type PushKeys = { publicKey: string; privateKey: string };

const secretName = "push:vapid";

/** The VAPID pair by which push services know this hub. It is made on first need, and every subscription is tied to it. */
export async function pushKeys({ store, vault }: { store: Store; vault: Vault }): Promise<PushKeys> {
  async function stored(db: Db): Promise<PushKeys | undefined> {
    const json = await vault.get(db, secretName);
    return json ? JSON.parse(json) : undefined;
  }

  const known = await stored(store.read);
  if (known) return known;
  const made = (await import("web-push")).generateVAPIDKeys();
  return store.write(async (tx) => {
    // Another browser may have asked at the same moment.
    const earlier = await stored(tx.db);
    if (!earlier) await vault.put(tx, secretName, JSON.stringify(made));
    return earlier ?? made;
  });
}
