import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { inspect } from "node:util";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { discord } from "../../bridges/discord/app.ts";
import {
  type Bridge,
  BridgeFailure,
  commands,
  type Host,
  type Inbound,
  type Link,
  type Press,
} from "../../src/protocol/bridge.ts";
import { type FakeDiscord, startDiscord } from "../support/apps/discord.ts";
import type { Place, User } from "../support/apps/fake-app.ts";

const hourMs = 3_600_000;
let app: FakeDiscord;
let bridge: Bridge;
let ana: User;
let dm: Place;
let events: Inbound[];
let links: Link[];
let stops: (() => Promise<void>)[];
let keys = 0;

beforeEach(async () => {
  app = await startDiscord();
  app.limitsRate = false;
  bridge = await discord.load(app.credentials());
  ana = app.user("Ana");
  dm = app.dm(ana);
  [events, links, stops] = [[], [], []];
});

afterEach(async () => {
  for (const stop of stops) await stop();
  await app.stop();
  expect(app.violations).toEqual([]);
});

const eventually = <T>(look: () => T) => vi.waitUntil(look, { timeout: 10_000, interval: 5 });
const addressOf = ({ id, topicId }: Place) => ({ chatId: id, topicId });
const messages = () => events.filter((event) => event.type === "message");
const texts = () => messages().map(({ text }) => text);
const heard = (text: string) => eventually(() => messages().find((message) => message.text === text));
const left = () => events.flatMap((event) => (event.type === "left" ? event.chatId : []));
const content = (text: string) => ({ part: bridge.render(text)[0] });
const send = (place: Place, text: string, key = `key-${keys++}`, mayHaveBeenSent = false) =>
  bridge.send(addressOf(place), content(text), { key, mayHaveBeenSent });
const shownTexts = (place: Place) => app.shown(place).map(({ text }) => text);
const knowing = (...places: Place[]): Partial<Host> => ({
  places: async () => places.map((place) => ({ address: addressOf(place), isPrivate: place === dm, since: 0 })),
});

function run(host: Partial<Host> = {}) {
  const controller = new AbortController();
  const recording: Host = {
    receive: async (batch) => void events.push(...batch),
    press: async () => undefined,
    places: async () => [],
    report: (link) => links.push(link),
    backOffMs: () => 5,
  };
  const done = bridge.run({ ...recording, ...host }, controller.signal);
  const stop = () => {
    controller.abort();
    return done;
  };
  stops.push(stop);
  return { done, stop };
}

async function connect(host?: Partial<Host>) {
  const running = run(host);
  await eventually(() => links.at(-1)?.state === "connected");
  return running;
}

test("the token check gives the name and the invite link, and commands are registered", async () => {
  const { name, inviteUrl } = await bridge.identify();
  expect(name).toBe("Cadre");
  expect(inviteUrl).toContain(
    `client_id=${app.world.bot.id}&scope=bot+applications.commands&permissions=70677981940800`,
  );
  await connect();
  await app.until(() => app.commands.length);
  expect(app.commands).toEqual(Object.keys(commands));
});

test("it works with a trailing slash and without the optional routes", async () => {
  app.hasOptionalRoutes = false;
  bridge = await discord.load({ ...app.credentials(), apiUrl: `${app.credentials().apiUrl}/` });
  expect((await bridge.identify()).inviteUrl).toContain(app.world.bot.id);
  await connect();
  const id = app.say(dm, ana, "Hello");
  expect(await heard("Hello")).toMatchObject({ messageId: id, sender: ana, chat: { isPrivate: true } });
  expect(app.isAcknowledged(id)).toBe(true);
});

