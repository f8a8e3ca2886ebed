import { CadreError } from "../protocol/errors.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Store, Tx } from "../store/store.ts";

/** A turn lets go of a tool that ignores Stop well within this. */
const patienceMs = 30_000;

/** Tries a write again after each turn that ends, until it gives an answer. It gives none while it waits for turns to stop. */
export async function onceAtRest<T>(
  store: Store,
  attempt: (tx: Tx) => Promise<T | undefined>,
  signal?: AbortSignal,
): Promise<T> {
  const giveUpAt = performance.now() + patienceMs;
  for (let left = patienceMs; left > 0; left = giveUpAt - performance.now()) {
    let wake = (): void => {};
    const ended = new Promise<void>((resolve) => {
      wake = resolve;
    });
    const timer = setTimeout(wake, left);
    const unsubscribe = store.subscribe(
      (event) => event.type === "turn.changed" && event.status !== "running" && wake(),
    );
    try {
      const answer = await store.write(attempt);
      if (answer !== undefined) return answer;
      await (signal ? unlessAborted(ended, signal) : ended);
    } finally {
      clearTimeout(timer);
      unsubscribe();
    }
  }
  throw new CadreError("conflict", "Its work is still stopping. Try again in a moment.");
}
