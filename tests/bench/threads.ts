import { setTimeout as sleep } from "node:timers/promises";
import { callsTools, says } from "../support/model/replies.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { atRest, errand, openThread } from "../support/threads.ts";
import { createProject } from "../support/work.ts";
import { fill } from "./long-stream.ts";
import { against, within } from "./rig.ts";
import { median, repeat, timed } from "./stats.ts";

/** The worst cases: a restore that sets nearly all aside, and a fork that copies it all. Every entry is a message, and so is indexed. */
export async function longThread(rig) {
  const { hub, api } = await rig.newHub();
  await createProject(api);
  const { id } = await api.post("/api/conversations", { kind: "thread", project: "WEB" });
  fill(hub, id, 10_000);
  const time = (action, body?) => timed(() => api.post(`/api/conversations/${id}/${action}`, body));
  const rounds = await repeat(7, async () => ({
    restore: await time("restore", { entryId: "e2" }),
    "undo restore": await time("undo-restore"),
    fork: await time("fork", { entryId: "e10000" }),
  }));
  if ((await api.get("/api/usage")).containerSeconds > 0) throw new Error("A sandbox was started");
  await hub.kill();
  return Object.keys(rounds[0]).map((action) =>
    within(`${action} at 10,000 entries`, "ms", median(rounds.map((round) => round[action])), 300),
  );
}

/** From the person's message until the thread has answered the last report. */
export async function subagents(rig) {
  const { hub, api } = await rig.newHub();
  await createProject(api);
  const model = await ScriptedModel.start();
  const { id: providerId, models } = await api.post("/api/providers", model.provider());
  await api.put("/api/models/default", { providerId, model: models[0].id });
  model.otherwise = ({ system }) =>
    system.includes("You are a subagent") ? sleep(2000, says("Found.")) : says("Noted.");
  async function send(count: number) {
    const thread = await openThread(api);
    model.script("captain", [
      callsTools(...Array.from({ length: count }, (_, at) => ["delegate", errand(`Part ${at}`)])),
    ]);
    return timed(async () => {
      await thread.send("Split this up");
      await thread.until(() => thread.entries.filter(({ delegate }) => delegate?.event === "done").length === count);
      await atRest(api, thread.id);
    });
  }
  const pairs = await repeat(3, async () => [await send(8), await send(1)]);
  await Promise.all([hub.kill(), model.stop()]);
  const [eight, one] = [median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms))];
  return [against("eight subagents that wait 2 s, to one", "ms", eight, one, { atMost: 1.5 })];
}