test("in a channel only a mention, its own role or a reply reaches the hub, with names in place of tokens", async () => {
  await connect();
  const channel = app.channel("general", ana);
  const { own, shared } = app.world.roles;
  await send(channel, "Earlier");
  const requests = app.requests.length;
  app.say(channel, ana, "chatter");
  app.say(channel, ana, "all", { everyone: true });
  app.say(channel, ana, `<@&${shared.id}> staff`);
  app.say(channel, ana, "beep", { mention: true, fromBot: true });
  app.say(channel, ana, `ask <@${ana.id}> and <@&${shared.id}> in <#${channel.id}>`, { mention: true });
  app.say(channel, ana, `<@&${own.id}> by role`);
  app.say(channel, ana, "reply", { replyTo: app.shown(channel)[0] });
  expect((await heard("reply")).replyToId).toBe(app.shown(channel)[0].id);
  expect(texts()).toEqual(["ask @Ana and @Staff in #general", "by role", "reply"]);
  expect(events).toHaveLength(3);
  expect(app.requests.slice(requests).filter((request) => request.includes("/channels/"))).toEqual([]);
});

test("a public thread is a topic whose history has its first message, and a private one stands alone", async () => {
  await connect();
  const channel = app.channel("general", ana);
  const [thread, secret] = [app.within(channel, "Launch", ana), app.privateThread(channel, "Pay")];
  for (const text of ["one", "two", `three <@${ana.id}>`]) app.say(thread, ana, text);
  app.say(thread, ana, "beep", { fromBot: true });
  app.say(thread, ana, "plan", { mention: true });
  app.say(secret, ana, "hush", { mention: true });
  const [plan, hush] = [await heard("plan"), await heard("hush")];
  expect(plan).toMatchObject({ address: addressOf(thread), chat: { title: "general" }, topicTitle: "Launch" });
  expect(hush).toMatchObject({ chat: { title: "Pay", isPrivate: false } });
  expect(hush.address).toEqual({ chatId: secret.id });
  const talk = await bridge.history?.(plan, 3);
  expect(talk?.map(({ name, text }) => `${name}: ${text}`)).toEqual(["Ana: Launch", "Ana: two", "Ana: three @Ana"]);
  expect(await bridge.history?.(hush, 3)).toEqual([]);

  await bridge.typing(plan.address);
  await send(thread, "Here");
  expect([shownTexts(thread), shownTexts(channel), app.typings(thread)]).toEqual([["Here"], [], 1]);
});

test("edits, deletions, stickers and commands are passed on, and a repeat has the same id", async () => {
  await connect();
  const id = app.say(dm, ana, "", { sticker: true });
  app.redeliver(id);
  app.editMessage(dm, id, "new");
  app.deleteMessage(dm, id);
  app.command(dm, ana, "help");
  await app.until(() => [...app.world.interactions.values()][0].isAnswered);
  expect(events).toMatchObject([
    { unsupported: "a sticker" },
    { id: events[0].id },
    { type: "edit", messageId: id, text: "new" },
    { type: "delete", messageId: id },
    { text: "/help", isAddressed: true, sender: ana },
  ]);
});

test("losing a channel or the server gives left, and an outage does not", async () => {
  await connect();
  const [hidden, deleted, last] = ["a", "b", "c"].map((title) => app.channel(title, ana));
  const secret = app.privateThread(deleted, "secret");
  app.gateway.dispatch("GUILD_DELETE", { id: app.world.guildId, unavailable: true });
  app.removeBot(hidden, ana);
  app.deleteChannel(deleted);
  app.kickBot();
  await eventually(() => left().includes(last.id));
  expect(left()).toEqual([hidden.id, deleted.id, secret.id, last.id]);
});

test("after downtime it reads a day back, oldest first and before live events, in new threads too", async () => {
  const [channel, hidden, deleted] = ["a", "b", "c"].map((title) => app.channel(title, ana));
  app.say(dm, ana, "too old");
  app.age(25 * hourMs);
  const missed = Array.from({ length: 230 }, (_, index) => `missed ${index}`);
  for (const text of missed) app.say(dm, ana, text);
  app.say(channel, ana, "chatter");
  app.say(channel, ana, `<@&${app.world.roles.own.id}> in channel`);
  app.say(app.within(channel, "New", ana), ana, "in thread", { mention: true });
  app.removeBot(hidden, ana);
  app.deleteChannel(deleted);
  run(knowing(dm, channel, hidden, deleted));
  await app.until(() => app.isConnected());
  app.say(dm, ana, "live");
  await Promise.all(["live", "in channel", "in thread"].map(heard));
  await eventually(() => left().length === 2);
  expect([...new Set(texts().filter((text) => !text.startsWith("in ")))]).toEqual([...missed, "live"]);
  expect(left().toSorted()).toEqual([hidden.id, deleted.id]);
});

