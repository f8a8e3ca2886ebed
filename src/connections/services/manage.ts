import { isAdmin, requireContributor } from "../../access/rights.ts";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import {
  type NewService,
  type Service,
  type ServiceChange,
  type ServiceDetails,
  serviceLimits,
  type ToolRule,
} from "../../protocol/services.ts";
import type { Prisma } from "../../store/generated/client.ts";
import { newId } from "../../store/ids.ts";
import type { Db, Store, Tx } from "../../store/store.ts";
import type { Vault } from "../../store/vault.ts";
import { type Access, seal, shownAddress, unseal } from "./credentials.ts";
import {
  allServices,
  announceService,
  describerOf,
  requireOwnService,
  requireService,
  type ServiceRow,
  slugOf,
} from "./directory.ts";
import { ownRulesOf, rulesOf, storedListing } from "./listing.ts";
import type { Services } from "./services.ts";
import { usesOf } from "./uses.ts";

export type ManageContext = { store: Store; vault: Vault; services: Services; allowPrivate: readonly string[] };

export async function listServices(store: Store, actor: Actor): Promise<Service[]> {
  const rows = (await allServices(store)).filter(({ ownerId }) => ownerId === actor.id || isAdmin(actor));
  return rows.map(await describerOf(store.read, actor, rows));
}

export async function getService({ store, vault }: ManageContext, actor: Actor, id: string): Promise<ServiceDetails> {
  const service = await requireService(store.read, actor, id);
  const { token, client, variables = {} } = (await unseal(vault, store.read, id, "access")) ?? {};
  const { tools = [], leftOut = [] } = (await storedListing(store.read, id)) ?? {};
  const ruleOf = rulesOf(service);
  return {
    ...(await describerOf(store.read, actor, [service]))(service),
    credential: token ? "token" : (await unseal(vault, store.read, id, "grant")) ? "sign_in" : "none",
    clientId: client?.id,
    variables: Object.keys(variables),
    changes: service.changes as ToolRule,
    tools: tools.map((tool) => ({ ...tool, rule: ruleOf(tool) })),
    leftOut,
    uses: await usesOf(store, actor, id),
  };
}

/** It is stored without being reached for, so that one which is down for now can still be added. */
export async function addService(ctx: ManageContext, actor: Actor, input: NewService): Promise<ServiceDetails> {
  requireContributor(actor, "connect a service");
  if (!input.url === !input.command) throw new CadreError("invalid", "Give either a url or a command.");
  await checkAddress(ctx, input);
  const id = newId();
  await ctx.store.write(async (tx) => {
    if ((await tx.db.service.count({ where: { ownerId: actor.id } })) >= serviceLimits.perPerson)
      throw new CadreError("limit_reached", `You can connect ${serviceLimits.perPerson} services. Remove one first.`);
    const data = { id, name: input.name, slug: id, ownerId: actor.id, sharing: "me", command: input.command };
    await apply(ctx.vault, tx, await tx.db.service.create({ data }), input);
  });
  return getService(ctx, actor, id);
}

export async function changeService(
  ctx: ManageContext,
  actor: Actor,
  id: string,
  change: ServiceChange,
): Promise<ServiceDetails> {
  await checkAddress(ctx, change);
  await ctx.store.write(async (tx) => apply(ctx.vault, tx, await requireOwnService(tx.db, actor, id), change));
  if (changesAccess(change)) ctx.services.hangUp(id);
  return getService(ctx, actor, id);
}

export async function removeService(ctx: ManageContext, actor: Actor, id: string): Promise<void> {
  await ctx.store.write(async (tx) => {
    await requireService(tx.db, actor, id);
    await tx.db.service.deleteMany({ where: { id } });
    await seal(ctx.vault, tx, id, { access: undefined, grant: undefined, pending: undefined });
    announceService(tx, id);
  });
  ctx.services.hangUp(id);
}

async function checkAddress(ctx: ManageContext, { url }: ServiceChange): Promise<void> {
  if (url) (await import("../guarded-client.ts")).checkUrl(ctx, url);
}

const changesAccess = ({ url, token, client, command, variables }: ServiceChange): boolean =>
  [url, token, client, command, variables].some((given) => given !== undefined);

async function apply(vault: Vault, tx: Tx, service: ServiceRow, change: ServiceChange): Promise<void> {
  const { id } = service;
  const { name, sharing, changes, rules } = change;
  const slug = name && slugOf(name);
  if (slug && (await tx.db.service.count({ where: { slug, id: { not: id } } })))
    throw new CadreError("conflict", `There is a service called ${name} already. Pick another name.`);
  const data = {
    ...{ name, slug, sharing, changes },
    rules: rules && (await rulesAfter(tx.db, service, rules)),
    ...(changesAccess(change) && (await changeAccess(vault, tx, service, change))),
  };
  await tx.db.service.updateMany({ where: { id }, data });
  announceService(tx, id);
}

async function rulesAfter(db: Db, service: ServiceRow, changed: NonNullable<ServiceChange["rules"]>): Promise<string> {
  const rules = ownRulesOf(service);
  const listed = new Map((await storedListing(db, service.id))?.tools.map((tool) => [tool.name, tool]));
  for (const { tool, rule } of changed) {
    if (rule && !listed.has(tool)) throw new CadreError("invalid", `${service.name} lists no tool ${tool}.`);
    // Allowing a tool while it only reads must not allow what it may become.
    if (!rule || (rule === "allow" && listed.get(tool)?.isReadOnly)) rules.delete(tool);
    else rules.set(tool, rule);
  }
  return JSON.stringify([...rules]);
}

async function changeAccess(
  vault: Vault,
  tx: Tx,
  service: ServiceRow,
  { url, token, client, command, variables }: ServiceChange,
): Promise<Prisma.ServiceUpdateManyMutationInput> {
  if (service.command ? url || token || client : command || variables)
    throw new CadreError("invalid", "A url goes with a token or a client, and a command with variables.");
  const before = (await unseal(vault, tx.db, service.id, "access")) ?? {};
  const isMoved = url !== undefined && url !== before.url;
  const kept: Access = isMoved ? { url } : before;
  const merged = Object.entries({ ...kept.variables, ...variables });
  const access: Access = {
    url: kept.url,
    token: token === undefined ? kept.token : (token ?? undefined),
    client: client === undefined ? kept.client : (client ?? undefined),
    variables: Object.fromEntries(merged.filter((pair): pair is [string, string] => pair[1] !== null)),
  };
  if (Buffer.byteLength(JSON.stringify([command ?? service.command, access.variables])) > serviceLimits.launchBytes)
    throw new CadreError("too_large", `A command and its variables can take ${serviceLimits.launchBytes / 1024} KiB.`);
  const signsOut = isMoved || token !== undefined || client !== undefined;
  await seal(vault, tx, service.id, { access, ...(signsOut && { grant: undefined, pending: undefined }) });
  return {
    command,
    address: access.url && shownAddress(new URL(access.url)),
    version: { increment: 1 },
    ...{ listing: null, toolCount: null, problem: null, needsSignIn: false },
  };
}
