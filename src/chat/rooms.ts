import { requireContributor, roomAudience } from "../access/rights.ts";
import {
  headquartersKey,
  type ProjectWithRoster,
  projectById,
  requireAgent,
  requireProject,
} from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation, RoomChange } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { newId } from "../store/ids.ts";
import type { Store } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { isGeneral } from "./addressing.ts";
import { getConversation, requireConversation } from "./conversations.ts";
import { announceConversation } from "./entries.ts";
import { stopWork } from "./stopping.ts";
import { endConversation } from "./turns.ts";

const toTitle = (text: string): string => maskKeys(storable(text)).replace(/\s+/g, " ");

const memberRows = (project: ProjectWithRoster, handles: string[]): { agentId: string }[] =>
  [...new Set(handles)].map((handle) => ({ agentId: requireAgent(project, handle).id }));

export async function createRoom(
  store: Store,
  actor: Actor,
  input: Required<RoomChange> & { project: string },
): Promise<Conversation> {
  requireContributor(actor, "make a room");
  const project = await requireProject(store, actor, input.project);
  // The CEO sees every project, which those who share a room may not.
  if (project.key === headquartersKey) throw new CadreError("invalid", "HQ has no rooms. Make one in a project.");
  const id = newId();
  const data = {
    id,
    kind: "room" as const,
    title: toTitle(input.title),
    projectId: project.id,
    audience: roomAudience(project.id, id),
    members: { create: memberRows(project, input.agents) },
  };
  await store.write(async (tx) => announceConversation(tx, await tx.db.conversation.create({ data })));
  return getConversation(store, actor, id);
}

export async function changeRoom(
  store: Store,
  actor: Actor,
  id: string,
  { title, agents }: RoomChange,
): Promise<Conversation> {
  const room = await requireConversation(store, actor, id);
  requireContributor(actor, "change a room");
  if (room.kind !== "room")
    throw new CadreError("invalid", "Only a room or a thread can be renamed, and only a room given other teammates.");
  if (agents && isGeneral(room))
    throw new CadreError("invalid", "This room always holds the whole roster. Make another for a smaller group.");
  const members = agents && { deleteMany: {}, create: memberRows(await projectById(store, room.projectId), agents) };
  const data = { title: title && toTitle(title), members };
  await store.write(async (tx) =>
    announceConversation(tx, await tx.db.conversation.update({ where: { id: room.id }, data })),
  );
  return getConversation(store, actor, room.id);
}

/** Stops its work and ends it for good. It stays readable. */
export async function closeConversation(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const conversation = await requireConversation(store, actor, id);
  const { kind } = conversation;
  if (kind !== "app") requireContributor(actor, "close a room");
  if (isGeneral(conversation))
    throw new CadreError("invalid", "Every project keeps this room. It can be renamed, but not closed.");
  if (kind !== "room" && kind !== "app" && kind !== "channel")
    throw new CadreError("invalid", `A ${kind} cannot be closed.`);
  await store.write(async (tx) => {
    await stopWork(tx, conversation.id);
    await endConversation(tx, conversation.id);
  });
  return getConversation(store, actor, conversation.id);
}
