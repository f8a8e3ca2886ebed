import { requireContributor } from "../access/rights.ts";
import { announceConversation } from "../chat/entries.ts";
import { authorOf } from "../chat/messages.ts";
import { dequeue, readQueue } from "../chat/queue.ts";
import { stopWork } from "../chat/stopping.ts";
import { advance, endConversation } from "../chat/turns.ts";
import { forgetUses } from "../connections/services/uses.ts";
import { findModel } from "../models/active-model.ts";
import { readProviders } from "../models/providers.ts";
import { readAgent, retireAgent, saveAgent, toProfile } from "../org/agents.ts";
import { requireAgent, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { AgentChange, AgentProfile } from "../protocol/org.ts";
import type { Agent, Conversation } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { reassign } from "../tasks/change-task.ts";
import { queueForCheck } from "../tasks/gates.ts";
import { closeRun, taskOfRun } from "../tasks/runs.ts";
import { notEnded, reread } from "../tasks/status.ts";

/** A change holds from the agent's next turn. A disabled agent finishes what it has begun, and its conversations stay readable. */
export async function changeAgent(
  store: Store,
  actor: Actor,
  key: string,
  handle: string,
  change: AgentChange,
): Promise<AgentProfile> {
  requireContributor(actor, "change an agent");
  const project = await requireProject(store, actor, key);
  return store.write(async (tx) => {
    if (typeof change.model === "string" && !(change.model && findModel(await readProviders(tx.db), change.model)))
      throw new CadreError("invalid", "There is no such model. Name one from Settings → Models as PROVIDER_ID/MODEL.");
    const agent = await saveAgent(tx, project, await readAgent(tx.db, project, handle), change);
    if (change.name) {
      const streams = { kind: "stream" as const, projectId: project.id, agentId: agent.id };
      await tx.db.conversation.updateMany({ where: streams, data: { title: agent.name } });
    }
    return toProfile(agent);
  });
}

/** Its open tasks go to the Captain and its reviews to another. What it said and did stays readable. */
export async function removeAgent(store: Store, actor: Actor, key: string, handle: string): Promise<void> {
  requireContributor(actor, "remove an agent");
  const project = await requireProject(store, actor, key);
  await store.write(async (tx) => {
    const agent = await readAgent(tx.db, project, handle);
    await retireAgent(tx, project, agent);
    await handOverTasks(tx, agent, requireAgent(project), authorOf(actor));
    await endRuns(tx, agent);
    await leaveChats(tx, agent);
    await forgetUses(tx, agent.id);
  });
}

async function handOverTasks(tx: Tx, agent: Agent, captain: Agent, by: Author): Promise<void> {
  for (const task of await tx.db.task.findMany({ where: { assigneeId: agent.id, ...notEnded }, select: { id: true } }))
    await reassign(tx, await reread(tx, task), captain, by);
}

/** Work that it was reviewing goes through the gates again, which find it another reviewer. A held task does so when resumed. */
async function endRuns(tx: Tx, { id: agentId, projectId }: Agent): Promise<void> {
  for (const { id } of await tx.db.conversation.findMany({
    where: { kind: "run", projectId, agentId, closedAt: null },
  })) {
    await closeRun(tx, id);
    const task = await taskOfRun(tx.db, id);
    if (task.reviewId === id && task.status === "review" && task.stage === "agent_review")
      await queueForCheck(tx, task);
  }
}

async function leaveChats(tx: Tx, agent: Agent): Promise<void> {
  const chats = await tx.db.conversation.findMany({
    where: { kind: { in: ["stream", "room", "app", "channel"] }, projectId: agent.projectId, closedAt: null },
  });
  for (const chat of chats) {
    if (chat.kind === "room" || chat.roomId) await leaveRoom(tx, chat, agent);
    else if (chat.agentId === agent.id) {
      await stopWork(tx, chat.id);
      await endConversation(tx, chat.id);
    }
  }
}

/** Its turn ends and its place in line goes. The others still have their say. */
async function leaveRoom(tx: Tx, room: Conversation, { id: agentId }: Agent): Promise<void> {
  await tx.db.roomMember.deleteMany({ where: { conversationId: room.id, agentId } });
  const places = (await readQueue(tx.db, room.id)).filter((item) => item.kind === "reply" && item.agentId === agentId);
  await dequeue(tx, room.id, places);
  const isBusy = room.turnId || (await tx.db.card.count({ where: { conversationId: room.id, status: "open" } })) > 0;
  if (isBusy && room.agentId === agentId) {
    await stopWork(tx, room.id);
    await advance(tx, room.id);
  }
  announceConversation(tx, room);
}
