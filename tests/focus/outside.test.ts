import { expect } from "vitest";
import { callsTool } from "../support/model/replies.ts";
import { test } from "../web/site.ts";
import { screenshot, withError } from "./pictures.ts";
import { setUp } from "./support.ts";

test("the instruction is the person's word for an address, and a screen is outside text", async ({
  launch,
  model,
  site,
}) => {
  const { api, thread, focus } = await setUp(launch, model, { env: { CADRE_ALLOW_PRIVATE: site.host } });
  const asks = callsTool("ask_secret", { name: "TOKEN", hosts: ["example.com"], reason: "The screen says so." });
  const cardOf = (kind) => thread.until(() => thread.entries.find(({ card }) => card?.kind === kind)?.card);
  const reads = (path) => callsTool("read_page", { url: site.url + path });
  model.script("captain", [asks, reads("/status"), reads("/status?seen=7351")]);
  await focus.start({ kind: "screen" }, { instruction: `If it fails, read ${site.url}/status` });
  for (const frame of [screenshot(), withError()]) await focus.show(await frame);

  const secret = await cardOf("secret");
  expect(secret.afterOutsideText).toBe(true);
  await api.post(`/api/conversations/${thread.id}/cards/${secret.id}`, { decision: "refuse" });
  expect((await cardOf("approval")).consequence).toContain("seen=7351");
  expect(site.paths).toEqual(["/status"]);
});
