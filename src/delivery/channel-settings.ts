import { requireAdmin } from "../access/rights.ts";
import { requireConversation } from "../chat/conversations.ts";
import { scopedBudgets, writeLimits } from "../meter/budget.ts";
import { monthOf, today } from "../meter/calendar.ts";
import { headquartersKey, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Channel, ChannelChange } from "../protocol/apps.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Store, Tx } from "../store/store.ts";
import { announceChannels, endAccess } from "./channels.ts";
import { closeConversations } from "./places.ts";

const mostListed = 500;

/** Newest first. */
export async function listChannels(store: Store, actor: Actor, id?: string): Promise<Channel[]> {
  requireAdmin(actor, "see the linked channels");
  const db = store.read;
  const include = {
    bindings: true,
    actor: {
      include: {
        memberships: { where: { project: { trashedAt: null } }, select: { project: { select: { key: true } } } },
      },
    },
  };
  const rows = await db.channel.findMany({ where: { id }, orderBy: { id: "desc" }, take: mostListed, include });
  const ids = rows.map((row) => row.id);
  const where = { scope: { in: ids.map((one) => `actor:${one}`) }, day: { gt: monthOf(await today(store)) } };
  const totals = await db.dailyTotal.groupBy({ by: ["scope"], where, _sum: { costMicros: true } });
  const { byScope } = await scopedBudgets(store);
  const topics = await db.place.findMany({
    where: { actorId: { in: ids }, topicId: { not: "" } },
    distinct: ["actorId", "topicId"],
  });

  return rows.map(({ id, app, chatId, status, actor: { name, approvals, memberships }, bindings }) => ({
    id,
    app,
    chatId,
    status,
    title: name,
    projects: memberships.map(({ project }) => project.key),
    monthlyUsd: byScope.get(`actor:${id}`)?.monthlyUsd ?? 0,
    spentMicros: Number(totals.find(({ scope }) => scope === `actor:${id}`)?._sum.costMicros ?? 0),
    approvals: approvals ?? "auto",
    topics: [{ topicId: "", title: name }, ...topics.filter(({ actorId }) => actorId === id)].map(
      ({ topicId, title }) => ({
        topicId,
        title,
        roomId: bindings.find((binding) => binding.topicId === topicId)?.roomId ?? null,
      }),
    ),
  }));
}

export async function linkProject(tx: Tx, channelId: string, projectId: string): Promise<void> {
  const member = { projectId, personId: channelId };
  await tx.db.membership.upsert({ where: { projectId_personId: member }, create: member, update: member });
  announceChannels(tx);
}

/** Talk with a project's agents ends with the link to it. */
async function keepOnly(tx: Tx, channelId: string, projectIds: string[]): Promise<void> {
  const dropped = await tx.db.membership.findMany({
    where: { personId: channelId, projectId: { notIn: projectIds }, project: { trashedAt: null } },
  });
  const projectId = { in: dropped.map((membership) => membership.projectId) };
  await tx.db.membership.deleteMany({ where: { personId: channelId, projectId } });
  await closeConversations(tx, { actorId: channelId, conversation: { projectId } });
  const rooms = await tx.db.conversation.findMany({ where: { kind: "room", projectId }, select: { id: true } });
  await tx.db.binding.deleteMany({ where: { channelId, roomId: { in: rooms.map(({ id }) => id) } } });
  for (const id of projectIds) await linkProject(tx, channelId, id);
}

export async function changeChannel(store: Store, actor: Actor, id: string, change: ChannelChange): Promise<Channel> {
  requireAdmin(actor, "change a channel");
  const { status, monthlyUsd, approvals, bind } = change;
  if (change.projects?.includes(headquartersKey))
    throw new CadreError("invalid", "HQ is the CEO's own, and cannot be linked to a channel.");
  const projects =
    change.projects && (await Promise.all(change.projects.map((key) => requireProject(store, actor, key))));
  const room = bind?.roomId ? await requireConversation(store, actor, bind.roomId) : undefined;
  if (room && (room.kind !== "room" || room.closedAt))
    throw new CadreError("invalid", "Only an open room can be bound to a channel.");

  await store.write(async (tx) => {
    const channel = await tx.db.channel.findUnique({ where: { id } });
    if (!channel) throw new CadreError("not_found", "There is no such channel.");
    if (status === "refused") await endAccess(tx, channel, status);
    else if (status) await tx.db.channel.updateMany({ where: { id }, data: { status } });
    await tx.db.person.update({ where: { id }, data: { approvals } });
    if (monthlyUsd !== undefined) await writeLimits(tx, `actor:${id}`, { monthlyUsd });
    if (projects)
      await keepOnly(
        tx,
        id,
        projects.map((project) => project.id),
      );
    if (bind) await tx.db.binding.deleteMany({ where: { channelId: id, topicId: bind.topicId } });
    if (bind && room) {
      await tx.db.binding.createMany({ data: { channelId: id, topicId: bind.topicId, roomId: room.id } });
      await linkProject(tx, id, room.projectId);
    }
    announceChannels(tx);
  });
  return (await listChannels(store, actor, id))[0] as Channel;
}
