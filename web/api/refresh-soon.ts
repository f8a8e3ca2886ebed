import type { Resource } from "../../src/protocol/events.ts";
import { refresh } from "./queries.ts";

/** The hub sends its changes in bursts, and this is long enough to hear the rest of one. */
const gatherMs = 10;
/** The pause before the same thing is fetched again. These change with every step of every agent. */
const restMs: Partial<Record<Resource, number>> = { task: 200, delegate: 200, usage: 750 };

const due = new Set<Resource>();
const busy = new Set<Resource>();

const sleep = (ms = 0): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** However many changes come, one round of fetching is under way at a time, and the last change is never missed. */
export async function refreshSoon(resource: Resource): Promise<void> {
  due.add(resource);
  if (busy.has(resource)) return;
  busy.add(resource);
  await sleep(gatherMs);
  while (due.delete(resource)) {
    await refresh(resource);
    await sleep(restMs[resource]);
  }
  busy.delete(resource);
}
