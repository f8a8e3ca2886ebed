import {
  isAdmin,
  isInAudience,
  personAudience,
  projectAudience,
  projectRights,
  roomAudience,
} from "../access/rights.ts";
import {
  headquarters,
  headquartersKey,
  isInUse,
  type ProjectWithRoster,
  requireAgent,
  requireProject,
  trashedProjects,
  visibleProjects,
} from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation, ConversationFilter, Entry, EntryRange } from "../protocol/chat.ts";
import type { List } from "../protocol/common.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Agent, Conversation as ConversationRow, Prisma } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { generalSlot } from "./addressing.ts";
import { announceConversation, readEntries } from "./entries.ts";
import { toConversations } from "./overview.ts";

const pageSize = 200;

async function streamWith(
  store: Store,
  actor: Actor,
  project: ProjectWithRoster,
  agent: Agent,
): Promise<ConversationRow> {
  const slot = `${actor.id}/${agent.id}`;
  const existing = await store.read.conversation.findUnique({ where: { slot } });
  if (existing) return existing;
  const create = {
    id: newId(),
    kind: "stream" as const,
    title: agent.name,
    projectId: project.id,
    agentId: agent.id,
    audience: personAudience(actor.id),
    slot,
  };
  return store.write(async (tx) => {
    announceConversation(tx, create);
    return tx.db.conversation.upsert({ where: { slot }, create, update: { slot } });
  });
}

export async function beginConversation(
  tx: Tx,
  fields: Omit<Prisma.ConversationCreateManyInput, "id"> & { id?: string },
): Promise<ConversationRow> {
  const conversation = await tx.db.conversation.create({ data: { id: newId(), ...fields } });
  announceConversation(tx, conversation);
  return conversation;
}

/** A project's General room is made when it is first listed. */
async function ensureGeneralRooms(store: Store, projects: ProjectWithRoster[]): Promise<void> {
  const wanted = projects
    .filter(({ key }) => key !== headquartersKey)
    .map(({ id }) => ({ projectId: id, slot: generalSlot(id) }));
  const where = { slot: { in: wanted.map(({ slot }) => slot) } };
  if ((await store.read.conversation.count({ where })) === wanted.length) return;
  await store.write(async ({ db }) => {
    const made = new Set((await db.conversation.findMany({ where, select: { slot: true } })).map(({ slot }) => slot));
    const data = wanted
      .filter(({ slot }) => !made.has(slot))
      .map((room) => {
        const id = newId();
        return { ...room, id, kind: "room" as const, title: "General", audience: roomAudience(room.projectId, id) };
      });
    await db.conversation.createMany({ data });
  });
}

/** `ceo` is the actor's stream with the CEO. One that they may not see answers exactly as one that does not exist. */
export async function requireConversation(store: Store, actor: Actor, id: string): Promise<ConversationRow> {
  if (id === "ceo") {
    const project = await headquarters(store);
    return streamWith(store, actor, project, requireAgent(project));
  }
  const row = await store.read.conversation.findUnique({ where: { id, isHidden: false } });
  if (
    row &&
    (await isInUse(store, row.projectId)) &&
    (await isInAudience(store.read, actor, row.audience, projectRights))
  )
    return row;
  throw new CadreError("not_found", "There is no such conversation.");
}

export async function getConversation(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const [conversation] = await toConversations(store, actor, [await requireConversation(store, actor, id)]);
  return conversation as Conversation;
}

/** A person has one stream with each agent, so this returns the one there is. */
export async function openStream(
  store: Store,
  actor: Actor,
  input: { project: string; agent: string },
): Promise<Conversation> {
  const project =
    input.project === headquartersKey ? await headquarters(store) : await requireProject(store, actor, input.project);
  return getConversation(
    store,
    actor,
    (await streamWith(store, actor, project, requireAgent(project, input.agent))).id,
  );
}

/** Newest first. */
export async function listConversations(
  store: Store,
  actor: Actor,
  filter: ConversationFilter,
): Promise<List<Conversation>> {
  await requireConversation(store, actor, "ceo");
  const only = filter.project === undefined ? undefined : await requireProject(store, actor, filter.project);
  const projects = only ? [only] : await visibleProjects(store, actor);
  await ensureGeneralRooms(store, projects);
  const projectIds = projects.map(({ id }) => id);
  const trashed = await trashedProjects(store, actor);
  const audience = { in: [personAudience(actor.id), ...projectIds.map(projectAudience)] };
  // A subagent is reached through its thread.
  const kind = filter.kind ? { in: filter.kind } : { not: "delegate" as const };
  const withRooms = filter.kind?.includes("room") ?? true;
  const withChannels = isAdmin(actor) && (filter.kind?.includes("channel") ?? true);
  const rows = await store.read.conversation.findMany({
    where: {
      OR: [
        { audience, kind },
        ...(withChannels ? [{ kind: "channel" as const }] : []),
        ...(withRooms ? [{ kind: "room" as const, projectId: { in: projectIds } }] : []),
      ],
      projectId: only?.id ?? { notIn: trashed.map(({ id }) => id) },
      id: { lt: filter.cursor },
      isHidden: false,
    },
    orderBy: { id: "desc" },
    take: pageSize + 1,
  });
  const items = await toConversations(store, actor, rows.slice(0, pageSize));
  return { items, next: rows.length > pageSize ? items.at(-1)?.id : undefined };
}

/** The mark only moves forward, so a device that is behind makes nothing unread again. */
export async function markRead(store: Store, actor: Actor, id: string, seq?: number): Promise<void> {
  const conversation = await requireConversation(store, actor, id);
  const readSeq = Math.min(seq ?? conversation.lastSeq, conversation.lastSeq);
  await store.write(async (tx) => {
    const moved = await tx.db.$executeRaw`
      INSERT INTO "Participant" ("conversationId", "personId", "readSeq") VALUES (${conversation.id}, ${actor.id}, ${readSeq})
      ON CONFLICT ("conversationId", "personId") DO UPDATE SET "readSeq" = excluded."readSeq"
      WHERE "Participant"."readSeq" < excluded."readSeq"`;
    if (moved) announceConversation(tx, conversation);
  });
}

export async function listEntries(store: Store, actor: Actor, id: string, range: EntryRange): Promise<Entry[]> {
  return readEntries(store.read, (await requireConversation(store, actor, id)).id, range);
}
