import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, held, says } from "../support/model/replies.ts";

/** A chat whose first reply has begun and waits to be released. */
async function inMidReply(hub, more = {}) {
  const slow = held(["Half", " and half."], more);
  hub.model.script("ceo", [slow.reply]);
  hub.model.otherwise = says("Answered.");
  const chat = await hub.openChat();
  const first = await chat.send("First");
  await chat.until(() => chat.streamed());
  return { chat, first, release: slow.release };
}

test("messages sent during a reply wait, and are answered together after it", async ({ hub }) => {
  const { chat, release } = await inMidReply(hub);
  await chat.send("Second");
  const dropped = await chat.send("Never mind");
  const last = await chat.send("Third");
  await hub.api.delete(`/api/conversations/ceo/queue/${dropped.id}`);
  expect((await hub.openChat()).queue().map(({ text }) => text)).toEqual(["Second", "Third"]);
  expect(chat.texts("message")).toEqual(["First"]);

  release();
  await chat.answered(last);
  expect(chat.texts("message")).toEqual(["First", "Half and half.", "Second", "Third", "Answered."]);
  expect(hub.model.requests).toHaveLength(2);
  expect(hub.model.requests[1].heard).toMatch(/Second\s+Third$/);
});

test("Stop keeps the partial reply, and the queue goes with the next message", async ({ hub }) => {
  const { chat, first } = await inMidReply(hub);
  await chat.send("Second");
  await chat.stop();
  expect(await chat.answered(first)).toBe("interrupted");
  expect(chat.replies()).toEqual([["interrupted", "Half"]]);
  expect((await hub.openChat()).queue()).toHaveLength(1);

  await chat.ask("Third");
  expect(hub.model.requests[1].messages.map(({ text }) => text).slice(1)).toEqual([
    expect.stringMatching(/^Half/),
    expect.stringMatching(/Second\s+Third$/),
  ]);
});

test("a message sent in the same moment as Stop is answered", async ({ hub }) => {
  const { chat } = await inMidReply(hub);
  await chat.stop();
  expect(await chat.ask("Instead")).toBe("done");
});

test("Stop with nothing running does nothing, even with an empty JSON body", async ({ hub }) => {
  expect(
    (await hub.api.call("POST", "/api/conversations/ceo/stop", undefined, { "content-type": "application/json" }))
      .status,
  ).toBe(204);
});

test("cutting in ends the reply at once, and what was queued stays behind", async ({ hub }) => {
  const { chat } = await inMidReply(hub);
  const queued = await chat.send("Later");
  await chat.send("Now", { delivery: "interrupt" });
  await chat.answered(queued);
  expect(chat.texts("message")).toEqual(["First", "Half", "Now", "Answered.", "Later", "Answered."]);
});

test("a steer is read before the next step of the same turn", async ({ hub }) => {
  const { chat, first, release } = await inMidReply(hub, { calls: [{ name: "list_tasks", input: {} }] });
  await chat.send("Only the blocked ones", { delivery: "steer" });
  release();
  await chat.answered(first);
  expect(hub.model.requests[1]).toMatchObject({ results: ["No tasks."], heard: "Only the blocked ones" });
  expect(new Set(chat.entries.map(({ turnId }) => turnId)).size).toBe(1);
});

test("the queue holds 50 messages and says so", async ({ hub }) => {
  const { chat } = await inMidReply(hub);
  await Promise.all(Array.from({ length: 50 }, () => chat.send("More")));
  await expect(chat.send("One too many")).rejects.toThrow(/429.*50 messages/);
});

const queuePath = "/api/conversations/ceo/queue";

test("queued messages can be edited and reordered, and the agent reads only the result", async ({ hub }) => {
  const { chat, release } = await inMidReply(hub);
  const [second, third] = [await chat.send("Secnod"), await chat.send("Third")];
  await hub.api.patch(`${queuePath}/${second.id}`, { text: "Second" });
  await expect(hub.api.patch(`${queuePath}/${second.id}`, { text: " " })).rejects.toThrow(/Write something/);
  await hub.api.put(queuePath, { order: [third.id, "gone", second.id] });
  release();
  await chat.answered(second);
  expect(hub.model.requests[1].heard).toMatch(/Third\s+Second$/);
  await expect(hub.api.patch(`${queuePath}/${second.id}`, { text: "Late" })).rejects.toThrow(/404/);
});

test("Send now cuts in with one queued message, and Steer has another read in mid-turn", async ({ hub }) => {
  const slow = held(["Again", " half."], callsTool("list_tasks"));
  const { chat } = await inMidReply(hub);
  hub.model.script("ceo", [slow.reply]);
  const [later, steer, now] = [await chat.send("Later"), await chat.send("Steer"), await chat.send("Now")];
  await hub.api.patch(`${queuePath}/${now.id}`, { delivery: "interrupt" });
  await chat.until(() => chat.streamed().includes("Again"));
  await hub.api.patch(`${queuePath}/${steer.id}`, { delivery: "steer" });
  slow.release();
  await chat.answered(later);
  expect(chat.texts("message")).toEqual([
    "First",
    "Half",
    "Now",
    "Again half.",
    "Steer",
    "Answered.",
    "Later",
    "Answered.",
  ]);
});

