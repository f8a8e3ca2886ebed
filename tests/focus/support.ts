import { expect } from "vitest";
import type { Api } from "../support/api.ts";
import { test as base } from "../support/fixtures.ts";
import { openThread } from "../support/threads.ts";
import { createProject } from "../support/work.ts";

/** A second of a focus's waits passes in 10 ms. */
export const hurried = { secondMs: 10, shareLostMs: 600_000 };

export const everyFive = (command: string) => ({ kind: "command", command, everySeconds: 5 });

export const focusOf = (api: Api, id: string) => {
  const path = `/api/conversations/${id}/focus`;
  const get = () => api.get(path);
  const poll = (look) => expect.poll(look, { timeout: 40_000, interval: 20 });
  return {
    path,
    get,
    start: (source: object, more = {}) => api.post(path, { source, instruction: "Tell me what went wrong", ...more }),
    reaches: (fields: object) => poll(get).toMatchObject(fields),
    /** The source has been looked at this many more times. */
    async looks(more = 3) {
      const { looks } = await get();
      await poll(async () => (await get()).looks).toBeGreaterThanOrEqual(looks + more);
    },
    async show(image?: Buffer, query = "", type = "image/jpeg") {
      const headers = { ...api.headers, ...(image && { "content-type": type }) };
      const response = await fetch(`${api.url}${path}/frame${query}`, { method: "PUT", headers, body: image });
      return { status: response.status, ...(await response.json()) };
    },
  };
};

/** A hub in a hurry, whose model sees images, and a thread in WEB. */
export async function setUp(launch, model, options = {}) {
  const provider = model.provider("openai-compatible", { vision: true });
  const hub = await launch({ focusTiming: hurried, provider, ...options });
  await createProject(hub.api);
  return { hub, ...(await another(hub.api)) };
}

export async function another(api: Api) {
  const thread = await openThread(api, { project: "WEB", mode: "focus" });
  return { api, thread, focus: focusOf(api, thread.id) };
}

export const test = base.extend({ at: async ({ launch, model }, use) => use(await setUp(launch, model)) });

export const roundsIn = (thread) => thread.entries.filter(({ round }) => round);
