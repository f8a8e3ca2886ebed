import { setMaxListeners } from "node:events";
import { currentActor } from "../access/people.ts";
import { isInAudience } from "../access/rights.ts";
import { type Need, needOfCard, watchTaskNeeds } from "./needs.ts";
import { type PushContext, sendPush } from "./send-push.ts";
import { subscriptionsOf } from "./subscriptions.ts";

/**
 * Tells a person's browsers when a card or a task waits for them, and returns the way to stop. A push is
 * only a pointer to what is stored, so one that is under way when the hub stops is not sent later.
 */
export function pushWhatNeedsPeople(ctx: PushContext): () => Promise<void> {
  const { store, log } = ctx;
  const needOfTask = watchTaskNeeds(store.read);
  const underWay = new Set<Promise<void>>();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  function report(err: unknown): void {
    if (!stopping.signal.aborted) log.error({ err }, "could not send a push");
  }

  async function tell(need: Need | undefined): Promise<void> {
    if (!need) return;
    const subscriptions = await subscriptionsOf(store.read, need.personId);
    if (subscriptions.length === 0) return;
    if (!(await isInAudience(store.read, await currentActor(store.read, need.personId), need.audience))) return;
    await Promise.all(
      subscriptions.map(({ endpoint }) => sendPush(ctx, endpoint, need, stopping.signal).catch(report)),
    );
  }

  function follow(need: Promise<Need | undefined>): void {
    const work: Promise<void> = need
      .then(tell)
      .catch(report)
      .finally(() => underWay.delete(work));
    underWay.add(work);
  }

  const unsubscribe = store.subscribe((event) => {
    if (event.type === "entry.appended" && event.entry.type === "card")
      follow(needOfCard(store.read, event.conversationId, event.entry));
    if (event.type === "changed" && event.resource === "task") follow(needOfTask(event.id));
  });
  return async () => {
    unsubscribe();
    stopping.abort();
    await Promise.all(underWay);
  };
}
