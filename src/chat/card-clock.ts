import type { Logger } from "pino";
import type { Store } from "../store/store.ts";
import { expireCards } from "./cards.ts";

/** A timer stands still while a laptop sleeps, so none is set for longer than this. */
const longestWaitMs = 60_000;

/** Expires each card when its time comes. Returns the way to stop. */
export function watchCards(store: Store, log: Logger): () => Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  let looking: Promise<void> = Promise.resolve();
  let stopped = false;

  async function msToNextExpiry(): Promise<number | undefined> {
    const next = await store.read.card.findFirst({ where: { status: "open" }, orderBy: { expiresAt: "asc" } });
    if (!next) return undefined;
    if (next.expiresAt <= new Date()) await store.write(expireCards);
    return Math.max(0, next.expiresAt.getTime() - Date.now());
  }

  function look(): void {
    looking = looking.then(async () => {
      if (stopped) return;
      const waitMs = await msToNextExpiry().catch((err) => {
        log.error({ err }, "could not expire a card");
        return longestWaitMs;
      });
      clearTimeout(timer);
      if (waitMs !== undefined) timer = setTimeout(look, Math.min(waitMs, longestWaitMs)).unref();
    });
  }

  const unsubscribe = store.subscribe((event) => event.type === "turn.changed" && event.status === "waiting" && look());
  look();
  return async () => {
    stopped = true;
    unsubscribe();
    await looking;
    clearTimeout(timer);
  };
}
