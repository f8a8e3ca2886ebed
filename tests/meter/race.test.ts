import Database from "better-sqlite3";
import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { forever, refuses, says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";

const price = { input: 3, output: 60 };
const capMicros = 1_000_000;

test("fifty turns race for a budget that fits about ten, through aborts, errors and a kill, and never pass it", {
  timeout: 120_000,
}, async ({ hubProcess, model, dataDir }) => {
  const hub = await (await hubProcess()).start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider("openai-compatible", { maxOutputTokens: 1500, price }));
  await api.put("/api/budgets/org", { monthlyUsd: capMicros / 1e6 });
  await createProject(api, "WEB", "software");
  const rooms = [];
  for (let n = 0; n < 50; n++)
    rooms.push(
      (await api.post("/api/conversations", { kind: "room", project: "WEB", title: `Room ${n}`, agents: ["qa"] })).id,
    );

  // A call that ends well uses all the output that it was allowed. One that is cut off is billed for what it sent.
  let killed;
  model.otherwise = ({ heard, maxOutputTokens }) => {
    const call = model.requests.length;
    const hangs = says(["Some words first", " and never more"], { holdUntil: forever });
    if (call === 2 || call === 9) return refuses(500, "Down");
    if (call === 3) return says(["Some words first", " then nothing"], { breaks: "by-reset" });
    if (call === 4 || call === 6) {
      api.call("POST", `/api/conversations/${rooms[/#(\d+)/.exec(heard)[1]]}/stop`).catch(() => {});
      return hangs;
    }
    if (call === 12) {
      killed = hub.kill("SIGKILL");
      return hangs;
    }
    return says("A long answer.", { paceMs: 20, usage: { output: maxOutputTokens } });
  };
  const send = (id, n) =>
    api.call("POST", `/api/conversations/${id}/messages`, { text: `@qa #${n}`, clientId: "once" });
  await Promise.allSettled(rooms.map(send));
  await model.waitForRequests(12);
  await expect.poll(() => killed && true).toBe(true);
  await killed;
  await hub.start();
  await Promise.all(rooms.map(send));

  const db = new Database(`${dataDir}/cadre.db`, { readonly: true });
  const count = (from) => db.prepare(`SELECT COUNT(*) FROM ${from}`).pluck().get();
  await expect.poll(() => count("Turn WHERE status = 'running'"), { timeout: 60_000 }).toBe(0);
  const billed = model.requests.reduce(
    (sum, { usage }) => sum + (usage ? usage.input * price.input + usage.output * price.output : 0),
    0,
  );
  const { costMicros } = await api.get("/api/usage");
  expect([count("Turn"), count("Reservation")]).toEqual([50, 0]);
  expect(billed).toBeLessThanOrEqual(costMicros);
  expect(costMicros).toBeLessThanOrEqual(capMicros);
  expect(costMicros).toBeGreaterThanOrEqual(0.8 * capMicros);
  db.close();
});
