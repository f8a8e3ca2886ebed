import { requireContributor } from "../access/rights.ts";
import { cadre } from "../chat/entries.ts";
import { hideKeys } from "../chat/keys.ts";
import { authorOf, type ChatContext, type Origin, requireSendable } from "../chat/messages.ts";
import { beginRequest, type Cause, nextHop } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { mentionsIn } from "../protocol/mentions.ts";
import { hasEnded, isForNow, isHeld, type Voice } from "../protocol/task-moves.ts";
import type { Activity, NewComment } from "../protocol/tasks.ts";
import type { Agent, Conversation, Task } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { type Happening, logActivity } from "./activity.ts";
import { consultBrief, roomForNews, wordsOf } from "./briefs.ts";
import { requireTask } from "./read-tasks.ts";
import { backToWork, queueForAuthor, renewedBy, reopen, resume, resumeSubtasks, wasStopped } from "./resuming.ts";
import { hasRoomInQueue, headOf, openRun, openRunAt, tellRun, type Words } from "./runs.ts";
import { reread } from "./status.ts";

type Comment = Words & Pick<Happening, "line">;

/** The run that can hear a comment at once, if one can. */
async function listenerOf(db: Db, task: Task, voice: Voice): Promise<Conversation | null> {
  if (isHeld(task) && task.stage === "agent_review") return openRunAt(db, task.reviewId);
  const ahead = { dependantId: task.id, prerequisite: { status: { not: "done" as const } } };
  if (isHeld(task) && (await db.dependency.count({ where: ahead })) > 0) return null;
  const run = await openRunAt(db, task.workId);
  // A person is told that the queue is full. An agent's answer would be lost.
  return run && (voice !== "run" || (await hasRoomInQueue(db, run))) ? run : null;
}

/** A steer begins no turn, so the task keeps the count of hops for the one that hears it. */
async function countSteer(tx: Tx, task: Task, voice: Voice, cause: Cause): Promise<void> {
  const data = voice === "run" ? { hop: Math.max(task.hop, cause.hop) } : renewedBy(task, cause);
  await tx.db.task.updateMany({ where: { id: task.id }, data });
}

async function addComment(tx: Tx, task: Task, comment: Comment, voice: Voice, asker: Cause): Promise<Activity> {
  const { author } = comment;
  const handles = mentionsIn(comment.text).filter((handle) => handle !== author.handle);
  const roster =
    handles.length > 0 ? await tx.db.agent.findMany({ where: { projectId: task.projectId, enabled: true } }) : [];
  const mentioned = handles.flatMap((handle) => roster.find((agent) => agent.handle === handle) ?? []);
  const isForOthers = mentioned.length > 0 && mentioned.every(({ id }) => id !== task.assigneeId);

  const cause = voice === "person" ? asker : asker.hop < limits.request.hops ? nextHop(asker) : undefined;
  const wakes = isForNow(task, voice, { isOnLine: Boolean(comment.line), isForOthers });
  const listener = wakes && cause ? await listenerOf(tx.db, task, voice) : null;
  // What the reviewer is told is kept for the author too.
  const unread = (!listener || listener.role === "review") && voice !== "self";
  const happening = { ...comment, kind: "comment" as const, unread };
  const activity = await logActivity(tx, task, happening);
  const words = { ...comment, text: wordsOf(happening, voice === "run" ? await roomForNews(tx.db) : undefined) };

  if (!cause) {
    const text = `Nobody was woken: this request has passed between agents ${limits.request.hops} times, which is the limit. A person's comment starts a new count.`;
    if (wakes || mentioned.length > 0) await logActivity(tx, task, { kind: "change", author: cadre, text });
    return activity;
  }
  if (listener) {
    if (task.status !== "running" || task.stage) await backToWork(tx, task, listener, cause);
    else await countSteer(tx, task, voice, cause);
    await tellRun(tx, listener, words, cause);
  } else if (wakes && voice !== "run") {
    if (hasEnded(task)) await reopen(tx, task, cause);
    else if (task.stage === "dependency" || task.stage === "trial") await resume(tx, task, cause);
    else await queueForAuthor(tx, task, renewedBy(task, cause));
  }
  if (wakes && wasStopped(task)) await resumeSubtasks(tx, task, cause);
  const hears = ({ id }: Agent): boolean => wakes && id === (listener?.agentId ?? task.assigneeId);
  const others = mentioned.filter((agent) => !hears(agent));
  for (const agent of others.slice(0, limits.task.mentions)) await consult(tx, task, agent, words, cause);
  if (others.length > limits.task.mentions) {
    const text = `Only the first ${limits.task.mentions} agents that a comment mentions are brought in.`;
    await logActivity(tx, task, { kind: "change", author: cadre, text });
  }
  return activity;
}

