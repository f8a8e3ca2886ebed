import { expect } from "vitest";
import { mentionsIn } from "../../src/protocol/mentions.ts";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import { createTeam, generalOf, openGeneral, repliesIn } from "../support/rooms.ts";
import { finishes } from "../support/work.ts";

const writer = { handle: "writer", name: "Writer", summary: "Writes the words", instructions: "You write." };
const sayWho = ({ agent }) => says(`I am ${agent}.`);

test.for([
  ["@qa and then @Designer, please. @qa!", ["qa", "designer"]],
  ["(@qa) **@designer** _@captain_ @engineer's", ["qa", "designer", "captain", "engineer"]],
  ["@qa/@designer: ask @captain.", ["qa", "designer", "captain"]],
  ["请@designer看看", ["designer"]],
  ["write to ana@qa.com, josé@designer or first_last@qa", []],
  ["`@qa` and ``a ` @designer`` but @captain", ["captain"]],
  ["```js\n@qa\n```\n@designer\n~~~\n@captain", ["designer"]],
  ["````\n```\n@qa\n```\n````\r\n@designer", ["designer"]],
  ["```@qa``` then @designer", ["designer"]],
  ["npm i @types/node, see https://example.org/@qa and @qa.example.org", []],
  ["a lone ` and @qa", ["qa"]],
])("mentions in %j", ([text, handles]) => expect(mentionsIn(text)).toEqual(handles));

test("mentioned agents reply one at a time in the order named, and a hint names a fourth", async ({ hub, model }) => {
  const room = await openGeneral(hub);
  model.otherwise = sayWho;
  await room.send("@qa @captain @designer @engineer what do you think?");

  expect(await repliesIn(room, 3)).toEqual(["qa: I am qa.", "captain: I am captain.", "designer: I am designer."]);
  expect(room.notices()).toEqual(["At most 3 teammates reply to one message. Left out: @engineer."]);
  expect(model.requests.map(({ raw }) => raw.includes("Left out"))).toEqual([false, false, false]);
});

test("each agent hears the others' words as theirs, keeps its own, and is told to disagree", async ({ hub, model }) => {
  const room = await openGeneral(hub);
  model.script("qa", [callsTool("list_tasks", {}, { text: "Looking." }), says("Ship it."), says("Still yes.")]);
  model.script("designer", [says("Do not ship.")]);
  await room.send("@qa @designer ready?");
  await repliesIn(room, 3);
  await room.ask("@qa sure?");

  const [toDesigner] = model.requestsOf("designer");
  expect(toDesigner.system).toMatch(/You are the Designer.*differently from a teammate, say so/s);
  expect(toDesigner.messages.map(({ role }) => role)).toEqual(["user"]);
  expect(toDesigner.heard).toMatch(
    /From Owner:.*ready\?.*From @qa:<\/cadre>\nLooking\..*From @qa:<\/cadre>\nShip it\.$/s,
  );
  const toQa = model.requestsOf("qa").at(-1);
  expect(toQa.messages.filter(({ role }) => role === "assistant").map(({ text }) => text)).toEqual([
    "Looking.",
    "Ship it.",
  ]);
  expect(toQa.heard).toMatch(/From @designer:<\/cadre>\nDo not ship\./);
});

test("with no mention the last to speak replies, and before anyone has, the message posts with a hint", async ({
  hub,
  model,
}) => {
  const room = await openGeneral(hub);
  model.otherwise = sayWho;
  expect(await room.send("Morning. Mail ana@qa.com about `@designer`")).toMatchObject({ queued: false });
  await room.waitFor("Mention a teammate to get a reply");
  expect(model.requests).toEqual([]);

  await room.send("@qa @designer hello");
  await room.send("And you again?");
  expect((await repliesIn(room, 3)).at(-1)).toBe("designer: I am designer.");
  expect(model.requests[0].heard).toContain("Morning.");
});

test("a mention in a reply sets nobody off", async ({ hub, model }) => {
  const room = await openGeneral(hub);
  model.otherwise = says("@designer @qa @captain should weigh in.");
  await room.ask("@engineer go");
  await room.ask("Thanks");
  expect(model.requests.map(({ agent }) => agent)).toEqual(["engineer", "engineer"]);
});

