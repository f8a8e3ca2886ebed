import { randomBytes } from "node:crypto";
import { hashOf } from "../access/credentials.ts";
import type { KeyContext } from "../chat/keys.ts";
import type { Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";

// The secret in a webhook's address. Its hash finds the automation, and the vault keeps it for the author to see again.

const nameOf = (id: string): string => `automation:${id}:webhook`;

/** Any earlier one stops working. */
export async function issueSecret(tx: Tx, vault: Vault, id: string): Promise<void> {
  const secret = randomBytes(32).toString("base64url");
  await vault.put(tx, nameOf(id), secret);
  await tx.db.automation.updateMany({ where: { id }, data: { secretHash: hashOf(secret) } });
}

export async function dropSecret(tx: Tx, vault: Vault, id: string): Promise<void> {
  await vault.remove(tx, nameOf(id));
  await tx.db.automation.updateMany({ where: { id }, data: { secretHash: null } });
}

export const readSecret = ({ store, vault }: KeyContext, id: string): Promise<string | undefined> =>
  vault.get(store.read, nameOf(id));
