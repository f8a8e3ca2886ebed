import { LRUCache } from "lru-cache";
import { isPrivateAudience, requireContributor } from "../access/rights.ts";
import { requireConversation } from "../chat/conversations.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { Memory } from "../protocol/memory.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { Conversation, Memory as MemoryRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

/** Every read and write of memory goes by this: who will see the answer, never who asked. */
function scopeOf({ audience, agentId }: Conversation): string {
  return isPrivateAudience(audience) ? `${audience}/${agentId}` : audience;
}

/** A run or a subagent is one piece of work, with nothing to carry to the next. */
export const hasMemory = ({ kind }: Conversation): boolean => kind !== "run" && kind !== "delegate";

const byScope = cachedUntilChange("memory", async () => new LRUCache<string, MemoryRow[]>({ max: 200 }));

/** Oldest first. */
export async function recall(store: Store, conversation: Conversation): Promise<MemoryRow[]> {
  if (!hasMemory(conversation)) return [];
  const scope = scopeOf(conversation);
  const cache = await byScope(store);
  const memories = cache.get(scope) ?? (await store.read.memory.findMany({ where: { scope }, orderBy: { id: "asc" } }));
  cache.set(scope, memories);
  return memories;
}

function announce(tx: Tx, { id, audience }: Conversation): void {
  tx.emit({ type: "changed", resource: "memory", id, audience });
}

const toText = (text: string): string => maskKeys(storable(text)).replace(/\s+/g, " ").trim();

const toMemory = ({ id, text, updatedAt }: MemoryRow): Memory => ({ id, text, updatedAt: updatedAt.toISOString() });

/** What is there already is not saved twice. Returns nothing if the memory is full. */
export async function saveMemory(
  tx: Tx,
  conversation: Conversation,
  given: string,
  callId?: string,
): Promise<Memory | undefined> {
  const fields = { scope: scopeOf(conversation), text: toText(given) };
  const same = await tx.db.memory.findFirst({ where: fields });
  if (same) return toMemory(same);
  if ((await tx.db.memory.count({ where: { scope: fields.scope } })) >= limits.memory.items) return undefined;
  announce(tx, conversation);
  return toMemory(await tx.db.memory.create({ data: { id: newId(), callId, ...fields } }));
}

/** A conversation whose memory and summary the actor may change. Everyone may change their own. */
export async function requireOwnMemory(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const conversation = await requireConversation(store, actor, id);
  if (!isPrivateAudience(conversation.audience)) requireContributor(actor, "change a shared memory");
  return conversation;
}

export async function listMemories(store: Store, actor: Actor, id: string): Promise<Memory[]> {
  return (await recall(store, await requireConversation(store, actor, id))).map(toMemory);
}

export async function addMemory(
  store: Store,
  actor: Actor,
  id: string,
  text: string,
  callId?: string,
): Promise<Memory> {
  const conversation = await requireOwnMemory(store, actor, id);
  if (!hasMemory(conversation)) throw new CadreError("invalid", "A run or a subagent has no memory.");
  const memory = await store.write((tx) => saveMemory(tx, conversation, text, callId), { once: callId });
  if (memory) return memory;
  throw new CadreError(
    "limit_reached",
    `The memory holds ${limits.memory.items} notes, which is the limit. Delete some under Memory first.`,
  );
}

const noSuchMemory = (): CadreError => new CadreError("not_found", "There is no such memory.");

export async function editMemory(
  store: Store,
  actor: Actor,
  id: string,
  memoryId: string,
  text: string,
): Promise<Memory> {
  const conversation = await requireOwnMemory(store, actor, id);
  return store.write(async (tx) => {
    const where = { id: memoryId, scope: scopeOf(conversation) };
    if (!(await tx.db.memory.findFirst({ where }))) throw noSuchMemory();
    announce(tx, conversation);
    return toMemory(await tx.db.memory.update({ where, data: { text: toText(text), callId: null } }));
  });
}

export async function deleteMemory(store: Store, actor: Actor, id: string, memoryId: string): Promise<void> {
  const conversation = await requireOwnMemory(store, actor, id);
  await store.write(async (tx) => {
    const { count } = await tx.db.memory.deleteMany({ where: { id: memoryId, scope: scopeOf(conversation) } });
    if (count === 0) throw noSuchMemory();
    announce(tx, conversation);
  });
}
