import { expect } from "vitest";
import { forever, says } from "../support/model/replies.ts";
import { saidIn } from "../support/threads.ts";
import { createProject, runs } from "../support/work.ts";
import { screenshot, withError } from "./pictures.ts";
import { another, focusOf, test } from "./support.ts";

test("after kill -9 the built hub finishes the round, without its frame", async ({ hubProcess, model }) => {
  const hub = await (await hubProcess()).start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider("openai-compatible", { vision: true }));
  await createProject(api);
  const { thread } = await another(api);
  const focus = focusOf(api, thread.id);
  model.script("captain", [runs("ls"), says([], { holdUntil: forever }), says("The picture is gone.")]);
  await focus.start({ kind: "screen" }, { allowExecution: true });
  for (const frame of [screenshot(), withError()]) await focus.show(await frame);
  await model.waitForRequests(2);

  await hub.kill();
  await hub.start();
  await focus.reaches({ status: "watching", rounds: 1 });
  expect((await saidIn(api, thread.id)).at(-1)).toBe("The picture is gone.");
  expect(model.requests.map(({ images }) => images.length)).toEqual([1, 1, 0]);
  expect((await focus.show()).wantsFrame).toBe(true);
});
