import { describe, expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createTeam, openGeneral, repliesIn, streamWith } from "../support/rooms.ts";
import { png, upload } from "../support/sample-files.ts";
import {
  approves,
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  taskReaches,
  writes,
} from "../support/work.ts";
import { agentAt, atWork, decide, handlesOf, nthCard, writer } from "./support.ts";

const talkTo = async (hub, handle: string) => hub.openChat((await streamWith(hub.api, handle)).id);

describe("hiring and editing", () => {
  test("a hire works by its instructions, and by the new ones once they are edited", async ({ hub, model }) => {
    const { api } = hub;
    await createProject(api);
    await api.post("/api/projects/WEB/agents", writer);
    await expect(api.post("/api/projects/WEB/agents", writer)).rejects.toThrow(/409.*already has @writer/);
    model.otherwise = says("Yes.");
    const chat = await talkTo(hub, "writer");
    await chat.ask("Ready?");
    const was = { name: writer.name, instructions: writer.instructions };
    await api.patch(agentAt("writer"), { name: "Poet", instructions: "Write in verse.", was });
    await chat.ask("And now?");

    expect(model.requests.map(({ system }) => system.split("\n")[0])).toEqual(["Write plainly.", "Write in verse."]);
    expect((await api.get(`/api/conversations/${chat.id}`)).title).toBe("Poet");
  });

  test("of two who edit the same text at once, one is told and nothing of theirs is saved", async ({
    hub: { api },
  }) => {
    await createProject(api);
    await api.post("/api/projects/WEB/agents", writer);
    const was = { instructions: writer.instructions };
    const edits = [{ instructions: "Be brief." }, { instructions: "Be bold.", enabled: false }];
    const answers = await Promise.all(edits.map((edit) => api.call("PATCH", agentAt("writer"), { ...edit, was })));

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    const winner = edits[answers.findIndex(({ status }) => status === 200)];
    expect((await api.get("/api/projects/WEB/agents")).items[1]).toMatchObject({ enabled: true, ...winner });
    await expect(api.patch(agentAt("writer"), { instructions: "Blind." })).rejects.toThrow(/400.*was\.instructions/);
    await api.patch(agentAt("writer"), { name: "Poet", was: { name: "Writer" } });
  });

  test("viewers and outsiders change nothing, and whoever leads stays", async ({ hub }) => {
    await createTeam(hub.api);
    const statusesFor = async (api) =>
      (
        await Promise.all([
          api.call("GET", "/api/projects/WEB/agents"),
          api.call("POST", "/api/projects/WEB/agents", writer),
          api.call("PATCH", agentAt("qa"), { enabled: false }),
          api.call("DELETE", agentAt("qa")),
          api.call("PATCH", "/api/projects/WEB", { name: "Mine" }),
        ])
      ).map(({ status }) => status);
    expect(await statusesFor(await hub.addPerson("viewer", ["WEB"]))).toEqual([200, 403, 403, 403, 403]);
    expect(await statusesFor(await hub.addPerson("member"))).toEqual([404, 404, 404, 404, 404]);
    await expect(hub.api.delete(agentAt("captain"))).rejects.toThrow(/leads WEB, and cannot be removed/);
    await expect(hub.api.patch(agentAt("captain"), { enabled: false })).rejects.toThrow(/cannot be disabled/);
    await expect(hub.api.delete("/api/projects/HQ/agents/ceo")).rejects.toThrow(/leads HQ/);
  });
});

