// A secret is its person's own, and then works only in their private conversations, or is shared with one project.
import {
  isAdmin,
  isContributor,
  personAudience,
  projectAudience,
  projectSight,
  requireContributor,
} from "../access/rights.ts";
import { requireProject, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import {
  type NewSecret,
  type OpenSecret,
  type Secret,
  type SecretChange,
  type SecretFields,
  secretLimits,
} from "../protocol/secrets.ts";
import type { BoundSecret, Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { type KeyContext, takeTypedKey } from "./keys.ts";

type Sealed = Pick<OpenSecret, "value" | "account">;
type Where = Pick<Conversation, "audience" | "projectId">;

const vaultName = (id: string): string => `bound:${id}`;

async function unseal(db: Db, vault: Vault, { id, name }: BoundSecret): Promise<Sealed> {
  const sealed = await vault.get(db, vaultName(id));
  if (!sealed) throw new CadreError("not_found", `${name} has no value. Enter it again in Settings → Secrets.`);
  return JSON.parse(sealed);
}

function toSecret(
  { id, name, hosts, hasAccount, forCommands, ...row }: BoundSecret,
  actor: Actor,
  project?: string,
): Secret {
  const isKeeper = row.keeperId === actor.id;
  const updatedAt = row.updatedAt.toISOString();
  return { id, name, project, hosts: JSON.parse(hosts), hasAccount, forCommands, isKeeper, updatedAt };
}

/** Each audience whose secrets the actor sees, with its project's key. */
async function audiencesOf(store: Store, actor: Actor): Promise<Map<string, string | undefined>> {
  const shared = (await visibleProjects(store, actor)).map(({ id, key }) => [projectAudience(id), key] as const);
  return new Map([[personAudience(actor.id), undefined], ...shared]);
}

export async function listSecrets(store: Store, actor: Actor): Promise<Secret[]> {
  const audiences = await audiencesOf(store, actor);
  const where = { audience: { in: [...audiences.keys()] } };
  const rows = await store.read.boundSecret.findMany({ where, orderBy: { name: "asc" } });
  return rows.map((row) => toSecret(row, actor, audiences.get(row.audience)));
}

export const secretNamed = (db: Db, audience: string, name: string): Promise<BoundSecret | null> =>
  db.boundSecret.findUnique({ where: { audience_name: { audience, name } } });

export function requireRightToReplace(actor: Actor, { name, keeperId, audience }: BoundSecret): void {
  if (audience !== personAudience(actor.id)) requireContributor(actor, "change a project's secrets");
  if (keeperId !== actor.id && !isAdmin(actor))
    throw new CadreError("forbidden", `Only an admin, or whoever entered ${name}, can change it.`);
}

/** Makes or replaces a secret. With no value, the actor's typed key of that name becomes it. */
export async function putSecret(
  tx: Tx,
  vault: Vault,
  actor: Actor,
  { audience, name, account, hosts, forCommands = false, ...given }: SecretFields & { audience: string; name: string },
): Promise<BoundSecret> {
  const before = await secretNamed(tx.db, audience, name);
  if (before) requireRightToReplace(actor, before);
  else if ((await tx.db.boundSecret.count({ where: { audience } })) >= secretLimits.inOnePlace)
    throw new CadreError("limit_reached", `There can be ${secretLimits.inOnePlace} secrets here. Delete one first.`);
  const entered = given.value ?? (await takeTypedKey(tx, vault, actor, name));
  if (!entered) throw new CadreError("invalid", "Enter the secret's value.");
  // Space around a key came with the paste, but in a password it may count.
  const sealed: Sealed = { value: account ? entered : entered.trim(), account };
  if (sealed.value.length < secretLimits.valueChars.least)
    throw new CadreError("invalid", `A secret has at least ${secretLimits.valueChars.least} characters.`);

  const id = before?.id ?? newId();
  await vault.put(tx, vaultName(id), JSON.stringify(sealed));
  const state = {
    hosts: JSON.stringify(hosts),
    forCommands,
    hasAccount: Boolean(account),
    keeperId: actor.id,
    updatedAt: new Date(),
  };
  tx.emit({ type: "changed", resource: "secret", id, audience });
  return tx.db.boundSecret.upsert({ where: { id }, create: { id, audience, name, ...state }, update: state });
}

export async function createSecret({ store, vault }: KeyContext, actor: Actor, input: NewSecret): Promise<Secret> {
  const { project, ...fields } = input;
  if (project) requireContributor(actor, "share a secret with a project");
  const audience = project
    ? projectAudience((await requireProject(store, actor, project)).id)
    : personAudience(actor.id);
  return store.write(async (tx) => {
    if (await secretNamed(tx.db, audience, input.name))
      throw new CadreError(
        "conflict",
        `There is a secret called ${input.name} already. Edit that one, or pick another name.`,
      );
    return toSecret(await putSecret(tx, vault, actor, { ...fields, audience }), actor, project);
  });
}

async function requireChangeable(
  db: Db,
  actor: Actor,
  id: string,
  audiences: Map<string, unknown>,
): Promise<BoundSecret> {
  const row = await db.boundSecret.findUnique({ where: { id } });
  if (!row || !audiences.has(row.audience)) throw new CadreError("not_found", "There is no such secret.");
  requireRightToReplace(actor, row);
  return row;
}

/** To say where a value goes is as good as reading it, so only whoever entered it may do that and keep it. */
export async function changeSecret(ctx: KeyContext, actor: Actor, id: string, change: SecretChange): Promise<Secret> {
  const { store, vault } = ctx;
  const audiences = await audiencesOf(store, actor);
  return store.write(async (tx) => {
    const row = await requireChangeable(tx.db, actor, id, audiences);
    const { audience, name, forCommands } = row;
    const isKeeper = row.keeperId === actor.id;
    if (!isKeeper && !change.value)
      throw new CadreError("forbidden", `Someone else entered ${name}. To change it, enter a value of your own.`);
    const kept = isKeeper && (await unseal(tx.db, vault, row));
    const fields = { audience, name, forCommands, hosts: JSON.parse(row.hosts), ...kept, ...change };
    return toSecret(await putSecret(tx, vault, actor, fields), actor, audiences.get(audience));
  });
}

export async function forgetSecrets(tx: Tx, vault: Vault, where: { id: string } | { audience: string }): Promise<void> {
  for (const { id, audience } of await tx.db.boundSecret.findMany({ where })) {
    await vault.remove(tx, vaultName(id));
    tx.emit({ type: "changed", resource: "secret", id, audience });
  }
  await tx.db.boundSecret.deleteMany({ where });
}

export async function deleteSecret({ store, vault }: KeyContext, actor: Actor, id: string): Promise<void> {
  const audiences = await audiencesOf(store, actor);
  await store.write(async (tx) => {
    await requireChangeable(tx.db, actor, id, audiences);
    await forgetSecrets(tx, vault, { id });
  });
}

/** Whose secrets work for this actor in this conversation, the nearest first. Anyone may speak for a channel, so it has none. */
export async function secretAudiencesAt(db: Db, actor: Actor, { audience, projectId }: Where): Promise<string[]> {
  if (actor.role === "channel" || audience.startsWith("channel:")) return [];
  const isMember = isContributor(actor) && (await projectSight(db, actor))(projectId);
  return [
    ...(audience === personAudience(actor.id) ? [audience] : []),
    ...(isMember ? [projectAudience(projectId)] : []),
  ];
}

/** Where a secret that is entered in this conversation is kept. */
export async function requireSecretAudience(db: Db, actor: Actor, where: Where): Promise<string> {
  const [audience] = await secretAudiencesAt(db, actor, where);
  if (audience) return audience;
  throw new CadreError(
    "forbidden",
    "Secrets work only in a person's private conversations, or for a member of the project. A channel has none.",
  );
}

/** The values must go nowhere but to a bound host, a sandbox that is confined to those, or a mask. */
export async function openSecrets({ store, vault }: KeyContext, actor: Actor, where: Where): Promise<OpenSecret[]> {
  const secrets: OpenSecret[] = [];
  for (const audience of await secretAudiencesAt(store.read, actor, where)) {
    for (const row of await store.read.boundSecret.findMany({ where: { audience }, orderBy: { name: "asc" } })) {
      const { name, hosts, forCommands } = row;
      secrets.push({ name, hosts: JSON.parse(hosts), forCommands, ...(await unseal(store.read, vault, row)) });
    }
  }
  return secrets;
}
