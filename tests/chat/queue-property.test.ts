import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";

const move = fc.record({
  kind: fc.oneof(
    { weight: 6, arbitrary: fc.constant("queue") },
    { weight: 8, arbitrary: fc.constantFrom("remove", "interrupt", "stop", "release") },
    { weight: 3, arbitrary: fc.constantFrom("restart", "continue", "resend") },
  ),
  which: fc.nat(),
  // Moves land before, during and after the model's first words.
  pauseMs: fc.constantFrom(0, 0, 3, 15),
});

const marksIn = (request) =>
  request.messages.flatMap(({ role, text }) => (role === "user" && text.match(/<\d+>/g)) || []);

test("whatever is sent, removed, cut in, stopped or restarted, each message left reaches the model once and in order", {
  timeout: 120_000,
}, async ({ launch, model }) => {
  let hub = await launch();
  let round = 0;

  async function play(moves) {
    const key = `P${++round}`;
    await createProject(hub.api, key);
    const { id } = await hub.api.post("/api/conversations", { kind: "stream", project: key, agent: "captain" });
    const path = `/api/conversations/${id}`;
    const holds = [];
    model.requests.length = 0;
    model.otherwise = () => {
      const holdUntil = new Promise((release) => holds.push(release));
      return says(["Half", " more."], { holdUntil, ...(model.requests.length % 3 === 0 && callsTool("list_tasks")) });
    };

    const sent = [];
    async function send(delivery) {
      const body = { text: `<${sent.length}>`, clientId: `m${sent.length}`, delivery };
      sent.push({ body, ...(await hub.api.post(`${path}/messages`, body)) });
    }
    for (const { kind, which, pauseMs } of moves) {
      const chosen = sent[which % sent.length];
      if (kind === "queue" || kind === "interrupt") await send(kind);
      if (kind === "stop" || kind === "continue") await hub.api.post(`${path}/${kind}`);
      if (kind === "release") for (const release of holds.splice(0)) release();
      if (kind === "restart") hub = await launch();
      if (kind === "resend" && chosen) await hub.api.post(`${path}/messages`, chosen.body);
      if (kind === "remove" && chosen)
        chosen.removed ||= (await hub.api.call("DELETE", `${path}/queue/${chosen.id}`)).status === 204;
      await sleep(pauseMs);
    }

    model.otherwise = says("Answered.");
    for (const release of holds) release();
    const chat = await hub.openChat(id);
    await send("queue");
    await chat.answered(sent.at(-1));
    chat.ws.terminate();

    const left = sent.filter(({ removed }) => !removed).map(({ body }) => body);
    const final = marksIn(model.requests.at(-1));
    expect(final.toSorted()).toEqual(left.map(({ text }) => text).sort());
    // No request ever held a removed message, a repeat, or another order.
    for (const request of model.requests) expect(marksIn(request)).toEqual(final.slice(0, marksIn(request).length));
    // A message is overtaken only by one that cut in, and those keep their own order.
    for (const [index, earlier] of left.entries()) {
      const mayPass = (later) => later.delivery === "interrupt" && earlier.delivery === "queue";
      const passed = left
        .slice(index + 1)
        .filter((later) => !mayPass(later) && final.indexOf(later.text) < final.indexOf(earlier.text));
      expect(passed).toEqual([]);
    }
  }

  await fc.assert(fc.asyncProperty(fc.array(move, { minLength: 6, maxLength: 18 }), play), { seed: 3, numRuns: 25 });
});