describe("an agent's own model", () => {
  /** Adds a second provider, gives its model to the Engineer, and leaves the default as it was. */
  async function giveModel({ api, model }, fields) {
    await createTeam(api);
    const [first] = (await api.get("/api/providers")).items;
    const { id } = await api.post(
      "/api/providers",
      model.provider("openai-compatible", { id: "org/small", ...fields }),
    );
    await api.put("/api/models/default", { providerId: first.id, model: "scripted" });
    await api.patch(agentAt("engineer"), { model: `${id}/org/small` });
    return id;
  }

  test("it answers for that agent alone, at its price and within its window", async ({ hub, model }) => {
    await giveModel(hub, { contextWindow: 8000, price: { input: 1, output: 2 } });
    model.otherwise = says("Yes.", { usage: { input: 1000, output: 100 } });
    const chat = await talkTo(hub, "engineer");
    await chat.ask("Ready?");
    expect((await hub.api.get("/api/usage")).costMicros).toBe(1200);
    await (await talkTo(hub, "qa")).ask("Ready?");

    expect(model.requests.map((request) => request.model)).toEqual(["org/small", "scripted"]);
    expect(model.requests.map(({ maxOutputTokens }) => maxOutputTokens < 8000)).toEqual([true, false]);
    expect((await hub.api.get(`/api/conversations/${chat.id}/context`)).limitTokens).toBeLessThan(8000);
    expect(await chat.ask("word ".repeat(6000))).toBe("failed");

    await hub.api.patch(agentAt("engineer"), { model: null });
    await chat.ask("Again?");
    expect(model.requests.at(-1).model).toBe("scripted");
  });

  test("it is shown images if it takes them, though the default model does not", async ({ launch, model }) => {
    const hub = await launch({ provider: model.provider("openai-compatible", { vision: false }) });
    await giveModel(hub, { vision: true });
    model.otherwise = says("A brown square.");
    const { id } = await upload(hub.api, "logo.png", await png(64, 64, "peru"));
    await (await talkTo(hub, "engineer")).ask("What is this?", { attachments: [id] });
    expect(model.requests[0].images).toHaveLength(1);
  });

  test("one with no price is refused until it has one, and one that is deleted is not swapped unasked", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    const id = await giveModel(hub, { price: undefined });
    const chat = await talkTo(hub, "engineer");
    expect(await chat.ask("Ready?")).toBe("failed");
    expect(chat.notices()[0]).toContain("org/small has no known price");

    await api.delete(`/api/providers/${id}`);
    await fileTask(api, "Build it", { assignee: "engineer" });
    expect((await taskReaches(api, "WEB-1", "blocked")).note).toMatch(/@engineer is set to use org\/small.*Team page/);
    expect(model.requests).toEqual([]);
    for (const gone of [`${id}/org/small`, ""])
      await expect(api.patch(agentAt("qa"), { model: gone })).rejects.toThrow(/400.*no such model/);
  });
});

