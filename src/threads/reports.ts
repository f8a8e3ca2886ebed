import type { Logger } from "pino";
import { choiceOf } from "../chat/choice.ts";
import { agentAuthor, announceConversation, announceDelegate, readEntries } from "../chat/entries.ts";
import { postReport } from "../chat/turns.ts";
import type { DelegateOutcome } from "../protocol/threads.ts";
import type { Prisma } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { watchRows } from "../store/watch.ts";
import { paragraphs, roomForNews } from "../tasks/briefs.ts";

/** A linked thread may be waiting for subagents of its own. */
const atRest = {
  outcome: null,
  conversation: { turnId: null, cards: { none: { status: "open" } }, sent: { none: { outcome: null } } },
} satisfies Prisma.DelegateWhereInput;

async function report(tx: Tx): Promise<void> {
  const due = await tx.db.delegate.findMany({ where: atRest, include: { conversation: true, thread: true } });
  for (const { conversation: work, thread, actorId, requestId, hop, address } of due) {
    const turn = await tx.db.turn.findFirstOrThrow({ where: { conversationId: work.id }, orderBy: { id: "desc" } });
    const outcome: DelegateOutcome = turn.status === "done" || turn.status === "failed" ? turn.status : "stopped";
    await tx.db.delegate.updateMany({ where: { conversationId: work.id }, data: { outcome, endedAt: new Date() } });
    announceDelegate(tx, work);
    announceConversation(tx, thread);
    if (thread.closedAt) continue;

    const last = (await readEntries(tx.db, work.id, { limit: 20 })).filter(({ turnId }) => turnId === turn.id);
    const words = last.findLast(({ status }) => status)?.text;
    const failure = outcome === "failed" && last.findLast(({ notice }) => notice?.level === "error")?.text;
    const said = work.isHidden ? "The person deleted it before it answered." : paragraphs(failure, words);
    const hasChanges = work.kind === "delegate" && work.checkpoint !== work.start;
    await postReport(tx, thread.id, {
      id: newId(),
      kind: "message",
      agentId: thread.agentId,
      author: agentAuthor(await tx.db.agent.findUniqueOrThrow({ where: { id: turn.agentId } })),
      text: clip(said || "It said nothing.", await roomForNews(tx.db, choiceOf(thread))),
      delivery: "steer",
      address: address ?? undefined,
      approvals: turn.approvals === "manual" ? "manual" : undefined,
      extras: { choice: choiceOf(thread), delegate: { id: work.id, title: work.title, event: outcome, hasChanges } },
      actorId,
      requestId,
      hop,
    });
  }
}

/** Wakes each thread with the reports of those that it sent out, as they come to rest. Returns the way to stop. */
export function reportToThreads(ctx: { store: Store; log: Logger }): () => Promise<void> {
  const { store } = ctx;
  // Most hubs have none at work most of the time, and then no turn's end costs a query.
  let anyAtWork = true;
  return watchRows(
    ctx,
    (event) => {
      if (event.type === "turn.changed") return anyAtWork && event.status !== "running";
      const isNews = event.type === "changed" && event.resource === "delegate";
      anyAtWork ||= isNews;
      return isNews;
    },
    async () => {
      anyAtWork = (await store.read.delegate.count({ where: { outcome: null } })) > 0;
      if (anyAtWork && (await store.read.delegate.count({ where: atRest })) > 0) await store.write(report);
    },
  ).stop;
}
