import { readApprovalsOfTurn } from "../chat/approvals.ts";
import { choiceOf, spellChoice } from "../chat/choice.ts";
import { beginConversation } from "../chat/conversations.ts";
import { announceConversation, announceDelegate } from "../chat/entries.ts";
import type { Origin } from "../chat/messages.ts";
import { readQueue } from "../chat/queue.ts";
import { toTitle } from "../chat/titles.ts";
import { post } from "../chat/turns.ts";
import { countTask, nextHop } from "../meter/requests.ts";
import { projectById, requireAgent, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Attachment } from "../protocol/files.ts";
import { threadLimits } from "../protocol/modes.ts";
import type { Choice, DelegateEvent } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { ownBranch, threadRow } from "./threads.ts";
import { workspaceOf } from "./workspace.ts";

type Errand = { title: string; brief: string; attachments: Attachment[] };

async function senderOf(db: Db, { conversationId, turnId }: Origin): Promise<{ thread: Conversation; choice: Choice }> {
  const turn = await db.turn.findUniqueOrThrow({ where: { id: turnId }, include: { conversation: true } });
  if (turn.halt || turn.conversation.id !== conversationId) throw new CadreError("conflict", "The turn was stopped.");
  return { thread: turn.conversation, choice: choiceOf(turn) as Choice };
}

/** It counts as one of the request's tasks. Waking its sender is no hop, so nothing else would end a loop of them. */
async function sendOut(
  tx: Tx,
  origin: Origin,
  work: Conversation,
  { brief, attachments }: Errand,
): Promise<DelegateEvent> {
  const { thread } = await senderOf(tx.db, origin);
  const { actorId, requestId, hop } = origin.cause;
  const cause = nextHop(origin.cause);
  await countTask(tx, cause);
  const others = { requestId, outcome: null, conversationId: { not: work.id } };
  if ((await tx.db.delegate.count({ where: others })) >= threadLimits.subagentsAtOnce)
    throw new CadreError(
      "limit_reached",
      `${threadLimits.subagentsAtOnce} subagents are at work, which is the limit. End your reply; each report wakes you.`,
    );

  const asked = {
    seq: thread.lastSeq,
    actorId,
    requestId,
    hop,
    address: origin.address ?? null,
    startedAt: new Date(),
  };
  await tx.db.delegate.upsert({
    where: { conversationId: work.id },
    create: { conversationId: work.id, threadId: thread.id, ...asked },
    update: { ...asked, outcome: null, endedAt: null },
  });
  const known = [
    ...(await tx.db.attachment.findMany({ where: { conversationId: work.id }, select: { path: true } })),
    ...(await readQueue(tx.db, work.id)).flatMap((waiting) => waiting.attachments ?? []),
  ];
  const files = attachments.filter(({ path }) => !known.some((file) => file.path === path));
  await post(tx, work.id, {
    id: newId(),
    kind: "message",
    agentId: work.agentId,
    author: origin.author,
    text: brief,
    attachments: files.length > 0 ? files : undefined,
    delivery: "steer",
    approvals: await readApprovalsOfTurn(tx.db, origin.turnId),
    extras: { choice: choiceOf(work) },
    ...cause,
  });
  announceDelegate(tx, work);
  announceConversation(tx, thread);
  return { id: work.id, title: work.title, event: "sent" };
}

/** It begins with the thread's files as they stand, and on a branch of its own if it may change them. */
export async function sendSubagent(
  ctx: FilesContext,
  actor: Actor,
  origin: Origin,
  errand: Errand & { agent?: string; changesFiles: boolean },
): Promise<DelegateEvent> {
  const { store } = ctx;
  const { thread, choice } = await senderOf(store.read, origin);
  const { projectId, audience } = thread;
  const { head } = await workspaceOf(ctx, actor, thread);
  const row = {
    ...ownBranch(),
    kind: "delegate" as const,
    title: toTitle(errand.title),
    projectId,
    audience,
    agentId: errand.agent ? requireAgent(await projectById(store, projectId), errand.agent).id : thread.agentId,
    choice: spellChoice({ ...choice, mode: errand.changesFiles ? "agent" : "ask" }),
    start: head,
    checkpoint: head,
  };
  return store.write(async (tx) => sendOut(tx, origin, await beginConversation(tx, row), errand), {
    once: origin.callId,
  });
}

/** A thread has one linked thread for each project that it asks, so a Captain remembers what it was asked before. */
export async function askProject(
  ctx: FilesContext,
  actor: Actor,
  origin: Origin,
  errand: Errand & { project: string },
): Promise<DelegateEvent> {
  const { store } = ctx;
  const { thread, choice } = await senderOf(store.read, origin);
  const project = await requireProject(store, actor, errand.project);
  if (project.id === thread.projectId) throw new CadreError("invalid", `This thread is in ${project.key} already.`);
  const row = await threadRow(ctx, actor, project, { choice: { ...choice, mode: "agent" } });
  return store.write(
    async (tx) => {
      const linked = await tx.db.delegate.findFirst({
        where: { threadId: thread.id, conversation: { kind: "thread", projectId: project.id, closedAt: null } },
        include: { conversation: true },
      });
      const named = { ...row, title: toTitle(errand.title), needsTitle: false };
      return sendOut(tx, origin, linked?.conversation ?? (await beginConversation(tx, named)), errand);
    },
    { once: origin.callId },
  );
}