describe("removing", () => {
  test("its work goes on under the Captain with the same files, its history stays, and its handle is free", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    await createTeam(api);
    model.script("engineer", [says("Hello."), finishes(), writes("a.txt", "begun"), atWork]);
    model.script("qa", [approves(), approves()]);
    const chat = await talkTo(hub, "engineer");
    await chat.ask("Hello");
    await fileTask(api, "Earlier", { assignee: "engineer" });
    await taskReaches(api, "WEB-1", "done");
    await fileTask(api, "Under way", { assignee: "engineer" });
    await fileTask(api, "Later", { assignee: "engineer", status: "backlog" });
    const run = await openRun(api, "WEB-2");
    await run.until(() => run.streamed().includes("Working"));

    model.script("captain", [finishes()]);
    await api.delete(agentAt("engineer"));
    const done = await taskReaches(api, "WEB-2", "done");
    expect([done.assignee, await readFile(api, "a.txt")]).toEqual(["captain", "begun"]);
    expect(done.runs.map(({ agent }) => agent)).toEqual(["engineer (removed)", "captain", "qa"]);
    expect(model.requestsOf("captain")[0].system).not.toContain("@engineer");
    expect((await api.get("/api/tasks/WEB-3")).assignee).toBe("captain");
    expect((await api.get("/api/tasks/WEB-1")).assignee).toBe("engineer (removed)");
    expect(await handlesOf(api)).toEqual(["captain", "designer", "qa"]);
    await expect(fileTask(api, "More", { assignee: "engineer" })).rejects.toThrow(/has no @engineer/);

    expect((await hub.openChat(chat.id)).replies()).toEqual([["complete", "Hello."]]);
    expect((await api.get(`/api/conversations/${chat.id}`)).closed).toBe(true);
    await api.post("/api/projects/WEB/agents", { ...writer, handle: "engineer" });
    expect((await talkTo(hub, "engineer")).entries).toEqual([]);
    await api.delete(agentAt("engineer"));
  });

  test("a review that it was giving is given by another", async ({ hub: { api }, model }) => {
    await createTeam(api);
    model.script("engineer", [writes("a.txt", "new"), finishes()]);
    model.script("qa", [atWork]);
    model.script("captain", [approves()]);
    await fileTask(api, "Build it", { assignee: "engineer" });
    await model.waitForRequests(3);
    await api.delete(agentAt("qa"));

    const { runs } = await taskReaches(api, "WEB-1", "done");
    expect(runs.map(({ agent, role }) => `${agent} ${role}`)).toEqual([
      "engineer work",
      "qa (removed) review",
      "captain review",
    ]);
    expect(await api.get("/api/projects/WEB/policy")).toMatchObject({ review: "agent", reviewer: null });
  });

  test("it leaves its rooms, even in the middle of a reply, and the others still have their say", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    const general = await openGeneral(hub);
    const room = await api.post("/api/conversations", {
      kind: "room",
      project: "WEB",
      title: "Look",
      agents: ["designer", "captain"],
    });
    model.script("designer", [atWork]);
    model.script("captain", [says("Mine.")]);
    await general.send("@designer @qa @captain thoughts?");
    await general.until(() => general.streamed());
    await api.delete(agentAt("qa"));
    await api.delete(agentAt("designer"));

    expect(await repliesIn(general, 2)).toEqual(["designer: Working", "captain: Mine."]);
    expect((await api.get(`/api/conversations/${room.id}`)).agents).toEqual(["captain"]);
    await general.send("@designer?");
    await general.waitFor("Nobody here is called @designer");
  });

  test("a finished task of its that is reopened goes to the Captain", async ({ hub: { api }, model }) => {
    await createProject(api);
    await api.post("/api/projects/WEB/agents", writer);
    model.script("writer", [finishes()]);
    model.script("captain", [finishes()]);
    await fileTask(api, "Write it", { assignee: "writer" });
    await taskReaches(api, "WEB-1", "done");
    await api.delete(agentAt("writer"));
    await api.patch("/api/tasks/WEB-1", { status: "todo" });

    expect((await taskReaches(api, "WEB-1", "done")).assignee).toBe("captain");
    expect(model.requests.map(({ agent }) => agent)).toEqual(["writer", "captain"]);
  });
});

describe("a proposed hire", () => {
  test("the CEO's waits for a yes to a card that shows all of it, whatever else was allowed", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    await createProject(api);
    const proposes = (handle) => callsTool("propose_hire", { ...writer, handle, project: "WEB" });
    model.script("ceo", [proposes("writer"), proposes("second"), says("One joined.")]);
    const chat = await hub.openChat();
    expect(await chat.ask("We need copy")).toBe("waiting");
    const first = await nthCard(chat);
    expect([first.text, first.card.consequence]).toEqual([
      "Hire Writer (@writer) into WEB",
      "Role: “Writes the copy”. Instructions: “Write plainly.”",
    ]);
    expect(await handlesOf(api)).toEqual(["captain"]);

    await decide(api, chat, first, "turn");
    await decide(api, chat, await nthCard(chat, 1), "refuse");
    await chat.waitFor("One joined.");
    expect(await handlesOf(api)).toEqual(["captain", "writer"]);
  });

  test("a Captain's from a run holds the task until the person decides", async ({ hub: { api }, model }) => {
    await createProject(api);
    model.script("captain", [callsTool("propose_hire", writer), finishes()]);
    await fileTask(api);
    expect((await taskReaches(api, "WEB-1", "blocked")).note).toContain("Hire Writer");
    const run = await openRun(api, "WEB-1");
    await decide(api, run, await nthCard(run), "once");
    await taskReaches(api, "WEB-1", "done");
    expect(await handlesOf(api)).toEqual(["captain", "writer"]);
  });

  test("other agents are not offered the tool, and hire nobody by calling it", async ({ hub, model }) => {
    await createTeam(hub.api);
    model.script("engineer", [callsTool("propose_hire", writer), says("I cannot.")]);
    const chat = await talkTo(hub, "engineer");
    await chat.ask("Hire help");
    expect(chat.texts("card")).toEqual([]);
    expect(model.requests[0].raw).not.toContain("propose_hire");
    expect(model.requests[1].results[0]).toContain("There is no tool propose_hire here");
    expect(await handlesOf(hub.api)).not.toContain("writer");
  });
});
