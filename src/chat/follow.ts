import type { Entry } from "../protocol/chat.ts";
import type { ServerFrame } from "../protocol/events.ts";
import type { Store } from "../store/store.ts";
import { readEntries, readEntry } from "./entries.ts";
import type { Live } from "./live.ts";
import { listQueue } from "./queue.ts";

const replayPage = 100;

export type Follower = {
  send(frame: ServerFrame): void;
  /** Resolves when what was sent has left, so that a long replay does not pile up in memory. */
  drained(): Promise<void>;
  fail(error: unknown): void;
  signal: AbortSignal;
  /** It holds entries of a log that has been restored at some time. */
  mayBeStale?: boolean;
};

/** Replays the entries after `after`, then the queue and the turn in progress, then all that happens: no gap, no repeat. */
export async function followConversation(
  ctx: { store: Store; live: Live },
  conversationId: string,
  after: number,
  follower: Follower,
): Promise<void> {
  const { store, live } = ctx;
  const { signal } = follower;
  const send = (frame: ServerFrame): void => (signal.aborted ? undefined : follower.send(frame));
  let lastSeq = after;
  const sendEntry = (entry: Entry): void => {
    if (entry.seq <= lastSeq) return;
    lastSeq = entry.seq;
    send({ type: "entry", conversationId, entry });
  };
  const sendQueue = async (): Promise<void> => {
    const items = await listQueue(store.read, conversationId);
    send({ type: "queue", conversationId, items });
  };

  // Listening begins before the replay, and what arrives meanwhile is held.
  let held: Entry[] | null = [];
  const unwatch = live.watch(conversationId, (news) => {
    if (news.type === "queue.changed") sendQueue().catch(follower.fail);
    else if (news.type === "entry") held ? held.push(news.entry) : sendEntry(news.entry);
    else if (!held || news.type === "reset") send(news);
  });
  signal.addEventListener("abort", unwatch);

  send({ type: "subscribed", conversationId });
  // A log is one path through a tree of entries, so a copy of it stands for as long as its last entry does.
  if (follower.mayBeStale && !(await readEntry(store.read, conversationId, after)))
    send({ type: "reset", conversationId });
  while (!signal.aborted) {
    const page = await readEntries(store.read, conversationId, { after: lastSeq, limit: replayPage });
    page.forEach(sendEntry);
    if (page.length < replayPage) break;
    await follower.drained();
  }
  await sendQueue();
  const card = await store.read.card.findFirst({ where: { conversationId, status: "open" } });
  held.forEach(sendEntry);
  if (card && !held.some((entry) => entry.card?.kind === "settled" && entry.card.id === card.id))
    send({ type: "turn", conversationId, turn: { id: card.turnId, status: "waiting" } });
  held = null;
  live.snapshot(conversationId).forEach(send);
}
