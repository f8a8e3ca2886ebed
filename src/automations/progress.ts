import { readEntries } from "../chat/entries.ts";
import { dequeue, readQueue } from "../chat/queue.ts";
import { relayToApp } from "../chat/relay.ts";
import { resultOf } from "../chat/unattended.ts";
import { orgPaused, pausedNote } from "../meter/budget.ts";
import type { ProjectWithRoster } from "../org/directory.ts";
import type { Turn } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { endFiring, underWay, type Verdict } from "./firings.ts";
import { announceAutomation } from "./rows.ts";
import { type Fired, postStep, stepsOf } from "./steps.ts";

/** How a run's current step stands, as its thread's rows tell. */
type Standing =
  | { status: "running" }
  | { status: "asking"; cardId: string }
  | { status: "answered"; turnId: string }
  | (Verdict & { status: "failed" | "stopped" });

async function whyItEnded(db: Db, { id, conversationId, status }: Turn): Promise<Standing> {
  if (await db.card.count({ where: { turnId: id, status: "expired" } }))
    return { status: "failed", note: "It asked you something, and no answer came in time." };
  const entries = await readEntries(db, conversationId, { limit: 50 });
  const { notice, text } = entries.findLast((entry) => entry.turnId === id && entry.notice) ?? {};
  if (notice?.code === "org_paused") return { status: "stopped", note: pausedNote };
  return status === "failed" ? { status, note: text ?? "Its thread says why." } : { status: "stopped" };
}

export async function standingOf(db: Db, firing: Fired): Promise<Standing> {
  const [conversationId, requestId] = [firing.conversationId, firing.requestId] as [string, string];
  const thread = await db.conversation.findUnique({ where: { id: conversationId, closedAt: null } });
  if (!thread) return { status: "stopped", note: "Its thread was closed or deleted." };
  const turn = await db.turn.findFirst({
    where: { conversationId, id: { gt: firing.messageId as string }, requestId },
    orderBy: { id: "desc" },
  });
  if (turn?.status === "running") return { status: "running" };

  // A step is not over while subagents work for it, or while it or one of their reports is in line.
  const sent = await db.delegate.findMany({ where: { threadId: conversationId, requestId, outcome: null } });
  const isInLine = (await db.queued.count({ where: { conversationId, requestId } })) > 0;
  const asksIn = [
    ...sent.map((one) => one.conversationId),
    ...(isInLine || turn?.status === "waiting" ? [conversationId] : []),
  ];
  const card = await db.card.findFirst({
    where: { conversationId: { in: asksIn }, status: "open" },
    orderBy: { id: "asc" },
  });
  if (card) return { status: "asking", cardId: card.id };
  if (sent.length > 0 || (isInLine && thread.turnId)) return { status: "running" };
  if (!turn || isInLine) return { status: "stopped" };
  return turn.status === "done" ? { status: "answered", turnId: turn.id } : whyItEnded(db, turn);
}

export const hasMoved = (firing: Fired, standing: Standing): boolean =>
  standing.status !== firing.status || (standing.status === "asking" && standing.cardId !== firing.cardId);

/** Takes a run on as its thread now stands: to a card, to its next step, or to its end. */
export async function advanceFiring(tx: Tx, id: string, project: ProjectWithRoster): Promise<void> {
  const firing = await tx.db.firing.findFirst({ where: { id, ...underWay }, include: { automation: true } });
  if (!firing) return;
  const standing = await standingOf(tx.db, firing);
  const { automation, step, requestId } = firing;
  const conversationId = firing.conversationId as string;
  const to = automation.app && { conversationId, personId: automation.authorId, app: automation.app };

  if (standing.status === "running" || standing.status === "asking") {
    await tx.db.firing.updateMany({ where: { id }, data: standing });
    if (to && standing.status === "asking" && standing.cardId !== firing.cardId)
      await relayToApp(tx, to, { text: "This automation needs you.", cardId: standing.cardId });
    return announceAutomation(tx, automation);
  }
  if (standing.status !== "answered") {
    // Otherwise the thread's next message would set it going, beside a later run.
    await dequeue(
      tx,
      conversationId,
      (await readQueue(tx.db, conversationId)).filter((item) => item.requestId === requestId),
    );
    // A reminder has no next time, so it would never fail often enough to be told of.
    if (to && standing.status === "failed" && automation.at && firing.source === "schedule")
      await relayToApp(tx, to, { text: `This run failed, and is not tried again. ${standing.note}` });
    return endFiring(tx, firing, standing);
  }

  const result = await resultOf(tx.db, conversationId, standing.turnId);
  if (step + 1 < stepsOf(firing).length) {
    if (await orgPaused.read(tx.db)) return endFiring(tx, firing, { status: "stopped", note: pausedNote });
    // As with a subagent's report, it may repeat whatever that step read.
    const outside = { source: "the step before", text: result?.text || "(It had nothing to say.)" };
    return postStep(tx, { ...firing, step: step + 1 }, project, outside);
  }
  const where = {
    status: "draft" as const,
    personId: automation.authorId,
    conversationId,
    seq: { gt: firing.seq as number },
  };
  const drafts = await tx.db.email.findMany({ where, select: { id: true }, orderBy: { seq: "asc" } });
  const news = [
    ...(result ? [result] : []),
    ...drafts.map(({ id }) => ({ text: "It has written an e-mail.", cardId: id })),
  ];
  if (to) for (const item of news) await relayToApp(tx, to, item);
  await endFiring(tx, firing, { status: news.length > 0 ? "done" : "quiet" });
}
