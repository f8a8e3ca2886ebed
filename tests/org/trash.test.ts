import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { beingErased } from "../../src/flows/trash.ts";
import { shownIn } from "../bridges/connect.ts";
import { testIn } from "../bridges/fixtures.ts";
import { importProject, test as withRemote } from "../repositories/fixtures.ts";
import { Socket } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, says } from "../support/model/replies.ts";
import { createTeam, generalOf, streamWith } from "../support/rooms.ts";
import { upload } from "../support/sample-files.ts";
import {
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";
import { atWork, decide, documentOf, nthCard, save } from "./support.ts";

const contents = { tasks: 1, documents: 1, chats: 1, agents: 1 };
const keysOf = async (api, path = "/api/projects") => (await api.get(path)).items.map(({ key }) => key);

/** WEB, with a merged task, a document, and a chat that has a memory and an upload. */
async function livedIn(hub) {
  const { api, model } = hub;
  await createProject(api);
  await resultsOfRun(hub, [writes("a.txt", "kept"), runs("seq 1 20000")]);
  await save(api, "Plan", "Ship it.");
  model.script("captain", [says("Hello.")]);
  const chat = await hub.openChat((await streamWith(api, "captain")).id);
  const file = await upload(api, "memo.txt", "A memo.");
  await chat.ask("Hello", { attachments: [file.id] });
  await api.post(`/api/conversations/${chat.id}/memories`, { text: "Likes teal." });
  return { chat, file };
}

describe("the Trash", () => {
  test("a project in it is out of everyone's sight, keeps its key, and comes back whole after a restart", async ({
    hub,
    launch,
    model,
  }) => {
    const { chat } = await livedIn(hub);
    const member = await hub.addPerson("member", ["WEB"]);
    const shared = await upload(member, "logo.txt", "A logo.");
    await fileTask(member, "Later", { status: "backlog", attachments: [shared.id] });
    const {
      runs: [run],
    } = await hub.api.get("/api/tasks/WEB-1");
    const room = await hub.api.post("/api/conversations", {
      kind: "room",
      project: "WEB",
      title: "Old",
      agents: ["captain"],
    });
    await hub.api.post(`/api/conversations/${room.id}/close`);
    const paths = [
      ...["", "/agents", "/tasks", "/policy", "/contents", "/documents", "/files/a.txt", "/repository"].map(
        (rest) => `/api/projects/WEB${rest}`,
      ),
      ...["", "/activity", "/diff"].map((rest) => `/api/tasks/WEB-1${rest}`),
      ...[chat.id, room.id, run.conversationId].flatMap((id) => [
        `/api/conversations/${id}`,
        `/api/conversations/${id}/entries`,
      ]),
      `/api/conversations/${chat.id}/memories`,
      `/api/files/${shared.id}`,
    ];
    const answers = (api) => Promise.all(paths.map(async (path) => (await api.call("GET", path)).text));
    const before = await answers(hub.api);
    expect(before.join()).not.toContain("not_found");
    expect(await hub.api.get("/api/projects/WEB/contents")).toEqual({ ...contents, tasks: 2 });

    const lists = ["projects", "tasks", "conversations", "dashboard", "search?q=ship", "search?q=hello"];
    async function namingIt() {
      const texts = await Promise.all(lists.map(async (path) => JSON.stringify(await hub.api.get(`/api/${path}`))));
      return lists.filter((_, index) => texts[index].includes("WEB"));
    }
    expect(await namingIt()).toEqual(lists);

    const watching = new Socket(member);
    await watching.sendFrame({ type: "ping" });
    await hub.api.delete("/api/projects/WEB");
    await watching.until(() => watching.of("changed").find(({ id }) => id === "trash"));
    await watching.sendFrame({ type: "subscribe", conversationId: run.conversationId });
    await watching.until(() => watching.of("error")[0]);
    expect((await answers(hub.api)).filter((text) => !text.includes("not_found"))).toEqual([]);
    expect(await namingIt()).toEqual([]);
    for (const path of ["/api/projects/WEB/archive", "/git/WEB.git/info/refs?service=git-upload-pack"])
      expect((await hub.api.call("GET", path)).status).toBe(404);
    await expect(chat.send("Still there?")).rejects.toThrow(/404/);
    await expect(createProject(hub.api)).rejects.toThrow(/409.*belongs to a project in the Trash/);
    expect((await member.get("/api/trash")).items).toMatchObject([
      { key: "WEB", name: "Website", contents: { tasks: 2 } },
    ]);

    const { api, openChat } = await launch();
    await api.post("/api/trash/WEB/restore");
    expect([await answers(api), await keysOf(api, "/api/trash")]).toEqual([before, []]);
    model.script("captain", [says("Back.")]);
    expect(await (await openChat(chat.id)).ask("Still there?")).toBe("done");
  });

  test("its work stops and nothing starts or spends, until it is restored and resumed", async ({
    hub,
    launch,
    model,
  }) => {
    await createProject(hub.api);
    model.script("captain", [writes("a.txt", "begun"), atWork, atWork]);
    await fileTask(hub.api);
    await fileTask(hub.api, "Next", { dependsOn: ["WEB-1"] });
    await model.waitForRequests(2);
    const chat = await hub.openChat((await streamWith(hub.api, "captain")).id);
    const sent = await chat.send("How is it going?");
    await chat.until(() => chat.streamed());
    await chat.send("Queued behind it");
    const run = await openRun(hub.api, "WEB-1");

    await hub.api.delete("/api/projects/WEB");
    expect(await chat.answered(sent)).toBe("interrupted");
    await run.until(() => run.of("turn").at(-1).turn.status === "interrupted");
    const { api, store } = await launch();
    expect([await store.read.turn.count({ where: { status: "running" } }), model.requests.length]).toEqual([0, 3]);

    await api.post("/api/trash/WEB/restore");
    expect((await api.get("/api/tasks/WEB-1")).status).toBe("paused");
    model.otherwise = finishes();
    await api.patch("/api/tasks/WEB-1", { status: "todo" });
    await taskReaches(api, "WEB-2", "done");
    expect(await readFile(api, "a.txt")).toBe("begun");
  });

  test("HQ stays, viewers and outsiders delete nothing, and only an admin deletes for good", async ({ hub }) => {
    const { api } = hub;
    await createProject(api);
    const [viewer, member, outsider] = await Promise.all([
      hub.addPerson("viewer", ["WEB"]),
      hub.addPerson("member", ["WEB"]),
      hub.addPerson("member"),
    ]);
    await expect(api.delete("/api/projects/HQ")).rejects.toThrow(/400.*HQ.*cannot be deleted/);
    await expect(viewer.delete("/api/projects/WEB")).rejects.toThrow(/403/);
    await expect(outsider.delete("/api/projects/WEB")).rejects.toThrow(/404/);
    await expect(api.delete("/api/trash/WEB")).rejects.toThrow(/404.*in the Trash/);
    await member.delete("/api/projects/WEB");
    expect(await keysOf(outsider, "/api/trash")).toEqual([]);
    await expect(outsider.post("/api/trash/WEB/restore")).rejects.toThrow(/404/);
    await expect(viewer.post("/api/trash/WEB/restore")).rejects.toThrow(/403/);
    await expect(member.delete("/api/trash/WEB")).rejects.toThrow(/403/);
  });

  test("the CEO deletes only on a yes to a card with the true counts, and then cannot reach the project", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    await livedIn(hub);
    model.script("ceo", [
      callsTool("delete_project", { project: "WEB", contents: { ...contents, tasks: 0 } }),
      callsTool("read_project", { project: "WEB" }),
      ({ results }) =>
        callsTool("delete_project", { project: "WEB", contents: JSON.parse(/\{.*\}/.exec(results[0])[0]) }),
      callsTools(
        ["read_task", { key: "WEB-1" }],
        ["read_document", { project: "WEB" }],
        ["list_tasks", {}],
        ["read_org", {}],
      ),
      says("It is in the Trash."),
    ]);
    const chat = await hub.openChat();
    await chat.ask("Delete the website");
    await decide(api, chat, await nthCard(chat), "turn");
    const asked = await nthCard(chat, 1);
    expect([chat.results()[0].text, await keysOf(api)]).toEqual([
      expect.stringContaining("Nothing was deleted"),
      ["HQ", "WEB"],
    ]);
    expect(asked.card.consequence).toMatch(/^1 task, 1 document, 1 chat, 1 agent and its files go to the Trash/);

    await decide(api, chat, asked, "once");
    await chat.waitFor("It is in the Trash.");
    expect(await keysOf(api, "/api/trash")).toEqual(["WEB"]);
    const missing = "There is no project WEB.";
    expect(model.requests.at(-1).results).toEqual([missing, missing, "No tasks.", expect.not.stringContaining("WEB")]);
  });

  testIn("telegram")(
    "a chat app cannot reach it, by a reply or through a bound channel",
    async ({ hub, model, app, ana, dm }) => {
      const { api } = hub;
      await createTeam(api);
      model.otherwise = ({ agent }) => says(`This is ${agent} ${model.requests.length}.`);
      const team = app.channel("launch", ana);
      app.say(team, ana, "welcome", { mention: true });
      await shownIn(app, team, "This is ceo 1.");
      const [channel] = (await api.get("/api/channels")).items;
      await api.patch(`/api/channels/${channel.id}`, { bind: { roomId: (await generalOf(api)).id } });
      app.say(dm, ana, "WEB/qa hello");
      const reply = await shownIn(app, dm, "This is qa 2.");

      await api.delete("/api/projects/WEB");
      app.say(dm, ana, "WEB/qa still there?", { replyTo: reply });
      await shownIn(app, dm, "This is ceo 3.");
      app.say(team, ana, "@qa hello", { mention: true });
      await shownIn(app, team, "This is ceo 4.");
      expect((await api.patch(`/api/channels/${channel.id}`, { projects: [] })).projects).toEqual([]);

      await api.post("/api/trash/WEB/restore");
      app.say(team, ana, "@qa hello", { mention: true });
      await shownIn(app, team, "This is qa 5.");
    },
  );
});

