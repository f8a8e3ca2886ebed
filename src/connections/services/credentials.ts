import { SecretMask } from "../../store/secret-mask.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Vault } from "../../store/vault.ts";
import type { Grant, PendingSignIn } from "./oauth.ts";

/** What the person entered. `issuer` is where a given client was first used, and the only place that its secret goes. */
export type Access = {
  url?: string;
  token?: string;
  client?: { id: string; secret?: string; issuer?: string };
  variables?: Record<string, string>;
};

type Sealed = { access: Access; grant: Grant; pending: PendingSignIn };

export async function unseal<Part extends keyof Sealed>(
  vault: Vault,
  db: Db,
  serviceId: string,
  part: Part,
): Promise<Sealed[Part] | undefined> {
  const json = await vault.get(db, `service:${serviceId}:${part}`);
  return json ? JSON.parse(json) : undefined;
}

/** A part that is given as `undefined` is removed. */
export async function seal(vault: Vault, tx: Tx, serviceId: string, parts: Partial<Sealed>): Promise<void> {
  for (const [part, value] of Object.entries(parts)) {
    const name = `service:${serviceId}:${part}`;
    await (value ? vault.put(tx, name, JSON.stringify(value)) : vault.remove(tx, name));
  }
}

/** Some servers take their key as a part of the address. */
const mayBeKey = (part: string): boolean => part.length >= 16;

export const shownAddress = ({ origin, pathname, search }: URL): string =>
  origin + pathname.replace(/[^/]+/g, (part) => (mayBeKey(part) ? "…" : part)) + (search && "?…");

/** Anything shorter is more likely a setting than a secret, and hiding it would garble every answer. */
const shortestSecret = 6;

/** Hides a service's own secrets in whatever it says. A sign-in adds to them as its tokens are renewed. */
export class Mask {
  readonly #secrets = new Set<string>();
  #mask = new SecretMask([]);

  constructor({ url, token, client, variables = {} }: Access) {
    const address = url ? new URL(url) : undefined;
    const inAddress = address ? [...address.pathname.split("/"), ...address.searchParams.values()] : [];
    this.add(token, client?.secret, ...Object.values(variables), ...inAddress.filter(mayBeKey));
  }

  add(...secrets: (string | undefined)[]): void {
    const known = this.#secrets.size;
    for (const secret of secrets)
      if (secret && secret.length >= shortestSecret) this.#secrets.add(secret.toWellFormed());
    if (this.#secrets.size > known)
      this.#mask = new SecretMask([...this.#secrets].map((value) => ({ name: "key", value })));
  }

  hide(text: string): string {
    return this.#mask.apply(text);
  }
}