test("a dropped connection resumes without an identify, and a lost session catches up", async () => {
  await connect(knowing(dm));
  app.losesAcknowledgements = true;
  app.say(dm, ana, "twice");
  app.losesAcknowledgements = false;
  await heard("twice");
  events.length = 0;
  app.dropConnection();
  app.say(dm, ana, "replayed");
  await Promise.all(["replayed", "twice"].map(heard));
  expect(app.identifies.used).toBe(1);
  expect(links.map(({ state }) => state)).toContain("reconnecting");

  app.dropConnection();
  app.gateway.sessions.clear();
  app.say(dm, ana, "from history");
  await heard("from history");
  expect(app.identifies.used).toBe(2);
});

test("nothing is lost or reordered while the hub cannot store", async () => {
  let refusals = 3;
  await connect({
    async receive(batch) {
      if (refusals-- > 0) throw new Error("The disk is full.");
      events.push(...batch);
    },
  });
  for (const text of ["one", "two"]) app.say(dm, ana, text);
  await heard("two");
  expect(texts()).toEqual(["one", "two"]);
});

test("malformed frames and a call to reconnect cost nothing, and the back-off grows", async () => {
  const failures: number[] = [];
  await connect({ backOffMs: (count) => failures.push(count) });
  for (const name of ["MESSAGE_CREATE", "INTERACTION_CREATE", "GUILD_CREATE"]) app.gateway.dispatch(name, {});
  for (const [index, frame] of ['{"op":10,"d":null}', '{"op":7}'].entries()) {
    for (const socket of app.gateway.sockets) socket.send(frame);
    await eventually(() => failures.length > index && links.at(-1)?.state === "connected");
  }
  app.say(dm, ana, "still here");
  await heard("still here");
  expect([failures, app.identifies.used]).toEqual([[1, 2], 1]);
});

test("without the content intent it names the setting and stops (B21)", async () => {
  app.allowsContent = false;
  await run().done;
  expect(links.at(-1)).toEqual({ state: "failed", problem: expect.stringContaining("Message Content Intent") });
  expect(app.identifies.used).toBe(1);
});

test("the last identifies of the day are never spent", async () => {
  app.identifies.remaining = 5;
  const { stop } = run();
  await eventually(() => links.at(-1)?.problem?.includes("limit on logins"));
  await stop();
  expect(app.identifies.used).toBe(0);
});

test("an abort during the handshake closes the socket", async () => {
  const silent = createServer();
  await once(silent.listen(0, "127.0.0.1"), "listening");
  vi.spyOn(app.gateway, "url", "get").mockReturnValue(`ws://127.0.0.1:${(silent.address() as AddressInfo).port}`);
  const { stop } = run();
  const [, socket] = await once(silent, "upgrade");
  socket.on("error", () => {}).resume();
  await stop();
  await eventually(() => socket.readableEnded || socket.destroyed);
  socket.destroy();
  silent.close();
  expect(links).toEqual([{ state: "connecting" }]);
});

test("a revoked token is named every time, and no failure holds it", async () => {
  const { done } = await connect();
  app.revokeToken();
  await done;
  expect(links.at(-1)).toEqual({ state: "failed", problem: expect.stringContaining("Reset Token") });
  await run().done;
  expect(links.at(-1)?.state).toBe("failed");
  const failures = [await bridge.identify().catch((error) => error), await send(dm, "Hi").catch((error) => error)];
  await app.stop();
  failures.push(await send(dm, "Hi").catch((error) => error));
  expect(failures.map((failure) => failure instanceof BridgeFailure && failure.kind)).toEqual([
    "account",
    "account",
    "passing",
  ]);
  expect(inspect([failures, links], { depth: 9, showHidden: true })).not.toContain(app.world.token);
});

