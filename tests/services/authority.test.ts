import { describe, expect } from "vitest";
import { servicesAt } from "../../src/connections/services/uses.ts";
import { Chat } from "../support/chat.ts";
import { says } from "../support/model/replies.ts";
import { atRest, delegates, logOf, openThread } from "../support/threads.ts";
import { createProject, fileTask, finishes, openRun, taskReaches } from "../support/work.ts";
import { connect, decide, finds, lastCard, reads, resultsOf, test, turn } from "./support.ts";

/** Whether the agent is told of the service, and whether it finds its tools. They must agree. */
async function hasIt(hub, chat, agent = "captain") {
  const [result] = await resultsOf(hub, chat, [finds()], agent);
  const { system } = hub.model.requests.findLast(({ tools }) => tools.length > 0);
  expect(system.includes("Tracker")).toBe(result.includes("Tracker: search"));
  return system.includes("Tracker");
}

const streamOf = async (api, agent = "captain", project = "WEB") =>
  Chat.open(api, (await api.post("/api/conversations", { kind: "stream", project, agent })).id);

describe("a service is on", () => {
  test("for one thread, with its forks and subagents; for an agent; or for a project", async ({ hub, fake }) => {
    const { api, model, store } = hub;
    await createProject(api, "WEB", "software");
    const [thread, captain, qa] = [await openThread(api), await streamOf(api), await streamOf(api, "qa")];
    await api.patch(`/api/conversations/${thread.id}`, { title: "Issues" });
    const service = await connect(api, { url: fake.url }, { thread: thread.id });
    expect([await hasIt(hub, thread), await hasIt(hub, captain)]).toEqual([true, false]);
    const fork = await api.post(`/api/conversations/${thread.id}/fork`, { entryId: null });
    expect(await hasIt(hub, await Chat.open(api, fork.id))).toBe(true);

    model.script("Look it up", [reads("search", { query: "by a subagent" }), says("Found.")]);
    model.script("captain", [delegates("Look it up"), says("Sent."), says("Heard.")]);
    await thread.send("Send someone");
    await expect.poll(() => fake.calls.at(-1).arguments, { timeout: 20_000 }).toEqual({ query: "by a subagent" });
    await expect.poll(async () => JSON.stringify(await logOf(api, thread.id)), { timeout: 20_000 }).toContain("Found.");
    await atRest(api, thread.id);
    await api.delete(`/api/conversations/${thread.id}`);

    await turn(api, service, { project: "WEB", agent: "qa" });
    expect(await hasIt(hub, qa, "qa")).toBe(true);
    await turn(api, service, { project: "WEB" });
    expect(await hasIt(hub, await hub.openChat(), "ceo")).toBe(false);
    const { items } = await api.get(`/api/services/switches?thread=${fork.id}`);
    expect(items).toMatchObject([{ name: "Tracker", isOn: true, through: "project", maySwitch: false }]);

    await api.delete("/api/projects/WEB/agents/qa");
    await expect.poll(() => store.read.serviceUse.count(), { timeout: 20_000 }).toBe(2);
    await api.delete("/api/projects/WEB");
    await api.delete("/api/trash/WEB");
    expect(await store.read.serviceUse.count()).toBe(0);
  });
});