test("after Stop the queue rests, through a restart too, until Continue", async ({ hub, launch }) => {
  const { chat, first } = await inMidReply(hub);
  const second = await chat.send("Second");
  await chat.stop();
  await chat.answered(first);
  expect(chat.of("turn").some(({ turn }) => turn.stopping)).toBe(true);

  const { api, openChat } = await launch();
  expect([(await api.get(queuePath)).items.length, hub.model.requests.length]).toEqual([1, 1]);
  const again = await openChat();
  await api.post("/api/conversations/ceo/continue");
  expect(await again.answered(second)).toBe("done");
});

test.for(["stop", " Cancel. ", "ENOUGH!"])("the message %j stops the work and starts none", async (word, { hub }) => {
  const { chat, first } = await inMidReply(hub);
  await chat.send("Second");
  expect(await chat.send(word)).toMatchObject({ queued: false });
  expect(await chat.answered(first)).toBe("interrupted");
  await chat.waitFor(word);
  expect(chat.texts("message")).toEqual(["First", "Half", word]);
  expect([(await hub.api.get(queuePath)).items.map(({ text }) => text), hub.model.requests.length]).toEqual([
    ["Second"],
    1,
  ]);
});

test("a stop word is an ordinary message when nothing runs, or when it is part of a sentence", async ({ hub }) => {
  const { chat, first, release } = await inMidReply(hub);
  const sentence = await chat.send("Stop using red");
  release();
  expect([await chat.answered(first), await chat.answered(sentence), await chat.ask("cancel")]).toEqual([
    "done",
    "done",
    "done",
  ]);
});

test("Stop lets go of a tool that hangs, and the next message is answered", async ({ hub, dataDir }) => {
  hub.model.script("ceo", [callsTool("search_files"), says("Looked."), callsTool("search_files"), says("Next.")]);
  const chat = await hub.openChat();
  await chat.ask("Look");
  // Git waits for ever to read a configuration that is a pipe.
  const [config] = readdirSync(dataDir, { recursive: true })
    .filter((path) => path.endsWith("/config"))
    .map((path) => join(dataDir, path));
  const settings = readFileSync(config);
  rmSync(config);
  execFileSync("mkfifo", [config]);
  const hung = await chat.send("Look again");
  const pipe = await open(config, "w");

  await chat.stop();
  expect(await chat.answered(hung)).toBe("interrupted");
  expect(await chat.ask("Go on")).toBe("done");
  expect(hub.model.requests.at(-1).results).toEqual([expect.stringContaining("Interrupted")]);
  rmSync(config);
  writeFileSync(config, settings);
  await pipe.close();
});

test("suggested replies end the turn with no further call, after the step's other calls have run", async ({
  hub,
  model,
}) => {
  const suggest = ["suggest_replies", { replies: ["Yes", "No", "Yes", "Later", "Never"] }];
  model.script("ceo", [
    { text: "Shall I?", ...callsTools(suggest, ["remember", { text: "Likes tea" }]) },
    says("Good."),
  ]);
  const chat = await hub.openChat();
  expect(await chat.ask("Hi")).toBe("done");
  expect([model.requests.length, chat.results().map(({ suggestions, text }) => suggestions ?? text)]).toEqual([
    1,
    [["Yes", "No", "Later"], "Saved."],
  ]);
  expect(await chat.ask("Yes")).toBe("done");
});

test("suggested replies do not end a turn that has a failure to hear of", async ({ hub, model }) => {
  model.script("ceo", [
    callsTools(["read_task", { key: "NO-1" }], ["suggest_replies", { replies: ["Thanks"] }]),
    says("There is none."),
  ]);
  const chat = await hub.openChat();
  await chat.ask("Hi");
  expect(chat.replies()).toEqual([["complete", "There is none."]]);
});

test("saying stop again does not set the resting queue going", async ({ hub }) => {
  const { chat, first } = await inMidReply(hub);
  await chat.send("Then file ten tasks");
  await chat.send("stop");
  await chat.answered(first);
  await chat.send("Stop!");
  await chat.waitFor("Stop!");
  expect([(await hub.api.get(queuePath)).items.length, hub.model.requests.length]).toEqual([1, 1]);
});

test("queued messages that each fit the window are not sent together when that would not", async ({
  launch,
  model,
}) => {
  model.window = 16_000;
  const { chat, release } = await inMidReply(await launch());
  const sent = [];
  for (const part of [1, 2, 3, 4]) sent.push(await chat.send(`Part ${part} ${"word ".repeat(2400)}`));
  release();
  for (const message of sent) expect(await chat.answered(message)).toBe("done");
  expect(model.requests.slice(1).map(({ heard }) => heard.match(/Part \d/g))).toEqual([
    ["Part 1"],
    ["Part 2"],
    ["Part 3"],
    ["Part 4"],
  ]);
});
