import { type AccountChange, type Actor, type Person, Role } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Person as PersonRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { type Caller, revokeCredentials } from "./credentials.ts";
import { hashPassword, passwordMatches } from "./passwords.ts";

/** How long after a one-time link a forgotten password can be replaced. */
const resetWindowMs = 15 * 60_000;

function toPerson({ id, name, email, role, passwordHash, timeZone }: PersonRow): Person {
  return {
    id,
    name,
    email,
    role: Role.parse(role),
    hasPassword: passwordHash !== null,
    timeZone: timeZone ?? undefined,
  };
}

export async function findOrMakeOwner(tx: Tx): Promise<Actor> {
  const owner = await tx.db.person.findFirst({ where: { role: "owner" }, orderBy: { id: "asc" } });
  return owner ?? tx.db.person.create({ data: { id: newId(), name: "Owner", role: "owner" } });
}

/** The person's rights as they stand now, for work that outlives the request that began it. */
export async function currentActor(db: Db, personId: string): Promise<Actor> {
  const [actor] = await db.$queryRaw<Actor[]>`SELECT "id", "name", "role" FROM "Person" WHERE "id" = ${personId}`;
  if (!actor) throw new CadreError("forbidden", "The person who asked for this no longer has access.");
  return actor;
}

export async function getAccount(store: Store, actor: Actor): Promise<Person> {
  return toPerson(await store.read.person.findUniqueOrThrow({ where: { id: actor.id } }));
}

/** A new password signs out every other browser. */
export async function changeAccount(store: Store, caller: Caller, change: AccountChange): Promise<Person> {
  const { id } = caller.actor;
  const { name, email, password, timeZone } = change;
  const person = await store.read.person.findUniqueOrThrow({ where: { id } });
  if (password && !(email ?? person.email)) throw new CadreError("invalid", "Give an e-mail address to sign in with.");
  if (password && person.passwordHash && !(await cameByLink(store, caller))) {
    const matches = await passwordMatches(change.currentPassword ?? "", person.passwordHash);
    if (!matches) throw new CadreError("forbidden", "The current password is wrong. To reset it, run `cadre login`.");
  }
  const passwordHash = password ? await hashPassword(password) : undefined;

  return store.write(async (tx) => {
    if (email && (await tx.db.person.findFirst({ where: { email, id: { not: id } } }))) {
      throw new CadreError("conflict", "Someone else signs in with that e-mail address.");
    }
    if (passwordHash) await revokeCredentials(tx, { personId: id, kind: "session", id: { not: caller.credentialId } });
    tx.emit({ type: "changed", resource: "person", id });
    return toPerson(await tx.db.person.update({ where: { id }, data: { name, email, passwordHash, timeZone } }));
  });
}

async function cameByLink(store: Store, { credentialId }: Caller): Promise<boolean> {
  const createdAt = { gt: new Date(Date.now() - resetWindowMs) };
  return (
    (await store.read.credential.count({ where: { id: credentialId, kind: "session", name: "link", createdAt } })) > 0
  );
}