test("a name is bold and the rest literal, in plain text too (B19)", async () => {
  const text = "**Ana** <ana@example.org> & x<3";
  await send(dm, text);
  app.troubles.push("markup-refused");
  await expect(send(dm, text)).rejects.toMatchObject({ kind: "format" });
  await bridge.send(addressOf(dm), { ...content(text), isPlain: true }, { key: "plain", mayHaveBeenSent: false });
  expect(app.shown(dm)).toMatchObject([
    { text: "Ana <ana@example.org> & x<3", bold: ["Ana"] },
    { text: "Ana <ana@example.org> & x<3", bold: [] },
  ]);
});

test("a long code block with a fence inside stays code (B20)", async () => {
  const lines = Array.from({ length: 450 }, (_, index) => (index === 200 ? "```word" : `const a_${index} = b * c;`));
  for (const part of bridge.render(`\`\`\`\`ts\n${lines.join("\n")}\n\`\`\`\``))
    await bridge.send(addressOf(dm), { part }, { key: `key-${keys++}`, mayHaveBeenSent: false });
  expect(app.shown(dm).every(({ text, code }) => code.length === 1 && code[0] === text)).toBe(true);
  expect(shownTexts(dm).join("\n")).toBe(lines.join("\n"));
});

test.each([
  ["@everyone <@123456789012345678> ||x|| a_b_c", { text: "@everyone <@123456789012345678> ||x|| a_b_c" }],
  ["**a *b***_c_ ~~d~~ ``e`f``", { text: "a bc d e`f", bold: ["a b"], code: ["e`f"] }],
  ["[docs](https://a.example/x) https://a.example/a_b", { links: ["https://a.example/x", "https://a.example/a_b"] }],
  ["[https://bank.example](https://evil.example)", { text: "https://bank.example (https://evil.example/)" }],
  ["# Plan\n\n> one\n> two\n\n- a\n- b\n\n\\# no", { text: "Plan\n\none\ntwo\n\n• a\n• b\n\n# no", bold: ["Plan"] }],
])("%j is shown as written, on an edit too", async (markdown, shown) => {
  await bridge.edit(addressOf(dm), await send(dm, "…"), content(markdown));
  expect(app.shown(dm)).toMatchObject([shown]);
  expect(app.showings(dm)).toHaveLength(2);
});

test("a press gets its line privately, also when stale, slow or failed", async () => {
  const press = vi.fn(async (_: Press): Promise<string | undefined> => undefined);
  await connect({ press });
  const thread = app.within(app.channel("general", ana), "Launch", ana);
  const buttons = Array.from({ length: 25 }, (_, index) => ({
    key: `b${index}`,
    label: index ? "😀".repeat(50) : "Yes",
  }));
  const id = await bridge.send(
    addressOf(thread),
    { ...content("Ship?"), buttons },
    { key: "k", mayHaveBeenSent: false },
  );
  const [card] = app.shown(thread);
  expect(await app.press(card, ana, "Yes")).toBeUndefined();
  expect(press).toHaveBeenCalledWith({ chatId: thread.id, sender: ana, key: "b0" });
  await bridge.edit(addressOf(thread), id, content("Shipped"));
  expect(app.shown(thread)[0].buttons).toEqual([]);
  press.mockResolvedValueOnce("Too *late*").mockRejectedValueOnce(new Error("Broken"));
  expect(await app.press(card, ana, "Yes")).toBe("Too *late*");
  expect(await app.press(card, ana, "Yes")).toContain("Press it again");
  press.mockImplementationOnce(() =>
    app.until(() => [...app.world.interactions.values()][3].isAnswered).then(() => "Slow"),
  );
  expect(await app.press(card, ana, "Yes")).toBe("Slow");
});

test("a second program on the token is named once it answers first", async () => {
  await connect();
  await connect();
  await eventually(() => links.filter(({ state }) => state === "connected").length === 2);
  app.command(dm, ana, "status");
  expect(await eventually(() => links.at(-1)?.problem)).toContain("Another program");
});