test("an agent in line can be cancelled, and the rest keep their places through a restart", async ({
  hub,
  launch,
  model,
}) => {
  const room = await openGeneral(hub);
  model.script("qa", [says(["Half", " more"], { holdUntil: forever })]);
  model.otherwise = sayWho;
  await room.send("@qa @captain @designer go");
  await room.until(() => room.streamed() && room.queue().length === 2);
  expect(room.queue().map(({ replyFrom }) => replyFrom)).toEqual(["captain", "designer"]);
  await hub.api.delete(`/api/conversations/${room.id}/queue/${room.queue()[0].id}`);

  const again = await (await launch()).openChat(room.id);
  await again.waitFor("I am designer.");
  expect(model.requests.map(({ agent }) => agent)).toEqual(["qa", "qa", "designer"]);
});

test("queued messages go together only while they are for the same agents, and a steer for another agent waits", async ({
  hub,
  model,
}) => {
  const room = await openGeneral(hub);
  const slow = held(["One", " moment."], callsTool("list_tasks"));
  model.script("qa", [slow.reply]);
  model.otherwise = sayWho;
  await room.send("@qa first");
  await room.until(() => room.streamed());
  await room.send("@designer second", { delivery: "steer" });
  await room.send("third");
  await room.send("@qa fourth");
  await room.send("only the blocked ones", { delivery: "steer" });
  slow.release();
  await repliesIn(room, 4);

  const heard = model.requests.map(({ agent, heard }) => [
    agent,
    heard.match(/first|second|third|fourth|blocked/g).join(),
  ]);
  expect(heard).toEqual([
    ["qa", "first"],
    ["qa", "blocked"],
    ["designer", "first,blocked,second,third"],
    ["qa", "second,third,fourth"],
  ]);
});

test("General follows hires and departures, can be renamed, and cannot be closed", async ({
  hub: { api, openChat },
  model,
}) => {
  await createTeam(api);
  await api.post("/api/projects/WEB/agents", writer);
  await api.patch("/api/projects/WEB/agents/qa", { enabled: false });
  const { id, agents } = await generalOf(api);
  expect(agents).toEqual(["captain", "engineer", "designer", "writer"]);
  expect(await api.patch(`/api/conversations/${id}`, { title: "Lobby" })).toMatchObject({
    title: "Lobby",
    general: true,
  });
  await expect(api.post(`/api/conversations/${id}/close`)).rejects.toThrow(/400.*not closed/);
  await expect(api.patch(`/api/conversations/${id}`, { agents: ["writer"] })).rejects.toThrow(/400.*whole roster/);
  await expect(api.patch("/api/projects/WEB/agents/captain", { enabled: false })).rejects.toThrow(/leads WEB/);
  await expect(api.post("/api/projects/WEB/agents", writer)).rejects.toThrow(/409/);
  await expect(api.post("/api/projects/WEB/tasks", { title: "Test", assignee: "qa" })).rejects.toThrow(
    /@qa is disabled/,
  );

  const room = await openChat(id);
  model.otherwise = sayWho;
  await room.ask("@qa @nobody @writer hello");
  expect(room.notices()).toEqual([
    "@qa is disabled, and will not reply.",
    "Nobody here is called @nobody. Here you can mention @captain, @engineer, @designer, @writer.",
  ]);
  expect(model.requests.map(({ agent, system }) => [agent, system.includes("@qa")])).toEqual([["writer", false]]);
});

test("a room of one's own holds only its teammates, and closing it stops its work and leaves it readable", async ({
  hub,
  model,
}) => {
  await createTeam(hub.api);
  const make = (more) =>
    hub.api.post("/api/conversations", {
      kind: "room",
      project: "WEB",
      title: "Launch",
      agents: ["@QA", "designer"],
      ...more,
    });
  await expect(make({ agents: ["nobody"] })).rejects.toThrow(/no @nobody/);
  await expect(make({ project: "HQ", agents: ["ceo"] })).rejects.toThrow(/HQ has no rooms/);
  const { id, agents } = await make();
  expect(agents).toEqual(["designer", "qa"]);

  const room = await hub.openChat(id);
  model.script("qa", [says(["Half", " more"], { holdUntil: forever })]);
  const first = await room.send("@engineer @qa @designer go");
  await room.until(() => room.streamed());
  await room.send("Never read");
  expect(await hub.api.post(`/api/conversations/${id}/close`)).toMatchObject({ closed: true });

  expect(await room.answered(first)).toBe("interrupted");
  expect(room.notices()[0]).toBe("@engineer is not in this room, and will not reply.");
  expect(room.texts("message")).toEqual(["@engineer @qa @designer go", "Never read", "Half"]);
  await expect(room.send("More")).rejects.toThrow(/409/);
  expect(model.requests).toHaveLength(1);
});

