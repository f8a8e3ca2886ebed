import { randomBytes } from "node:crypto";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { SignInReturn } from "../../protocol/services.ts";
import type { Store, Tx } from "../../store/store.ts";
import type { Vault } from "../../store/vault.ts";
import type { Guard } from "../guarded-client.ts";
import { seal, unseal } from "./credentials.ts";
import { announceService, requireOwnService, type ServiceRow } from "./directory.ts";
import { codeOf, Denied, type Grant, prepareSignIn, redeem, renew } from "./oauth.ts";

export type SignInContext = Guard & { store: Store; vault: Vault };

const isUnchanged = async ({ db }: Tx, { id, version }: ServiceRow): Promise<boolean> =>
  (await db.service.count({ where: { id, version } })) > 0;

async function requireUnchanged(tx: Tx, service: ServiceRow): Promise<void> {
  if (!(await isUnchanged(tx, service)))
    throw new CadreError("conflict", `${service.name} was changed meanwhile. Sign in again.`);
}

/** Gives the address at which the person signs in. */
export async function beginSignIn(ctx: SignInContext, actor: Actor, id: string, redirectUri: string): Promise<string> {
  const { store, vault } = ctx;
  const service = await requireOwnService(store.read, actor, id);
  const access = await unseal(vault, store.read, id, "access");
  if (!access?.url) throw new CadreError("invalid", "A command has no sign-in. Give it its key as a variable.");
  const state = `${id}.${randomBytes(32).toString("base64url")}`;
  const { url, pending } = await prepareSignIn(ctx, access, { state, redirectUri });
  await store.write(async (tx) => {
    await requireUnchanged(tx, service);
    const client = access.client && { ...access.client, issuer: pending.from.issuer };
    await seal(vault, tx, id, { pending, access: { ...access, client } });
  });
  return url;
}

/** Only the person who began it can finish it, and only once. Gives the service's id. */
export async function finishSignIn(ctx: SignInContext, actor: Actor, returned: SignInReturn): Promise<string> {
  const { store, vault } = ctx;
  const [id = ""] = returned.state.split(".");
  const { service, pending } = await store.write(async (tx) => {
    const service = await requireOwnService(tx.db, actor, id);
    const pending = await unseal(vault, tx.db, id, "pending");
    if (pending?.state !== returned.state || pending.until < Date.now())
      throw new CadreError("conflict", `That sign-in is out of date. Sign in to ${service.name} again.`);
    await seal(vault, tx, id, { pending: undefined });
    return { service, pending };
  });
  if (!returned.code)
    throw new CadreError("forbidden", `${service.name} did not sign you in (${codeOf(returned.error ?? "")}).`);

  const grant = await redeem(ctx, pending, returned);
  await store.write(async (tx) => {
    await requireUnchanged(tx, service);
    await seal(vault, tx, id, { grant, access: { ...(await unseal(vault, tx.db, id, "access")), token: undefined } });
    const data = { version: { increment: 1 }, needsSignIn: false, problem: null, listing: null, toolCount: null };
    await tx.db.service.updateMany({ where: { id }, data });
    announceService(tx, id);
  });
  return id;
}

/** Keeps grants fresh. A refresh token may work only once, so a service has one renewal at a time. */
export class Grants {
  readonly #ctx: SignInContext;
  readonly #renewals = new Map<string, Promise<Grant | undefined>>();

  constructor(ctx: SignInContext) {
    this.#ctx = ctx;
  }

  /** The grant that follows `spent`, or none if the person must sign in again. */
  after(service: ServiceRow, spent: Grant): Promise<Grant | undefined> {
    const key = `${service.id} ${service.version}`;
    const renewal = this.#renewals.get(key) ?? this.#renew(service, spent).finally(() => this.#renewals.delete(key));
    this.#renewals.set(key, renewal);
    return renewal;
  }

  /** A renewal that is cut off would lose the only token that still works. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#renewals.values());
  }

  async #renew(service: ServiceRow, spent: Grant): Promise<Grant | undefined> {
    const { store, vault } = this.#ctx;
    const stored = await unseal(vault, store.read, service.id, "grant");
    if (stored?.accessToken !== spent.accessToken) return stored;
    if (!stored.refreshToken) return undefined;
    const grant = await renew(this.#ctx, stored.from, stored.refreshToken).catch((error) => {
      if (error instanceof Denied) return undefined;
      throw error;
    });
    await store.write(async (tx) => (await isUnchanged(tx, service)) && seal(vault, tx, service.id, { grant }));
    return grant;
  }
}
