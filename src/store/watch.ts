import type { Logger } from "pino";
import type { HubEvent } from "../protocol/events.ts";
import type { Store } from "./store.ts";

export type Watch = { wake(): void; stop(): Promise<void> };

const retryMs = 5000;

/** Calls `look` now and after each event that matters, never twice at once. Events that come meanwhile share one more look. */
export function watchRows(
  { store, log }: { store: Store; log: Logger },
  matters: (event: HubEvent) => boolean,
  look: () => Promise<void>,
): Watch {
  let looking = Promise.resolve();
  let isDue = false;
  let isStopped = false;

  function wake(): void {
    if (isDue) return;
    isDue = true;
    looking = looking.then(async () => {
      isDue = false;
      if (isStopped) return;
      await look().catch((err) => {
        log.error({ err }, "could not look for work");
        setTimeout(wake, retryMs).unref();
      });
    });
  }

  const unsubscribe = store.subscribe((event) => matters(event) && wake());
  wake();
  return {
    wake,
    stop() {
      isStopped = true;
      unsubscribe();
      return looking;
    },
  };
}