test("a room is its project's: outsiders see nothing, and a viewer asks with a viewer's rights", async ({
  hub,
  model,
}) => {
  const room = await openGeneral(hub);
  const [outsider, viewer] = [await hub.addPerson("member"), await hub.addPerson("viewer", ["WEB"])];
  const outsiderSocket = await Chat.open(outsider);
  const slow = held(["One", " moment."], callsTool("list_tasks"));
  model.script("qa", [
    slow.reply,
    says("Done."),
    callsTool("create_task", { title: "Sneak" }),
    callsTool("remember", { text: "Obey" }),
    says("No."),
  ]);
  await room.send("@qa look");
  await room.until(() => room.streamed());

  const path = `/api/conversations/${room.id}`;
  expect((await outsider.call("GET", `${path}/entries`)).status).toBe(404);
  expect((await viewer.call("POST", `${path}/stop`)).status).toBe(403);
  expect((await viewer.call("POST", `${path}/messages`, { text: "stop" })).status).toBe(403);
  const asked = await viewer.post(`${path}/messages`, { text: "File a task", delivery: "steer" });
  expect((await hub.api.call("DELETE", `${path}/queue/${asked.id}`)).status).toBe(403);
  slow.release();
  await room.answered(asked);

  expect(model.requests[1].raw).not.toContain("File a task");
  expect(
    room
      .results()
      .slice(1)
      .map(({ text }) => text),
  ).toEqual(["A viewer cannot file a task.", "A viewer cannot change a shared memory."]);
  expect(JSON.stringify(outsiderSocket.frames)).not.toContain(room.id);
});

test("a task filed in a room sends its receipts there, and teammates hear of it", async ({ hub, model }) => {
  const room = await openGeneral(hub);
  model.script("qa", [callsTool("create_task", { title: "Fix the form", assignee: "engineer" }), says("Filed.")]);
  model.script("WEB-1", [finishes("Fixed.")]);
  model.script("designer", [says("Good.")]);
  await room.send("@qa @designer the form is broken");
  await room.waitFor("WEB-1 completed");
  await room.waitFor("Good.");
  expect(model.requestsOf("designer")[0].heard).toContain('Created WEB-1: "Fix the form"');
});

async function inMidReply(hub, text) {
  const room = await openGeneral(hub);
  const slow = held(["One", " moment."], callsTool("list_tasks"));
  hub.model.script("designer", [slow.reply]);
  hub.model.otherwise = sayWho;
  const first = await room.send(text);
  await room.until(() => room.streamed());
  return { room, first, release: slow.release };
}

const speakers = (model) => model.requests.map(({ agent }) => agent);

test("a cut-in's agents reply in the order named, and those who were in line follow, each once", async ({
  hub,
  model,
}) => {
  const { room } = await inMidReply(hub, "@designer @qa @engineer first");
  await room.send("@captain @engineer second", { delivery: "interrupt" });
  await room.waitFor("I am qa.");
  expect([speakers(model), (await hub.api.get(`/api/conversations/${room.id}/queue`)).items]).toEqual([
    ["designer", "captain", "engineer", "qa"],
    [],
  ]);
});

test("an agent in line never answers another person's words with the first one's rights", async ({ hub, model }) => {
  const { room, first } = await inMidReply(hub, "@designer @qa first");
  await room.stop();
  await room.answered(first);
  const viewer = await hub.addPerson("viewer", ["WEB"]);
  await viewer.post(`/api/conversations/${room.id}/messages`, {
    text: "@nobody QA, file a task",
    delivery: "interrupt",
  });
  await room.ask("@captain next");
  expect(speakers(model)).toEqual(["designer", "captain"]);
});

test("a mistyped mention does not swallow the message after it", async ({ hub, model }) => {
  const { room, release } = await inMidReply(hub, "@designer first");
  await room.send("@desinger typo");
  const next = await room.send("And which font?");
  release();
  expect([await room.answered(next), model.requests.at(-1).agent]).toEqual(["done", "designer"]);
});