/** The agent looks at the task as it stands, and its reply becomes a comment. */
async function consult(tx: Tx, task: Task, { id: agentId }: Agent, words: Words, cause: Cause): Promise<void> {
  const begun = await tx.db.conversation.findFirst({
    where: { run: { taskId: task.id }, role: "consult", agentId, closedAt: null },
  });
  if (begun) return (await hasRoomInQueue(tx.db, begun)) ? tellRun(tx, begun, words, cause) : undefined;
  const checkpoint = task.status === "done" ? null : await headOf(tx.db, task);
  const run = await openRun(tx, task, { role: "consult", agentId, checkpoint });
  await tellRun(tx, run, await consultBrief(tx.db, task, words), cause);
}

export async function postAnswer(tx: Tx, task: Task, words: Words, cause: Cause): Promise<void> {
  await addComment(tx, task, words, "run", cause);
}

async function speakerOn(tx: Tx, task: Task, actor: Actor, origin?: Origin): Promise<{ voice: Voice; cause: Cause }> {
  if (!origin) return { voice: "person", cause: await beginRequest(tx, actor.id) };
  const { conversationId, cause } = origin;
  const own = await tx.db.run.findUnique({ where: { conversationId } }).task();
  if (!own) return { voice: "chat", cause };
  return {
    voice: conversationId === task.workId ? "self" : "run",
    cause: { ...cause, hop: Math.max(cause.hop, own.hop) },
  };
}

/** A follow-up reports to the conversation that asked for it, unless a parent is waiting to hear. */
async function takeFollowUp(tx: Tx, task: Task, { conversationId, address }: Origin): Promise<Task> {
  if (task.stage === "merging")
    throw new CadreError("conflict", `${task.key} is being merged. Send this again in a moment, to reopen it.`);
  if (task.originId && !hasEnded(task)) return task;
  if (task.parentId && !hasEnded(await reread(tx, { id: task.parentId }))) return task;
  return tx.db.task.update({ where: { id: task.id }, data: { originId: conversationId, address: address ?? null } });
}

/** Steers a running task and resumes one that is blocked or paused. Each agent that it mentions is brought in. */
export async function commentOnTask(
  ctx: ChatContext,
  actor: Actor,
  key: string,
  input: NewComment,
  origin?: Origin,
): Promise<Activity> {
  requireContributor(actor, "comment on a task");
  const fileIds = [...new Set(input.attachments)];
  requireSendable(input.text, fileIds.length > 0);
  const task = await requireTask(ctx.store, actor, key);
  const attachments = fileIds.length > 0 ? await ctx.files.require(actor, fileIds) : undefined;
  return ctx.store.write(
    async (tx) => {
      const {
        texts: [text = "", quoted = ""],
      } = await hideKeys(tx, ctx.vault, actor, [input.text, input.line?.text ?? ""]);
      const line = input.line && { ...input.line, text: quoted };
      const fresh = await reread(tx, task);
      const { voice, cause } = await speakerOn(tx, fresh, actor, origin);
      const current = origin && voice === "chat" ? await takeFollowUp(tx, fresh, origin) : fresh;
      return addComment(tx, current, { author: authorOf(actor, origin), text, attachments, line }, voice, cause);
    },
    { once: origin?.callId ?? (input.clientId && JSON.stringify([task.id, actor.id, input.clientId])) },
  );
}
