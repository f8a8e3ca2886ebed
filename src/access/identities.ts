import { hash, randomInt } from "node:crypto";
import type { Actor } from "../protocol/access.ts";
import type { Identity, LinkCode, NewIdentity } from "../protocol/apps.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Db, Store, Tx } from "../store/store.ts";

/** No letter or digit that is easily taken for another. Twelve of them are some 59 bits. */
const alphabet = "ABCDEFGHJKMNPQRSTUVWXYZ23456789";
const codeLength = 12;
const codeLifeMs = 15 * 60_000;
const codeMessage = new RegExp(`^(?:/(?:start|link) +)?([${alphabet}]{${codeLength}})$`, "i");

/** The person whose account this is, if anyone has linked it. */
export async function personBehind(db: Db, app: string, externalId: string | undefined): Promise<Actor | undefined> {
  if (!externalId) return undefined;
  const person = { select: { id: true, name: true, role: true } };
  return (await db.identity.findUnique({ where: { app_externalId: { app, externalId } }, select: { person } }))?.person;
}

export function listIdentities(store: Store, actor: Actor): Promise<Identity[]> {
  return store.read.identity.findMany({ where: { personId: actor.id }, orderBy: { createdAt: "asc" } });
}

async function link(tx: Tx, personId: string, account: NewIdentity, name?: string): Promise<Identity> {
  tx.emit({ type: "changed", resource: "person", id: personId });
  return tx.db.identity.upsert({
    where: { app_externalId: account },
    create: { ...account, personId, name },
    update: { personId, name },
  });
}

/** An id proves nothing, so it cannot take an account from someone else. A code can. */
export function linkIdentity(store: Store, actor: Actor, account: NewIdentity): Promise<Identity> {
  return store.write(async (tx) => {
    const holder = await personBehind(tx.db, account.app, account.externalId);
    if (holder && holder.id !== actor.id)
      throw new CadreError("conflict", "Someone else has linked that account. If it is yours, link it with a code.");
    return link(tx, actor.id, account);
  });
}

export async function unlinkIdentity(store: Store, actor: Actor, account: NewIdentity): Promise<void> {
  await store.write(async (tx) => {
    const { count } = await tx.db.identity.deleteMany({ where: { ...account, personId: actor.id } });
    if (count === 0) throw new CadreError("not_found", "You have not linked that account.");
    tx.emit({ type: "changed", resource: "person", id: actor.id });
  });
}

/** A person has one code at a time. */
export async function createLinkCode(store: Store, { id: personId }: Actor): Promise<LinkCode> {
  const code = Array.from({ length: codeLength }, () => alphabet[randomInt(alphabet.length)]).join("");
  const fields = { hash: hash("sha256", code), expiresAt: new Date(Date.now() + codeLifeMs) };
  await store.write(({ db }) =>
    db.linkCode.upsert({ where: { personId }, create: { personId, ...fields }, update: fields }),
  );
  return { code, expiresAt: fields.expiresAt.toISOString() };
}

/** If the text is a good code, uses it up and says whose it was. */
export async function spendLinkCode(tx: Tx, text: string): Promise<Actor | undefined> {
  const code = codeMessage.exec(text.trim())?.[1]?.toUpperCase();
  const row =
    code &&
    (await tx.db.linkCode.findUnique({
      where: { hash: hash("sha256", code), expiresAt: { gt: new Date() } },
      include: { person: true },
    }));
  if (!row) return undefined;
  await tx.db.linkCode.delete({ where: { personId: row.personId } });
  return row.person;
}

/** Links the account if the text is a good code, which is then spent. */
export async function redeemLinkCode(
  tx: Tx,
  text: string,
  account: NewIdentity,
  name: string,
): Promise<Actor | undefined> {
  const person = await spendLinkCode(tx, text);
  if (person) await link(tx, person.id, account, name);
  return person;
}
