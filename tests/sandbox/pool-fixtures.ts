import { expect } from "vitest";
import { held } from "../support/model/replies.ts";
import { finishes, openRun, runs } from "../support/work.ts";

/** Room for one run and one chat. */
export const smallPool = { CADRE_SANDBOX_POOL_GIB: "2" };

export const listing = (api) => api.get("/api/sandboxes");

/** The pool's changes raise no event, since its page polls. */
export const soon = (look) => expect.poll(look, { timeout: 20_000 });

export const statesOf = async (api) => (await listing(api)).items.map(({ project, state }) => `${project} ${state}`);

/** Files a task that runs a command and then keeps its sandbox, until `finish` lets it take its `next` steps. */
export async function busyTask(hub, key: string, { next = [], ...more } = {}) {
  const { reply, release } = held([]);
  hub.model.script(key, [
    runs("echo kept > file"),
    ...[...next, finishes()].map((step) => async () => {
      await reply.holdUntil;
      return step;
    }),
  ]);
  await hub.api.post(`/api/projects/${key.split("-")[0]}/tasks`, { title: "Bake", ...more });
  const run = await openRun(hub.api, key);
  const activity = () => run.of("turn").at(-1)?.turn.activity;
  return {
    run,
    finish: release,
    started: () => run.until(() => run.results()[0]),
    says: (words: string) => run.until(() => activity()?.includes(words)),
  };
}

export async function openStream(hub, project = "WEB", api = hub.api) {
  return (await api.post("/api/conversations", { kind: "stream", project, agent: "captain" })).id;
}
