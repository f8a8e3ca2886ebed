import { unescape as unescapeQuery } from "node:querystring";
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

function secretsInAddress(address: string): string[] {
  const { password, pathname, searchParams } = new URL(address);
  return [password, unescapeQuery(password), ...[...pathname.split("/"), ...searchParams.values()].filter(mayBeKey)];
}

const tellingName = /key|token|secret|pass|pwd|auth|cred|cookie|session|(^|_)(pat|pw|pin)$/i;
const folderOrMailbox = /^(\/[\w.-]{1,15})+\/?$|^[\w.+-]+@[\w-]+(\.[a-z]+)+$/;

/** Hiding a setting, such as a region or a site's address, would garble every answer that mentions it. */
function secretsInVariable([name, value]: [string, string]): string[] {
  const isAddress = /^[\w+]+:\/\/\S+$/.test(value) && URL.canParse(value);
  const isSecret = tellingName.test(name) || (!isAddress && mayBeKey(value) && !folderOrMailbox.test(value));
  return [...(isSecret ? [value] : []), ...(isAddress ? secretsInAddress(value) : [])];
}

const shortestSecret = 6;

const maskOf = (secrets: string[]): SecretMask => new SecretMask(secrets.map((value) => ({ name: "key", value })));

/** Hides a service's own secrets in whatever it says. A sign-in adds to them as its tokens are renewed. */
export class Mask {
  readonly #secrets = new Set<string>();
  #all = maskOf([]);
  #long = maskOf([]);

  constructor({ url, token, client, variables = {} }: Access) {
    const inAddress = url ? secretsInAddress(url) : [];
    this.add(token, client?.secret, ...inAddress, ...Object.entries(variables).flatMap(secretsInVariable));
  }

  add(...secrets: (string | undefined)[]): void {
    const known = this.#secrets.size;
    for (const secret of secrets)
      if (secret && secret.length >= shortestSecret) this.#secrets.add(secret.toWellFormed());
    if (this.#secrets.size === known) return;
    this.#all = maskOf([...this.#secrets]);
    this.#long = maskOf([...this.#secrets].filter(mayBeKey));
  }

  hide(text: string): string {
    return this.#all.apply(text);
  }

  /** For names and schemas, which must stay usable when a password is a common word. */
  hideLong(text: string): string {
    return this.#long.apply(text);
  }
}