describe("deleting for good", () => {
  /** The tables in which a row holds any of these. */
  async function tablesNaming({ read }, words: string[]) {
    const found = [];
    for (const {
      name,
    } of await read.$queryRaw`SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%' AND name NOT LIKE 'SearchIndex%'`) {
      const rows = await read.$queryRawUnsafe(`SELECT * FROM "${name}"`);
      const text = rows.flatMap(Object.values).join();
      if (words.some((word) => text.includes(word))) found.push(name);
    }
    return found.sort();
  }

  test("its rows and files go, its spend stays, and its key is free", async ({ hub, dataDir, model }) => {
    const { api, store } = hub;
    const { chat, file } = await livedIn(hub);
    await createProject(api, "SHOP");
    await api.put("/api/projects/SHOP/document", { name: "Plan", text: "Not this one." });
    const both = await upload(api, "both.txt", "Also sent to the CEO.");
    model.otherwise = says("Seen.");
    for (const where of [chat, await hub.openChat()]) await where.ask("Look", { attachments: [both.id] });
    const { id, agents } = await store.read.project.findUnique({ where: { key: "WEB" }, include: { agents: true } });
    await api.post("/api/tasks/WEB-1/comments", { text: "Too loud.", clientId: "one" });
    await api.post(`/api/conversations/${chat.id}/messages`, { text: "Once only.", clientId: "two" });
    await chat.until(() => chat.replies().length === 3);
    model.script("captain", [callsTool("remember", { text: "Hates beige." })]);
    await chat.ask("Remember that");
    await api.put("/api/projects/WEB/egress", { mode: "none" });
    await api.put("/api/budgets/projects/WEB/agents/captain", { dailyUsd: 5 });
    await api.put("/api/budgets/projects/WEB", { dailyTokens: 1 });
    expect(await chat.ask("Too dear")).toBe("failed");
    const { costMicros } = await api.get("/api/usage");
    const onDisk = () =>
      ["repositories", "outputs", "files"]
        .flatMap((folder) => readdirSync(join(dataDir, folder)))
        .filter((name) => name !== "drafts")
        .sort();
    expect(onDisk()).toHaveLength(5);

    await api.delete("/api/projects/WEB");
    const events = [];
    store.subscribe((event) => events.push(event));
    await api.delete("/api/trash/WEB");

    expect(await store.read.searchable.count({ where: { sourceId: chat.id } })).toBe(0);
    const left = await tablesNaming(store, [
      id,
      agents[0].id,
      file.id,
      "Ship it.",
      "Likes teal.",
      "Hates beige.",
      "Too loud.",
      chat.id,
      "Build the home page",
    ]);
    expect(left.filter((name) => !["Charge", "DailyTotal", "SandboxTime"].includes(name))).toEqual([]);
    expect(onDisk()).toEqual([both.id, "incoming"]);
    expect(events).toContainEqual({ type: "changed", resource: "project", id: "WEB", projectId: id });
    expect([(await api.get("/api/usage")).costMicros, await keysOf(api, "/api/trash")]).toEqual([costMicros, []]);
    expect((await api.get("/api/projects/SHOP/document?name=Plan")).text).toBe("Not this one.");
    await createProject(api);
    await expect(documentOf(api, "Plan")).rejects.toThrow(/404/);
  });

  withRemote(
    "its token leaves the vault, and the repository that it followed is untouched",
    async ({ hub: { api, store }, server, site }) => {
      await importProject(api, { url: site.url, token: server.token });
      const { id } = await store.read.project.findUnique({ where: { key: "WEB" } });
      expect(await tablesNaming(store, [id])).toEqual(expect.arrayContaining(["Remote", "Secret"]));
      await api.delete("/api/projects/WEB");
      await api.delete("/api/trash/WEB");

      expect(await tablesNaming(store, [id])).toEqual([]);
      await importProject(api, { url: site.url, token: server.token });
      expect(await readFile(api, "README.md")).toBe("Hello\n");
    },
  );

  testIn("telegram")("what a chat app sent it no longer leads anywhere", async ({ hub, model, app, ana, dm }) => {
    const { api, store } = hub;
    await createProject(api);
    model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Paint" }), says("Filed.")]);
    model.script("captain", [finishes("Painted."), says("Hello there.")]);
    app.say(dm, ana, "paint it");
    await shownIn(app, dm, "Painted.");
    app.say(dm, ana, "WEB/captain hello");
    await shownIn(app, dm, "Hello there.");
    const chat = await store.read.conversation.findFirst({
      where: { kind: "app", agentId: { not: null } },
      orderBy: { id: "desc" },
    });
    const heard = await store.read.inbox.count();
    await api.delete("/api/projects/WEB");
    await expect.poll(async () => (await api.call("DELETE", "/api/trash/WEB")).status).toBe(204);

    expect(await tablesNaming(store, [chat.id])).toEqual(["Charge"]);
    // The key will come round again, and a reply to the old receipt must not reach its new owner.
    expect(await store.read.outbox.count({ where: { taskKey: "WEB-1" } })).toBe(0);
    // An event that the app sends twice is still known.
    expect(await store.read.inbox.count()).toBe(heard);
  });

  test("an upload that was still waiting in a queue goes too", async ({ hub, model }) => {
    const { api, store } = hub;
    await createProject(api);
    model.script("captain", [atWork]);
    const chat = await hub.openChat((await streamWith(api, "captain")).id);
    await chat.send("Hello");
    await chat.until(() => chat.streamed());
    const file = await upload(api, "memo.txt", "A memo.");
    await chat.send("And this", { attachments: [file.id] });
    await api.delete("/api/projects/WEB");
    await expect.poll(async () => (await api.call("DELETE", "/api/trash/WEB")).status).toBe(204);
    expect(await tablesNaming(store, [file.id])).toEqual([]);
  });

  test("one that was cut short cannot be restored, and can be finished", async ({ hub: { api, store } }) => {
    await createProject(api);
    await api.delete("/api/projects/WEB");
    const { id } = await store.read.project.findUnique({ where: { key: "WEB" } });
    await store.write((tx) => beingErased.set(tx, [id]));

    expect((await api.get("/api/trash")).items).toMatchObject([{ erasing: true }]);
    await expect(api.post("/api/trash/WEB/restore")).rejects.toThrow(/409.*partly deleted/);
    await api.delete("/api/trash/WEB");
    expect([await keysOf(api, "/api/trash"), await beingErased.get(store)]).toEqual([[], []]);
  });
});
