import { requireAdmin } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type {
  Connection,
  Model,
  ModelChoice,
  NewProvider,
  Offer,
  Preset,
  Provider,
  ProviderChange,
  ProviderKind,
} from "../protocol/models.ts";
import type { Provider as ProviderRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { definePreference } from "../store/preferences.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { choiceOf, type Endpoint, toEndpoint } from "./endpoint.ts";
import { completeModels, fetchOffer } from "./offer.ts";

export type ProviderContext = { store: Store; vault: Vault };

const chosenModel = definePreference<ModelChoice | null>("model", "provider", null);
const keyName = (providerId: string): string => `provider:${providerId}`;

function toProvider(row: ProviderRow, hasKey: boolean): Provider {
  const { id, label, baseUrl, scripted } = row;
  const preset = (row.preset as Preset | null) ?? undefined;
  const kind = row.kind as ProviderKind;
  return {
    id,
    kind,
    preset,
    label,
    baseUrl,
    scripted,
    hasKey,
    // A local server shares one machine between its calls, so more at once only makes each slower.
    callsAtOnce: row.callsAtOnce ?? (choiceOf({ kind, preset }).local ? 1 : undefined),
    models: JSON.parse(row.models),
  };
}

/** Every provider, oldest first. */
export async function readProviders(db: Db): Promise<Provider[]> {
  const rows = await db.provider.findMany({ orderBy: { id: "asc" } });
  const keys = await db.secret.findMany({
    where: { name: { in: rows.map(({ id }) => keyName(id)) } },
    select: { name: true },
  });
  const hasKey = ({ id }: ProviderRow): boolean => keys.some(({ name }) => name === keyName(id));
  return withDefault(
    db,
    rows.map((row) => toProvider(row, hasKey(row))),
  );
}

/** The default is the chosen model while it exists, and otherwise the very first. */
async function withDefault(db: Db, providers: Provider[]): Promise<Provider[]> {
  const choice = await chosenModel.read(db);
  const holder = providers.find(({ id }) => id === choice?.providerId) ?? providers[0];
  if (holder) holder.defaultModel = (holder.models.find(({ id }) => id === choice?.model) ?? holder.models[0])?.id;
  return providers;
}

export async function requireProvider(db: Db, id: string): Promise<Provider> {
  const provider = (await readProviders(db)).find((candidate) => candidate.id === id);
  if (!provider) throw new CadreError("not_found", "There is no such provider.");
  return provider;
}

export async function endpointOf({ store, vault }: ProviderContext, provider: Provider): Promise<Endpoint> {
  return toEndpoint({ ...provider, apiKey: await vault.get(store.read, keyName(provider.id)) });
}

async function saveKey(tx: Tx, vault: Vault, id: string, apiKey: string): Promise<void> {
  await (apiKey ? vault.put(tx, keyName(id), apiKey) : vault.remove(tx, keyName(id)));
  tx.emit({ type: "changed", resource: "provider", id });
}

/** Tests a key and lists what it may call. Nothing is stored. */
export function tryConnection(actor: Actor, connection: Connection): Promise<Offer> {
  requireAdmin(actor, "add a model");
  return fetchOffer(toEndpoint(connection));
}

export async function addProvider(
  { store, vault }: ProviderContext,
  actor: Actor,
  input: NewProvider,
): Promise<Provider> {
  requireAdmin(actor, "add a model");
  const endpoint = toEndpoint(input);
  const models: Model[] = await completeModels(endpoint, input.models ?? (await fetchOffer(endpoint)).models);
  const { apiKey, ...fields } = endpoint;
  const id = newId();
  return store.write(async (tx) => {
    await tx.db.provider.createMany({
      data: { id, ...fields, scripted: input.scripted, callsAtOnce: input.callsAtOnce, models: JSON.stringify(models) },
    });
    await saveKey(tx, vault, id, apiKey);
    await chosenModel.set(tx, { providerId: id, model: models[0]?.id ?? "" });
    return requireProvider(tx.db, id);
  });
}

export async function changeProvider(
  ctx: ProviderContext,
  actor: Actor,
  id: string,
  change: ProviderChange,
): Promise<Provider> {
  requireAdmin(actor, "change a model");
  const before = await endpointOf(ctx, await requireProvider(ctx.store.read, id));
  const after = toEndpoint({ ...before, ...change });
  // Otherwise pointing the provider at one's own server would be a way to read the stored key.
  if (
    before.apiKey &&
    change.apiKey === undefined &&
    new URL(after.baseUrl).origin !== new URL(before.baseUrl).origin
  ) {
    throw new CadreError("invalid", "A stored key is not sent to a new address. Enter the key again with it.");
  }
  const models = change.models && JSON.stringify(await completeModels(after, change.models));
  return ctx.store.write(async (tx) => {
    await tx.db.provider.updateMany({
      where: { id },
      data: { label: after.label, baseUrl: after.baseUrl, models, callsAtOnce: change.callsAtOnce },
    });
    await saveKey(tx, ctx.vault, id, after.apiKey);
    return requireProvider(tx.db, id);
  });
}

export async function removeProvider({ store, vault }: ProviderContext, actor: Actor, id: string): Promise<void> {
  requireAdmin(actor, "remove a model");
  await store.write(async (tx) => {
    await requireProvider(tx.db, id);
    await tx.db.provider.deleteMany({ where: { id } });
    await saveKey(tx, vault, id, "");
  });
}

export async function chooseDefaultModel(store: Store, actor: Actor, choice: ModelChoice): Promise<ModelChoice> {
  requireAdmin(actor, "choose the model");
  await store.write(async (tx) => {
    const { label, models } = await requireProvider(tx.db, choice.providerId);
    if (!models.some(({ id }) => id === choice.model))
      throw new CadreError("invalid", `${label} has no model ${choice.model}.`);
    await chosenModel.set(tx, choice);
  });
  return choice;
}

/** The smallest window of the default model, any agent's and those `picked`, for what is sized before it is known who answers. */
export async function windowTokens(db: Db, picked: ({ model?: string } | undefined)[] = []): Promise<number> {
  const agents = await db.agent.findMany({ where: { model: { not: null }, enabled: true }, select: { model: true } });
  const chosen = [...agents, ...picked];
  const providers = (await db.provider.findMany({ orderBy: { id: "asc" } })).map((row) => toProvider(row, false));
  const inUse = (await withDefault(db, providers)).flatMap((provider) =>
    provider.models.filter(
      ({ id }) => id === provider.defaultModel || chosen.some((one) => one?.model === `${provider.id}/${id}`),
    ),
  );
  return Math.min(...inUse.map(({ contextWindow }) => contextWindow));
}
