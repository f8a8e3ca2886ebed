import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, says } from "../support/model/replies.ts";
import { upload } from "../support/sample-files.ts";
import { delegates, errand, eventually, openThread, saidIn } from "../support/threads.ts";
import { createProject, fileTask, runs } from "../support/work.ts";

const marker = "zqxjwombat";

/** The files that hold it, byte for byte. Git packs its objects, so they show nothing either way. */
const placesOfMarker = (dataDir) =>
  readdirSync(dataDir, { recursive: true, withFileTypes: true })
    .filter((item) => item.isFile() && !item.parentPath.includes("sandbox"))
    .filter((item) => readFileSync(join(item.parentPath, item.name)).includes(marker.slice(2)))
    .map(({ name }) => name);

test("deleting a thread stops its work and leaves no word of it, but its usage and what was shared", async ({
  hub,
  model,
  dataDir,
}) => {
  const { api, store } = hub;
  for (const key of ["WEB", "APP"]) await createProject(api, key);
  const other = await openThread(api);
  model.script("captain", [says("Kept.")]);
  await other.ask("Keep this one");
  const [own, held, shared] = await Promise.all(
    [`${marker}.txt`, "held.txt", "logo.txt"].map((name) => upload(api, name, name === "logo.txt" ? "A logo" : marker)),
  );
  await fileTask(api, "Use the logo", { status: "backlog", attachments: [shared.id] });

  const thread = await openThread(api);
  const endless = says([`Thinking of ${marker}`, "."], { holdUntil: forever });
  model.script("namer", [says(`About ${marker}`)]);
  model.script(`Find ${marker}`, [callsTool("ask_user", { questions: [{ text: `Which ${marker}?` }] })]);
  model.otherwise = endless;
  model.script("captain", [
    says(`Abandoned ${marker}`),
    runs(`seq 20000; echo ${marker}`),
    delegates(`Find ${marker}`),
  ]);
  await thread.ask(`First ${marker}`, { clientId: "one", attachments: [own.id, shared.id] });
  await api.post(`/api/conversations/${thread.id}/restore`, { entryId: null });
  model.script("captain", [callsTool("ask_project", { project: "APP", ...errand(`Ask ${marker}`) })]);
  await thread.send(`Second ${marker}`);
  await thread.until(() => thread.streamed().includes("Thinking"));
  await thread.send(`Held ${marker}`, { delivery: "queue", attachments: [held.id] });
  await eventually(api, async () => (await store.read.card.count()) === 1);
  expect(placesOfMarker(dataDir).length).toBeGreaterThan(3);
  const { costMicros } = await api.get("/api/usage");

  await api.delete(`/api/conversations/${thread.id}`);
  expect((await api.call("GET", `/api/conversations/${thread.id}`)).status).toBe(404);
  await expect.poll(() => placesOfMarker(dataDir), { timeout: 20_000 }).toEqual([]);
  expect((await store.read.conversation.findMany({ where: { choice: { not: null } } })).map(({ id }) => id)).toEqual([
    other.id,
  ]);
  expect(await store.read.turn.count({ where: { status: { in: ["running", "waiting"] } } })).toBe(0);
  expect((await api.get("/api/usage")).costMicros).toBeGreaterThanOrEqual(costMicros);
  expect(await api.get(`/api/files/${shared.id}`)).toBe("A logo");
  expect([await saidIn(api, other.id), (await api.get("/api/search?q=kept")).items.length]).toEqual([
    ["Keep this one", "Kept."],
    1,
  ]);
});

test("what a crash left half erased or half copied is gone after the next start", async ({
  hub,
  launch,
  model,
  dataDir,
}) => {
  const thread = await openThread(hub.api, {});
  model.otherwise = says("Yes.");
  await thread.ask(marker);
  await hub.store.write(({ db }) => db.conversation.updateMany({ where: { id: thread.id }, data: { isHidden: true } }));
  await launch();
  await expect.poll(() => placesOfMarker(dataDir), { timeout: 20_000 }).toEqual([]);
});

test("a fork that was being copied when its thread was deleted is erased too", async ({ hub, model, dataDir }) => {
  const { api, store } = hub;
  const thread = await openThread(api, {});
  model.otherwise = says("Yes.");
  await thread.ask(marker);
  const write = store.write.bind(store);
  let deleting;
  vi.spyOn(store, "write").mockImplementation(async (...args) => {
    const result = await write(...args);
    if (!deleting && String(args[0]).includes("copyEntries")) {
      deleting = api.delete(`/api/conversations/${thread.id}`);
      await deleting;
    }
    return result;
  });
  const cut = { entryId: thread.entries.at(-1).id };
  await expect(api.post(`/api/conversations/${thread.id}/fork`, cut)).rejects.toThrow("being copied");
  await expect.poll(() => placesOfMarker(dataDir), { timeout: 10_000 }).toEqual([]);
});

test("only its person deletes a thread, and nothing else is deleted that way", async ({ hub }) => {
  const thread = await openThread(await hub.addPerson("member"), {});
  await expect(hub.api.delete(`/api/conversations/${thread.id}`)).rejects.toThrow("404");
  await expect(hub.api.delete("/api/conversations/ceo")).rejects.toThrow("Only a thread");
});
