import { randomBytes } from "node:crypto";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { findKeys, hiddenKey, maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import type { Vault } from "../store/vault.ts";

export type KeyContext = { store: Store; vault: Vault };

const prefixOf = ({ id }: Actor): string => `typed:${id}:`;

/** Moves the keys in what a person wrote to their part of the vault, and gives a name for each. */
export async function hideKeys(
  tx: Tx,
  vault: Vault,
  actor: Actor,
  given: string[],
): Promise<{ texts: string[]; keys?: string[] }> {
  const scans = given.map(storable).map((text) => ({ text, found: findKeys(text) }));
  const found = new Map(scans.flatMap((scan) => scan.found.map(({ value, kind }) => [value, kind])));
  if (found.size > limits.message.keys) {
    throw new CadreError(
      "too_large",
      `That holds more than ${limits.message.keys} keys. Take them out, or attach it as a file.`,
    );
  }
  const keys: string[] = [];
  for (const [value, kind] of found) {
    const name = `${kind.replaceAll(" ", "_")}_${randomBytes(4).toString("hex")}`.toUpperCase();
    await vault.put(tx, prefixOf(actor) + name, value);
    keys.push(name);
  }
  if (keys.length > 0) tx.emit({ type: "changed", resource: "person", id: actor.id });
  return { texts: scans.map(({ text, found }) => maskKeys(text, found)), keys: keys.length > 0 ? keys : undefined };
}

export const keysNote = (keys: string[]): string =>
  `${hiddenKey} is in the vault as ${keys.join(", ")}. You cannot read it. To use it, load the tools for http.`;

/** Names only: a key that went into the vault never comes out through the API. */
export async function listHiddenKeys(store: Store, actor: Actor): Promise<{ name: string }[]> {
  const prefix = prefixOf(actor);
  const rows = await store.read.secret.findMany({
    where: { name: { gt: prefix, lt: `${prefix}~` } },
    select: { name: true },
    orderBy: { name: "asc" },
    take: 1000,
  });
  return rows.map(({ name }) => ({ name: name.slice(prefix.length) }));
}

export async function forgetKeys(tx: Tx, vault: Vault, actor: Actor, names: string[] = []): Promise<void> {
  for (const name of names) await vault.remove(tx, prefixOf(actor) + name);
  if (names.length > 0) tx.emit({ type: "changed", resource: "person", id: actor.id });
}

export const hasTypedKey = async (db: Db, actor: Actor, name: string): Promise<boolean> =>
  (await db.secret.count({ where: { name: prefixOf(actor) + name } })) > 0;

/** For a key that is being bound to hosts, and is kept as that from then on. */
export async function takeTypedKey(tx: Tx, vault: Vault, actor: Actor, name: string): Promise<string | undefined> {
  const value = await vault.get(tx.db, prefixOf(actor) + name);
  if (value) await forgetKeys(tx, vault, actor, [name]);
  return value;
}

export function deleteHiddenKey({ store, vault }: KeyContext, actor: Actor, name: string): Promise<void> {
  return store.write((tx) => forgetKeys(tx, vault, actor, [name]));
}
