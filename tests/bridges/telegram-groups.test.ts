import { expect } from "vitest";
import { callsTool, held, says } from "../support/model/replies.ts";
import { png } from "../support/sample-files.ts";
import { connect, shownIn, textsIn } from "./connect.ts";
import { testIn } from "./fixtures.ts";

const test = testIn("telegram");
const mention = { mention: true };
const textFiles = (...names: string[]) => names.map((name) => ({ name, data: Buffer.from(name) }));
const namesFiles = ({ heard }) => says([`Got ${heard.match(/\w+\.txt(?=")/g)}.`]);

test("an album is whole in a group, though only its caption mentions the bot", async ({ app, ana, model }) => {
  const team = app.channel("launch", ana);
  model.otherwise = namesFiles;
  app.say(team, ana, "compare", { ...mention, files: textFiles("a.txt", "b.txt", "c.txt") });
  expect((await shownIn(app, team, "Got")).text).toBe("Got a.txt,b.txt,c.txt.");
});

test("a photo reaches the model as an image, in its largest size", async ({ app, launch, model }) => {
  const hub = await launch({ provider: model.provider("openai-compatible", { vision: true }) });
  const ana = await connect(hub.api, app);
  const sizes = [await png(90, 60), await png(900, 600)];
  model.script("ceo", [says("A shop.")]);
  app.sayPhoto(app.dm(ana), ana, "What is this?", sizes);
  await shownIn(app, app.dm(ana), "A shop.");
  const { name, size } = await hub.store.read.file.findFirst({ where: { name: { startsWith: "photo" } } });
  expect([name, Number(size), model.requests[0].raw]).toEqual([
    expect.stringMatching(/^photo-\d+/),
    sizes[1].length,
    expect.stringContaining("data:image/"),
  ]);
});

test("a reply that is under way follows a group that becomes a supergroup", async ({ app, ana, model }) => {
  const group = app.channel("launch", ana);
  const slow = held(["Half", " and the rest."]);
  let begin;
  model.script("ceo", [() => new Promise((resolve) => (begin = resolve))]);
  app.say(group, ana, "Go", mention);
  await model.waitForRequests(1);
  const grown = app.upgrade(group, ana);
  app.command(grown, ana, "tasks");
  await shownIn(app, grown, "no tasks");
  begin(slow.reply);
  await app.until(() => app.world.calls.some(({ params }) => params.text === "Half"));
  slow.release();
  await shownIn(app, grown, "and the rest.");
  expect(textsIn(app, grown)).toEqual(["There are no tasks yet.", "Half and the rest."]);
});

test("an open question follows a group that becomes a supergroup", async ({ app, ana, model }) => {
  const group = app.channel("launch", ana);
  model.script("ceo", [
    callsTool("ask_user", { questions: [{ text: "Colour?", options: ["Red"] }] }),
    says("Red it is."),
  ]);
  app.say(group, ana, "Go", mention);
  await shownIn(app, group, "Colour?", "A. Red");
  const grown = app.upgrade(group, ana);
  await app.press(await shownIn(app, grown, "Colour?", "A. Red"), ana, "A. Red");
  await shownIn(app, grown, "Red it is.");
});

test("a backlog from hours of downtime is held to the rate at which it was sent", async ({ app, ana }) => {
  const team = app.channel("launch", ana);
  const entities = [{ type: "bot_command", offset: 0, length: 6 }];
  for (let minutes = 35 * 5; minutes > 0; minutes -= 5)
    app.sayRaw(team, ana, { text: "/tasks", entities, date: Math.floor(Date.now() / 1000) - minutes * 60 });
  app.command(team, ana, "stop");
  await shownIn(app, team, "Nothing is being answered");
  expect(textsIn(app, team).filter((text) => text.includes("no tasks"))).toHaveLength(35);
});

test("an edit holds while the message's file is still being fetched", async ({ app, dm, ana, model }) => {
  let release;
  app.world.downloadsWaitFor = new Promise((resolve) => (release = resolve));
  model.script("ceo", [says("Read.")]);
  const id = app.say(dm, ana, "Secnod", { files: textFiles("a.txt") });
  await app.until(() => app.world.calls.some(({ method }) => method === "getFile"));
  app.editMessage(dm, id, "Second");
  const after = app.say(dm, app.user("Stranger"), "only here to be acknowledged");
  await app.until(() => app.isAcknowledged(after));
  release();
  await shownIn(app, dm, "Read.");
  expect(model.requests[0].heard).toMatch(/Second/);
});