test("an unanswered send is one message, by its nonce or later by history", async () => {
  app.troubles.push("unanswered");
  await expect(send(dm, "One", "one")).rejects.toMatchObject({ kind: "passing", wasRefused: false });
  expect(await send(dm, "One", "one", true)).toBe(app.shown(dm)[0].id);
  app.troubles.push("unanswered");
  await expect(send(dm, "Two", "two")).rejects.toThrow();
  app.age(hourMs);
  bridge = await discord.load(app.credentials());
  expect(await send(dm, "Two", "two", true)).toBe(app.shown(dm)[1].id);
  app.say(dm, ana, "Say it again");
  await send(dm, "Two", "three", true);
  expect(shownTexts(dm)).toEqual(["One", "Two", "Two"]);
});

test("each refusal has its kind, and the bridge repeats nothing", async () => {
  app.troubles.push("server-error");
  await expect(send(dm, "Hi")).rejects.toMatchObject({ kind: "passing", wasRefused: false });
  app.block(dm);
  await expect(send(dm, "Hi")).rejects.toMatchObject({ kind: "final" });
  app.block(dm, false);
  const id = await send(dm, "Hi");
  app.deleteMessage(dm, id);
  await expect(bridge.edit(addressOf(dm), id, content("Ho"))).rejects.toMatchObject({ kind: "missing" });
  app.troubles.push({ waitSeconds: 2 });
  const failure = await send(dm, "Hi").catch((error) => error);
  expect(failure).toMatchObject({ kind: "passing", wasRefused: true });
  expect(failure.waitMs).toBeGreaterThanOrEqual(2000);
  expect(app.requests).toHaveLength(5);
});

test("a full bucket is handed to the hub as a wait", async () => {
  app.limitsRate = true;
  for (const text of "abcde") await send(dm, text);
  await expect(send(dm, "f")).rejects.toMatchObject({ wasRefused: true, waitMs: expect.any(Number) });
});

test("a send that hangs fails when its connection closes", async () => {
  const other = app.dm(app.user("Ben"));
  app.troubles.push("hangs-before", "hangs-after");
  const sends = Promise.allSettled([send(dm, "Hi"), send(other, "Hi")]);
  await app.until(() => app.troubles.length === 0);
  expect([...shownTexts(dm), ...shownTexts(other)]).toEqual(["Hi"]);
  await app.stop();
  expect(await sends).toMatchObject([{ reason: { kind: "passing" } }, { reason: { kind: "passing" } }]);
});

test("files travel both ways, even after their address has expired", async () => {
  await connect();
  const data = Buffer.from("plan");
  const both = [
    { name: "a.txt", data },
    { name: "b.txt", data, fails: true },
  ];
  app.say(dm, ana, "files", { files: both });
  app.say(dm, ana, "", { voice: { data, seconds: 3 } });
  const [good, bad] = (await heard("files")).files ?? [];
  expect((await heard("")).files).toMatchObject([{ voiceSeconds: 3 }]);
  app.age(hourMs);
  expect(await buffer(await bridge.download(good))).toEqual(data);
  await expect(bridge.download(bad)).rejects.toMatchObject({ kind: "final" });

  const file = { name: "plan.txt", mediaType: "text/plain", data };
  await bridge.sendFile(addressOf(dm), file, { key: "file", mayHaveBeenSent: false });
  await bridge.sendFile(addressOf(dm), file, { key: "file", mayHaveBeenSent: true });
  expect(app.shown(dm)).toMatchObject([{ files: [{ name: "plan.txt", data }] }]);
  const large = { ...file, data: new Uint8Array(bridge.maxFileBytes + 1) };
  await expect(bridge.sendFile(addressOf(dm), large, { key: "large", mayHaveBeenSent: false })).rejects.toThrow(
    "10 MB",
  );
});

test("1,000 messages in 50 chats arrive and are answered in order", async () => {
  await connect();
  const chats = Array.from({ length: 50 }, (_, index) => app.dm(app.user(`User ${index}`)));
  const lines = Array.from({ length: 20 }, (_, index) => `line ${index}`);
  for (const line of lines) for (const chat of chats) app.say(chat, ana, line);
  await eventually(() => events.length === 1000);
  await Promise.all(
    chats.map(async (chat) => {
      for (const { address, text } of messages()) if (address.chatId === chat.id) await send(chat, text);
    }),
  );
  expect(chats.map(shownTexts)).toEqual(chats.map(() => lines));
});
