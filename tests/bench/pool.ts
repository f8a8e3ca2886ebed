import { setTimeout as sleep } from "node:timers/promises";
import { Chat } from "../support/chat.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { createProject, fileTask } from "../support/work.ts";
import { against, type Figure } from "./rig.ts";
import { median, now, repeat } from "./stats.ts";
import { talker } from "./talker.ts";

async function untilPool(api, holds: (listing) => boolean) {
  const giveUpAt = now() + 180_000;
  while (!holds(await api.get("/api/sandboxes"))) {
    if (now() > giveUpAt) throw new Error(`The pool never came to ${holds}`);
    await sleep(100);
  }
}

/** Two hubs answer in turns, so that both meet the same noise. One has a full pool, and runs in line for it. */
export async function fullPool(rig) {
  const [idle, full] = [await rig.newHub(), await rig.newHub({ CADRE_SANDBOX_POOL_GIB: "9" })];
  await createProject(full.api);
  await repeat(12, () => fileTask(full.api, "wait"));
  const isFull = ({ items, waiting }) =>
    items.filter(({ state }) => state === "busy").length === 8 && waiting.length === 4;
  await untilPool(full.api, isFull);

  const [toIdle, toFull] = [await talker(idle.api, "ceo"), await talker(full.api, "ceo")];
  const pairs = (await repeat(200, async () => [await toFull(), await toIdle()])).slice(100);
  await untilPool(full.api, isFull);
  await Promise.all([idle.hub.kill(), full.hub.kill()]);
  const [busyMs, idleMs] = [median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms))];
  return [against("first token with the pool full, p50", "ms", busyMs, idleMs, { atMost: 2 })];
}

/** A step is timed from the model's reply to its next request. The warm one is the second command of the same turn. */
export async function prewarmedCommand(rig): Promise<Figure[]> {
  const { hub, api } = await rig.newHub();
  const model = await ScriptedModel.start();
  await api.post("/api/providers", model.provider());
  const pairs = await repeat(15, async (index) => {
    const project = `P${index}`;
    await createProject(api, project);
    const { id } = await api.post("/api/conversations", { kind: "stream", project, agent: "captain" });
    await api.post(`/api/conversations/${id}/prewarm`);
    await untilPool(api, ({ items }) => items[0]?.state === "idle");

    const askedAt: number[] = [];
    const command = callsTool("run_command", { command: "true" });
    const timed = (reply) => () => askedAt.push(now()) && reply;
    model.script("captain", [command, command, says("Done.")].map(timed));
    await (await Chat.open(api, id)).ask("Run it");
    const { items } = await api.get("/api/sandboxes");
    if (items.length !== 1) throw new Error("The command did not run in the prewarmed sandbox");
    await api.delete(`/api/sandboxes/${items[0].id}`);
    return [askedAt[1] - askedAt[0], askedAt[2] - askedAt[1]];
  });
  await Promise.all([hub.kill(), model.stop()]);
  const [firstMs, warmMs] = [median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms))];
  return [
    {
      figure: "a chat command after prewarm",
      cadre: `${firstMs.toFixed(1)} ms`,
      floor: `${warmMs.toFixed(1)} ms`,
      target: "≤ 50 ms more",
      met: firstMs - warmMs <= 50,
    },
  ];
}