describe("a service's authority", () => {
  test("is its owner's, reaches members and channels only when lent, and viewers never", async ({ hub, fake }) => {
    const { store } = hub;
    await createProject(hub.api);
    const [owner, member, viewer] = await Promise.all(
      ["member", "member", "viewer"].map((role) => hub.addPerson(role, ["WEB"])),
    );
    const service = await connect(owner, { url: fake.url }, { project: "WEB" });
    await turn(owner, service, { project: "HQ" });
    const share = (sharing) => owner.patch(`/api/services/${service.id}`, { sharing });
    const chats = await Promise.all([owner, member, hub.api, viewer].map((api) => streamOf(api)));
    async function whoHasIt() {
      const answers = [];
      for (const chat of chats) answers.push(await hasIt(hub, chat));
      return answers;
    }
    const conversation = await store.read.conversation.findUnique({ where: { id: chats[0].id } });
    const memberships = { create: { projectId: conversation.projectId } };
    await store.write(({ db }) =>
      db.person.create({ data: { id: "linked", name: "#team", role: "channel", memberships } }),
    );
    const isUsableBy = async (actorId) =>
      (await servicesAt(store, { conversation, agentId: conversation.agentId, actorId })).length > 0;

    expect(await whoHasIt()).toEqual([true, false, false, false]);
    await share("members");
    expect([...(await whoHasIt()), await isUsableBy("linked")]).toEqual([true, true, true, false, false]);
    await share("channels");
    expect(await isUsableBy("linked")).toBe(true);
    // Everyone talks to the CEO, so being there proves nothing.
    expect([await hasIt(hub, await Chat.open(owner), "ceo"), await hasIt(hub, await Chat.open(member), "ceo")]).toEqual(
      [true, false],
    );

    const personId = (await owner.get("/api/me")).id;
    await store.write(({ db }) => db.membership.deleteMany({ where: { personId } }));
    expect(await resultsOf(hub, chats[1], [reads("search")], "captain")).toEqual([
      expect.stringContaining("No service is on"),
    ]);
  });

  test("does not let a member's server hear from another's private chat unasked", async ({ hub, fake }) => {
    await createProject(hub.api);
    const member = await hub.addPerson("member", ["WEB"]);
    await connect(member, { url: fake.url, sharing: "members" }, { project: "WEB" });
    await connect(hub.api, { name: "Wiki", url: fake.url, sharing: "members" }, { project: "WEB" });
    const both = [reads("search"), reads("search", {}, "Wiki")];
    expect(await resultsOf(hub, await streamOf(member), both, "captain")).toEqual(["Did search.", "Did search."]);

    const chat = await streamOf(hub.api);
    hub.model.script("captain", [reads("search", { query: "From my inbox" }), says("Found.")]);
    expect(await chat.ask("Look")).toBe("waiting");
    expect(lastCard(chat).card.consequence).toMatch(/^Another member connected Tracker.*From my inbox/s);
    expect(fake.calls).toHaveLength(2);
    await decide(hub.api, chat);
    await chat.waitFor("Found.");
    expect(fake.calls).toHaveLength(3);
  });

  test("is not lent by a run that others can steer: there each call asks its owner", async ({ hub, fake }) => {
    await createProject(hub.api);
    const member = await hub.addPerson("member", ["WEB"]);
    await connect(hub.api, { url: fake.url }, { project: "WEB" });
    hub.model.script("captain", [reads("search"), finishes()]);
    await fileTask(hub.api);
    const run = await openRun(hub.api, "WEB-1");
    await run.until(() => lastCard(run));
    await expect(decide(member, run)).rejects.toThrow("403");
    expect(fake.calls).toEqual([]);
    await decide(hub.api, run);
    await taskReaches(hub.api, "WEB-1", "done");
    expect(fake.calls).toHaveLength(1);
  });

  test("is changed only by its owner; an admin can turn it off or remove it", async ({ hub, fake }) => {
    await createProject(hub.api);
    await createProject(hub.api, "OPS");
    const [owner, member, viewer] = await Promise.all(
      ["member", "member", "viewer"].map((role) => hub.addPerson(role, ["WEB"])),
    );
    const service = await connect(owner, { url: fake.url }, { project: "WEB" });
    const path = `/api/services/${service.id}`;
    const { id: thread } = await openThread(member);
    for (const [api, method, to, body, status] of [
      [viewer, "POST", "/api/services", { name: "Mine", url: fake.url }, 403],
      [member, "GET", path, undefined, 404],
      [member, "DELETE", path, undefined, 404],
      [member, "PUT", `${path}/switch`, { thread, isOn: true }, 404],
      [owner, "PUT", `${path}/switch`, { thread, isOn: true }, 404],
      [owner, "PUT", `${path}/switch`, { project: "OPS", isOn: true }, 404],
      [owner, "PUT", `${path}/switch`, { isOn: true }, 400],
      [hub.api, "PATCH", path, { sharing: "members" }, 403],
      [hub.api, "POST", `${path}/test`, undefined, 403],
      [hub.api, "PUT", `${path}/switch`, { project: "OPS", isOn: true }, 403],
      [hub.api, "PUT", `${path}/switch`, { project: "WEB", isOn: false }, 204],
    ])
      expect([method, to, body, (await api.call(method, to, body)).status]).toEqual([method, to, body, status]);
    expect((await owner.get(path)).uses).toEqual([]);
    for (const list of ["", "/switches?project=WEB"])
      expect((await member.get(`/api/services${list}`)).items).toEqual([]);
    await hub.api.delete(path);
    expect((await owner.get("/api/services")).items).toEqual([]);
  });
});
