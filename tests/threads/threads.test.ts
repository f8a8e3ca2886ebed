import { describe, expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, held, refuses, says } from "../support/model/replies.ts";
import { upload } from "../support/sample-files.ts";
import { atRest, eventually, filesOf, openThread } from "../support/threads.ts";
import { createProject, fileTask, finishes, runs, taskReaches, writes } from "../support/work.ts";

const about = (api, { id }) => api.get(`/api/conversations/${id}`);
const titled = (api, thread, title) => eventually(api, async () => (await about(api, thread)).title === title);

describe("a thread", () => {
  test("keeps its files on a branch of its own, across turns and a restart", async ({ hub, launch, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    expect(await about(hub.api, thread)).toMatchObject({
      title: "New chat",
      choice: { mode: "agent" },
      working: false,
    });
    model.script("captain", [writes("a.txt", "one"), says("Done."), runs("cat a.txt > b.txt"), says("Copied.")]);
    await thread.ask("Write a");
    const { api, openChat } = await launch();
    await (await openChat(thread.id)).ask("Copy it");
    expect(await filesOf(api, thread.id)).toEqual({ "a.txt": "one", "b.txt": "one" });
    expect((await api.get("/api/projects/WEB/tree")).items).toEqual([]);
  });

  test("is its person's alone, and so are its files", async ({ hub, model }) => {
    await createProject(hub.api);
    const member = await hub.addPerson("member", ["WEB"]);
    const thread = await openThread(member);
    model.script("captain", [writes("diary.txt", "private"), says("Done.")]);
    await thread.ask("Write it");
    const { commit } = thread.results()[0];
    const ref = `thread/${thread.id}`;
    const paths = [
      `/api/conversations/${thread.id}`,
      ...[`files/diary.txt?ref=${ref}`, `tree?ref=${ref}`, `archive?ref=${ref}`, `tree?ref=${commit.slice(0, 8)}`].map(
        (rest) => `/api/projects/WEB/${rest}`,
      ),
    ];
    for (const path of paths) expect([path, (await hub.api.call("GET", path)).status]).toEqual([path, 404]);
    expect((await hub.api.get("/api/conversations?kind=thread")).items).toEqual([]);
    expect((await member.call("GET", `/api/projects/WEB/archive?ref=${ref}`)).status).toBe(200);
  });

  test("at HQ, shows a member none of HQ's files, and changes no other project's", async ({ hub, model }) => {
    await createProject(hub.api);
    model.script("ceo", [writes("payroll.txt", "secret"), finishes()]);
    await hub.api.post("/api/projects/HQ/tasks", { title: "Payroll", assignee: "ceo" });
    await taskReaches(hub.api, "HQ-1", "done");
    model.script("captain", [writes("site.txt", "shared"), finishes()]);
    await fileTask(hub.api);
    await taskReaches(hub.api, "WEB-1", "done");

    const member = await hub.addPerson("member", ["WEB"]);
    const thread = await openThread(member, {});
    model.script("ceo", [
      writes("mine.txt", "mine"),
      runs("cat site.txt; echo x > site.txt", { project: "WEB" }),
      runs("ls; git log --all --name-only --format="),
      says("Done."),
    ]);
    await thread.ask("Look around");
    const [, there, here] = thread.results().map(({ text }) => text);
    expect([there, here]).toEqual([expect.stringContaining("shared"), expect.stringContaining("mine.txt")]);
    expect(JSON.stringify(model.requests.slice(4))).not.toContain("payroll");
    expect(await filesOf(member, thread.id, "HQ")).toEqual({ "mine.txt": "mine" });
    expect(await member.get("/api/projects/WEB/files/site.txt")).toBe("shared");
  });

  test("whose person has lost the project starts nothing in it, and takes no more messages", async ({ hub, model }) => {
    await createProject(hub.api);
    const member = await hub.addPerson("member", ["WEB"]);
    const thread = await openThread(member);
    const starts = held(["Starting", "."], { calls: [{ name: "start_process", input: { name: "a", command: "ls" } }] });
    model.script("captain", [starts.reply, says("No.")]);
    const sent = await thread.send("Serve it");
    await hub.store.write(({ db }) => db.membership.deleteMany());
    starts.release();
    await thread.answered(sent);
    expect(thread.results()[0].text).toBe("There is no project WEB.");
    await expect(thread.send("What is new?")).rejects.toThrow(/403.*no longer in WEB/);
    await member.delete(`/api/conversations/${thread.id}`);
  });

  test("is steered while it works, and shows as working until it rests", async ({ hub, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    const first = held(["Looking", "."], { calls: [{ name: "search_files", input: {} }] });
    model.script("captain", [first.reply, says("Only in Oslo.")]);
    const sent = await thread.send("Find bakeries");
    await thread.until(() => thread.streamed());
    await thread.send("Only in Oslo");
    expect((await about(hub.api, thread)).working).toBe(true);
    first.release();
    await thread.answered(sent);
    expect(model.requestsOf("captain").map(({ messages }) => messages.at(-1).text.includes("Only in Oslo"))).toEqual([
      false,
      true,
    ]);
    await atRest(hub.api, thread.id);
  });

  test("goes on with the Captain when its own agent is removed", async ({ hub, model }) => {
    await createProject(hub.api, "WEB", "software");
    const thread = await openThread(hub.api, { project: "WEB", agent: "designer" });
    model.otherwise = says("Here.");
    await thread.ask("Hello");
    await hub.api.delete("/api/projects/WEB/agents/designer");
    await thread.ask("Still there?");
    expect(thread.entries.filter(({ status }) => status).map(({ author }) => author.handle)).toEqual([
      "designer",
      "captain",
    ]);
  });
});

describe("its title", () => {
  test("is its first words, then what a model writes, and is paid for", async ({ hub, model }) => {
    const thread = await openThread(hub.api, {});
    const naming = held(["«Prix", " du pain.»\nAnd more"]);
    model.script("namer", [naming.reply]);
    model.otherwise = says("Deux euros.");
    await thread.ask("Combien coûte une baguette ?");
    expect((await about(hub.api, thread)).title).toBe("Combien coûte une baguette ?");
    naming.release();
    await titled(hub.api, thread, "Prix du pain");
    await thread.ask("Et un croissant ?");
    expect(model.requestsOf("namer").map(({ messages }) => messages[0].text)).toEqual(["Combien coûte une baguette ?"]);
    expect(await hub.store.read.charge.count({ where: { conversationId: thread.id } })).toBe(3);
  });

  test("never overwrites a rename, though the model was already writing", async ({ hub, launch, model }) => {
    const thread = await openThread(hub.api, {});
    const naming = held(["Too", " late"]);
    model.script("namer", [naming.reply]);
    model.otherwise = says("Yes.");
    await thread.ask("Hello");
    await hub.api.patch(`/api/conversations/${thread.id}`, { title: "Mine" });
    naming.release();
    await eventually(hub.api, async () => (await hub.store.read.charge.count()) === 2);
    expect((await about((await launch()).api, thread)).title).toBe("Mine");
  });

  test("is tried again at the next turn if the model fails", async ({ hub, model }) => {
    const thread = await openThread(hub.api, {});
    model.script("namer", [refuses(400, "No.")]);
    model.otherwise = says("Yes.");
    await thread.ask("Hello");
    await model.waitForRequests(2);
    await thread.ask("Again");
    await titled(hub.api, thread, "A short title");
    expect(thread.notices()).toEqual([]);
  });
});

describe("modes", () => {
  const writing = [
    ["write_file", { path: "a.txt", content: "x" }],
    ["edit_file", { path: "a.txt", old: "x", new: "y" }],
    ["run_command", { command: "touch b.txt" }],
    ["start_process", { name: "p", command: "touch c.txt" }],
    ["create_task", { project: "WEB", title: "Do it" }],
    ["create_project", { name: "New", key: "NEW" }],
    ["write_document", { name: "Brief", text: "x" }],
    ["remember", { text: "x" }],
    ["delegate", { title: "x", brief: "x", changesFiles: true }],
    ["ask_project", { project: "WEB", title: "x", brief: "x" }],
  ];

  for (const mode of ["ask", "plan", "light"])
    for (const project of ["WEB", "HQ"])
      test(`in ${mode} at ${project}, a model that calls writing tools changes nothing`, async ({ hub, model }) => {
        await createProject(hub.api);
        const thread = await openThread(hub.api, { project, mode });
        model.script(project === "HQ" ? "ceo" : "captain", [callsTools(...writing), says("I cannot.")]);
        await thread.ask("Change everything");
        expect(thread.results().map(({ text }) => text.slice(0, 16))).toEqual(writing.map(() => "There is no tool"));
        expect(await filesOf(hub.api, thread.id, project)).toEqual({});
        const { task, memory, document, delegate, project: projects } = hub.store.read;
        expect(await Promise.all([task, memory, document, delegate, projects].map((table) => table.count()))).toEqual([
          0, 0, 0, 0, 2,
        ]);
      });

  test("a message in another mode waits for a turn of its own, and the mode stays", async ({ hub, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    const first = held(["Looking", "."], { calls: [{ name: "search_files", input: {} }] });
    model.script("captain", [first.reply, says("One."), says("Two."), says("Three.")]);
    await thread.send("Build it");
    await thread.until(() => thread.streamed());
    const asked = await thread.send("Just explain", { mode: "ask" });
    first.release();
    await thread.answered(asked);
    await thread.ask("And more");
    expect(
      model
        .requestsOf("captain")
        .map(({ tools, messages }) => [
          tools.includes("write_file"),
          JSON.stringify(messages).includes("Just explain"),
        ]),
    ).toEqual([
      [true, false],
      [true, false],
      [false, true],
      [false, true],
    ]);
  });

  test("Light has no tools, memory or past calls, and a prompt under 500 bytes", async ({ hub, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    await hub.api.post(`/api/conversations/${thread.id}/memories`, { text: "Likes rye." });
    const light = await openThread(hub.api, { project: "WEB", mode: "light" });
    model.script("captain", [
      says("Hej."),
      callsTool("search_files", {}, { text: "Looking." }),
      says("None."),
      says("Ja."),
    ]);
    await light.ask("hi");
    const [{ system, tools, messages }] = model.requests;
    expect([tools, messages.map(({ text }) => text)]).toEqual([[], ["hi"]]);
    expect(Buffer.byteLength(system)).toBeLessThan(500);

    await thread.ask("Any files?");
    await thread.ask("Translate yes", { mode: "light" });
    expect(
      model
        .requestsOf("captain")
        .at(-1)
        .messages.flatMap(({ calls }) => calls),
    ).toEqual([]);
    const { id } = await upload(hub.api, "notes.txt", "Notes");
    await expect(light.send("Read", { attachments: [id] })).rejects.toThrow("Light mode cannot open files");
  });

  test("a viewer has only the modes that change nothing, and a stream has none", async ({ hub }) => {
    await createProject(hub.api);
    const viewer = await hub.addPerson("viewer", ["WEB"]);
    const thread = await openThread(viewer);
    expect((await about(viewer, thread)).choice).toEqual({ mode: "ask" });
    await expect(thread.send("Do it", { mode: "agent" })).rejects.toThrow("403");
    await expect(viewer.patch(`/api/conversations/${thread.id}`, { mode: "deep" })).rejects.toThrow("403");
    await expect(openThread(viewer, { project: "WEB", mode: "agent" })).rejects.toThrow("403");
    await expect((await hub.openChat()).send("Hi", { mode: "ask" })).rejects.toThrow("Only a thread has modes");
  });
});
