import { buffer } from "node:stream/consumers";
import { inspect } from "node:util";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { telegram } from "../../bridges/telegram/app.ts";
import { type Bridge, BridgeFailure, commands, type Host, type Inbound, type Link } from "../../src/protocol/bridge.ts";
import type { Place, User } from "../support/apps/fake-app.ts";
import { conflict } from "../support/apps/telegram/updates.ts";
import { Refusal } from "../support/apps/telegram/wire.ts";
import { bot } from "../support/apps/telegram/world.ts";
import { type FakeTelegram, startTelegram } from "../support/apps/telegram.ts";

let app: FakeTelegram;
let bridge: Bridge;
let ana: User;
let dm: Place;
let events: Inbound[];
let links: Link[];
let stops: (() => Promise<void>)[];

const attempt = { key: "key", mayHaveBeenSent: false };
const at = ({ id, topicId }: Place) => ({ chatId: id, topicId });
const messages = () => events.filter((event) => event.type === "message");
const callsOf = (name: string) => app.world.calls.filter(({ method }) => method === name);
const content = (markdown: string) => ({ part: bridge.render(markdown)[0] });
const send = (place: Place, markdown: string) => bridge.send(at(place), content(markdown), attempt);
const stored = (messageId: string) => app.until(() => app.isAcknowledged(messageId));

function start(overrides: Partial<Host> = {}) {
  const controller = new AbortController();
  const host: Host = {
    receive: async (batch) => void events.push(...batch),
    press: async () => undefined,
    places: async () => [],
    report: (link) => links.push(link),
    backOffMs: () => 5,
    ...overrides,
  };
  const running = bridge.run(host, controller.signal);
  const stop = () => {
    controller.abort();
    return running;
  };
  stops.push(stop);
  return { running, stop };
}

async function failureOf(doing: Promise<unknown>) {
  const failure = await doing.catch((error) => error);
  expect(failure).toBeInstanceOf(BridgeFailure);
  expect(inspect(failure, { depth: 9, showHidden: true })).not.toContain("FakeTelegramSecret");
  return failure as BridgeFailure;
}

beforeEach(async () => {
  app = await startTelegram();
  bridge = await telegram.load(app.credentials());
  ana = app.user("Ana");
  dm = app.dm(ana);
  [events, links, stops] = [[], [], []];
});

afterEach(async () => {
  await Promise.all(stops.map((stop) => stop()));
  await app.stop();
  expect(app.violations).toEqual([]);
});

test("it takes over from a webhook, registers its commands and gives a deep link", async () => {
  app.world.hasWebhook = true;
  bridge = await telegram.load({ ...app.credentials(), apiUrl: `${app.credentials().apiUrl}/` });
  start();
  await app.until(() => app.isConnected() && callsOf("setMyCommands")[0]);
  expect(links).toEqual([{ state: "connecting" }, { state: "connected" }]);
  expect(callsOf("setMyCommands")[0].params.commands.map(({ command }) => command)).toEqual(Object.keys(commands));
  expect((await bridge.identify()).startUrl).toBe("https://t.me/cadre_test_bot?start={code}");
});

test("privacy mode is a caution, and optional methods may be missing", async () => {
  app.world.hasPrivacyMode = true;
  app.world.unknownMethods.add("setMyCommands").add("getChatMember");
  const group = app.channel("Team", ana);
  start({ places: async () => [{ address: at(group), isPrivate: false, since: 0 }] });
  await app.until(() => callsOf("getChatMember")[0]);
  app.say(group, ana, "unheard", { mention: true });
  await stored(app.say(dm, ana, "/start CODE_1"));
  expect(events).toMatchObject([{ type: "joined" }, { text: "/start CODE_1", sender: ana, isAddressed: true }]);
  expect(links.at(-1)).toEqual({ state: "connected", problem: expect.stringContaining("/setprivacy") });
});

test("in a group only mentions, replies and its own commands are addressed", async () => {
  const group = app.channel("Team", ana);
  await send(group, "Hello");
  const [replyTo] = app.shown(group);
  app.say(group, ana, "lunch?", { everyone: true });
  app.say(group, ana, "plan it", { mention: true });
  app.say(group, ana, "😀 ask @Cadre_Test_Bot now");
  app.say(group, ana, "@cadre_test_bot2 hi");
  app.say(group, ana, "thanks", { replyTo });
  app.command(group, ana, "status");
  app.say(group, ana, "/tasks");
  app.say(group, ana, "/roll");
  app.say(group, ana, "/status@OtherBot", { replyTo });
  start();
  await stored(app.say(group, ana, "beep", { mention: true, fromBot: true }));
  expect(messages().map(({ text, isAddressed }) => [text, isAddressed])).toEqual([
    ["@everyone lunch?", false],
    ["plan it", true],
    ["😀 ask now", true],
    ["@cadre_test_bot2 hi", false],
    ["thanks", true],
    ["/status", true],
    ["/tasks", true],
    ["/roll", false],
    ["/status@OtherBot", false],
  ]);
  expect(messages()[4].replyToId).toBe(replyTo.id);
  expect(messages()[4].address).toEqual({ chatId: group.id });
});

test("a topic is a conversation, its root is no reply, and a lost one gets nothing elsewhere (B08)", async () => {
  const group = app.channel("Team", ana);
  const topic = app.within(group, "Launch", { id: String(bot.id), name: "Cadre" });
  const aside = app.within(dm, "Travel", ana);
  app.say(topic, ana, "chatter");
  app.stopDraft(aside);
  start();
  await stored(app.say(aside, ana, "book it"));
  expect(messages()).toMatchObject([
    { address: at(topic), topicTitle: "Launch", isAddressed: false, replyToId: undefined },
    { address: at(aside), text: "/stop", sender: ana, isAddressed: true },
    { address: at(aside), topicTitle: "Travel", chat: { isPrivate: true } },
  ]);

  await bridge.typing(at(topic));
  app.block(topic);
  expect(await failureOf(send(topic, "Lost"))).toMatchObject({ kind: "final" });
  app.block(topic, false);
  await send(topic, "Found");
  expect([app.typings(topic), app.typings(group)]).toEqual([1, 0]);
  expect([app.shown(topic), app.shown(group)]).toMatchObject([[{ text: "Found" }], []]);
});

test("anonymous admins, stickers, hidden links, edits and malformed updates each have an outcome", async () => {
  const group = app.channel("Team", ana);
  app.sayRaw(group, ana, {
    text: "who am I",
    sender_chat: { id: Number(group.id), type: "supergroup", title: "Team" },
  });
  app.say(dm, ana, "", { sticker: true });
  app.sayRaw(dm, ana, { text: "broken", chat: null });
  const entities = [{ type: "text_link", offset: 4, length: 4, url: "https://example.org/" }];
  const id = app.sayRaw(dm, ana, { text: "see this", entities });
  app.editMessage(dm, id, "see that");
  app.deleteMessage(dm, id);
  app.removeBot(group, ana);
  start();
  await stored(id);
  expect(messages()[0].sender).toEqual({ name: "Team" });
  expect(events).toMatchObject([
    { type: "joined", chatId: group.id, chat: { title: "Team", isPrivate: false }, by: ana },
    { text: "who am I" },
    { unsupported: "a sticker" },
    { text: "see this (https://example.org/)" },
    { type: "edit", messageId: id, text: "see that" },
    { type: "left", chatId: group.id },
  ]);
});

test("nothing is confirmed before it is stored, and an abort does not wait for the store", async () => {
  const id = app.say(dm, ana, "keep me");
  const receive = vi.fn<Host["receive"]>().mockRejectedValueOnce(new Error("disk full"));
  receive.mockReturnValue(new Promise(() => {}));
  const { stop } = start({ receive });
  await vi.waitFor(() => expect(receive).toHaveBeenCalledTimes(2), 10_000);
  await stop();
  expect(app.isAcknowledged(id)).toBe(false);
  start();
  await stored(id);
  expect(messages()).toMatchObject([{ text: "keep me" }]);
});

test("a message that comes again has the same id (B05)", async () => {
  app.losesAcknowledgements = true;
  const id = app.say(dm, ana, "once");
  const { stop } = start();
  await app.until(() => app.isConnected());
  await stop();
  await app.until(() => !app.isConnected());
  expect(app.isAcknowledged(id)).toBe(false);
  app.losesAcknowledgements = false;
  start();
  await stored(id);
  app.redeliver(id);
  await stored(id);
  expect(events.map((event) => event.id)).toEqual(Array(3).fill(`${bot.id}:message:${dm.id}:${id}`));
});

test("polling backs off from a rival, survives a cut, and ends with a revoked token (B22)", async () => {
  app.world.refusals.push({ method: "getUpdates", refusal: conflict() }, { method: "getUpdates", refusal: conflict() });
  const backOffMs = vi.fn((_failures: number) => 5);
  const { running } = start({ backOffMs });
  await app.until(() => app.isConnected());
  expect(backOffMs.mock.calls).toEqual([[1], [2]]);
  expect(links[1]).toEqual({ state: "reconnecting", problem: expect.stringContaining("Another program") });
  await stored(app.say(dm, ana, "one"));
  expect(links.at(-1)).toEqual({ state: "connected" });
  app.dropConnection();
  await stored(app.say(dm, ana, "two"));
  app.revokeToken();
  await running;
  expect(messages().map(({ text }) => text)).toEqual(["one", "two"]);
  expect(links.at(-1)).toEqual({ state: "failed", problem: expect.stringContaining("token is wrong") });
});

test("a real second poller is named", async () => {
  start({ backOffMs: () => 60_000 });
  await app.until(() => app.isConnected());
  start({ report() {} });
  await vi.waitFor(() => expect(links.at(-1)?.problem).toContain("Another program is polling"), 10_000);
});

test("1,000 waiting messages in 50 chats arrive in order, and can all be answered", async () => {
  app.limitsRate = false;
  const people = Array.from({ length: 50 }, (_, index) => app.user(`Person ${index}`));
  const ids = Array.from({ length: 1000 }, (_, n) => app.say(app.dm(people[n % 50]), people[n % 50], `${n}`));
  start();
  await stored(ids[999]);
  expect(messages().map(({ messageId }) => messageId)).toEqual(ids);
  await Promise.all(
    people.map(async (person) => {
      for (let n = 0; n < 20; n++) await send(app.dm(person), `Reply ${n}`);
    }),
  );
  expect(people.map((person) => app.shown(app.dm(person)).length)).toEqual(Array(50).fill(20));
});

test("a removal and an upgrade that Telegram has forgotten are still found", async () => {
  const groups = ["Kept", "Lost", "Grown"].map((title) => app.channel(title, ana));
  app.removeBot(groups[1], ana);
  const grown = app.upgrade(groups[2], ana);
  app.world.updates.expire();
  start({ places: async () => groups.map((group) => ({ address: at(group), isPrivate: false, since: 0 })) });
  await vi.waitFor(() => expect(events).toHaveLength(2), 10_000);
  expect(events).toMatchObject([
    { type: "left", chatId: groups[1].id },
    { type: "moved", chatId: groups[2].id, toChatId: grown.id },
  ]);
});

test("an upgrade is one move however it is learnt, and a send to the old id may be tried again", async () => {
  const group = app.channel("Team", ana);
  const grown = app.upgrade(group, ana);
  start();
  await app.until(() => app.isConnected());
  expect(await failureOf(send(group, "Hello"))).toMatchObject({ kind: "passing", wasRefused: true });
  const move = { id: events[1].id, type: "moved", chatId: group.id, toChatId: grown.id };
  expect(events.slice(1)).toEqual([move, move, move]);
});

test("a press names who pressed, also on a button that is gone, and a failed one says so", async () => {
  const press = vi.fn<Host["press"]>().mockResolvedValueOnce(undefined).mockResolvedValueOnce("x".repeat(300));
  press.mockRejectedValue(new Error("disk full"));
  start({ press });
  const buttons = [
    { key: "yes", label: "Approve" },
    { key: "no", label: "😀".repeat(99) },
  ];
  const id = await bridge.send(at(dm), { ...content("Deploy?"), buttons }, attempt);
  const [card] = app.shown(dm);
  expect(card.buttons).toEqual(["Approve", `${"😀".repeat(63)}…`]);
  expect(await app.press(card, ana, "Approve")).toBeUndefined();
  expect(press).toHaveBeenCalledWith({ chatId: dm.id, sender: ana, key: "yes" });

  await bridge.edit(at(dm), id, content("Approved"));
  await bridge.edit(at(dm), id, content("Approved"));
  expect(app.shown(dm)).toMatchObject([{ text: "Approved", buttons: [] }]);
  expect(await app.press(card, ana, "Approve")).toHaveLength(200);
  expect(await app.press(card, ana, "Approve")).toContain("Press it again");
  expect(await failureOf(bridge.edit(at(dm), "1", content("Gone")))).toMatchObject({ kind: "missing" });
});

test("a name is bold and the rest literal, and refused markup can go as plain text (B19)", async () => {
  const reply = content("**Ana** <ana@example.org> & x<3");
  await bridge.send(at(dm), reply, attempt);
  app.troubles.push("markup-refused");
  expect(await failureOf(bridge.send(at(dm), reply, attempt))).toMatchObject({ kind: "format" });
  await bridge.send(at(dm), { ...reply, isPlain: true }, attempt);
  const text = "Ana <ana@example.org> & x<3";
  expect(app.shown(dm)).toMatchObject([
    { text, bold: ["Ana"] },
    { text, bold: [] },
  ]);
});

test("a long code block is split into code blocks with nothing lost (B20)", async () => {
  const code = Array.from({ length: 500 }, (_, n) => (n === 250 ? "```word" : `if (a < ${n} && b) 😀`)).join("\n");
  for (const part of bridge.render(`\`\`\`\`ts\n${code}\n\`\`\`\``)) await bridge.send(at(dm), { part }, attempt);
  const shown = app.shown(dm);
  expect(shown).toHaveLength(3);
  expect(shown.map((message) => message.code)).toEqual(shown.map(({ text }) => [text]));
  expect(shown.map(({ text }) => text).join("\n")).toBe(code);
});

test.each([
  "# Hi @ana_b, **@bob_c `x`** and ~~_/new_~~",
  "**@**ana_b, @a**na_b**, &#64;ana_b and `x`@ana_b",
  "[@ana_b](https://example.org/?a=1&b=2) [Ana](tg://user?id=1) [`@ana_b`](mailto:a@example.org)",
  '<a href="tg://user?id=1">Ana</a> <tg-button type="callback_data">Go</tg-button> \ud83d',
  "> > @ana_b\n>\n> ```\n> @ana_b\n> ```",
  "@ana_b ".repeat(150),
])("model text pings nobody, formatted or plain: %#", async (markdown) => {
  for (const part of bridge.render(markdown))
    for (const isPlain of [false, true]) await bridge.send(at(dm), { part, isPlain }, attempt);
  expect(app.shown(dm).length).toBeGreaterThan(1);
  expect(app.violations).toEqual([]);
});

test("each style has its tag, and other text has none", () => {
  expect(content("# Plan\n\nplain *i* ~~s~~ **`c`**\n\n> said\n\n- one\n- two").part.formatted).toBe(
    "<b>Plan</b>\n\nplain <i>i</i> <s>s</s> <code>c</code>\n\n<blockquote>said</blockquote>\n\n• one\n• two",
  );
});

test("links, mail, names and paths read as they were written", async () => {
  await send(dm, "[Docs](https://example.org/?a=1&b=2), [write](mailto:a@example.org), @ana_b, /new, /usr/bin, a/b");
  expect(app.shown(dm)[0]).toMatchObject({
    text: "Docs, write (a@example.org), @ana_b, /new, /usr/bin, a/b",
    links: ["https://example.org/?a=1&b=2"],
    code: ["@ana_b", "/new"],
  });
});

test("the fake objects to pings, previews and bad markup", async () => {
  const { apiUrl, botToken } = app.credentials();
  for (const text of ["<b>@</b>ana_b", "https://example.org", "<b>open", "<h1>x</h1>", "x".repeat(app.limit + 1)]) {
    const body = JSON.stringify({ chat_id: dm.id, text, parse_mode: "HTML" });
    await (await fetch(`${apiUrl}/bot${botToken}/sendMessage`, { method: "POST", body })).text();
  }
  expect(app.violations.splice(0)).toHaveLength(5);
});

test("drafts are for private chats, and are given up where the API has none", async () => {
  const { part } = content("So **far**");
  expect(await bridge.draft?.(at(dm), "reply", part)).toBe(true);
  expect(await bridge.draft?.(at(app.channel("Team", ana)), "reply", part)).toBe(false);
  expect([app.showings(dm), app.shown(dm)]).toMatchObject([[{ text: "So far" }], []]);
  app.world.unknownMethods.add("sendMessageDraft");
  for (const key of ["second", "third"]) expect(await bridge.draft?.(at(dm), key, part)).toBe(false);
  expect(callsOf("sendMessageDraft")).toHaveLength(2);
});

test("a failed send is not repeated, and says whether it may have arrived", async () => {
  app.troubles = ["server-error", "unanswered", { waitSeconds: 7 }];
  expect(await failureOf(send(dm, "one"))).toMatchObject({ kind: "passing", wasRefused: false });
  expect(await failureOf(send(dm, "two"))).toMatchObject({ kind: "passing", wasRefused: false });
  expect(await failureOf(send(dm, "three"))).toMatchObject({ kind: "passing", wasRefused: true, waitMs: 7000 });
  await failureOf(send(dm, "too soon"));
  expect(app.violations.splice(0)).toHaveLength(1);
  app.block(dm);
  expect(await failureOf(send(dm, "four"))).toMatchObject({
    kind: "final",
    message: expect.stringContaining("blocked"),
  });
  expect(app.shown(dm)).toMatchObject([{ text: "two" }]);
});

test("a hanging send ends with its connection", async () => {
  app.troubles = ["hangs-before", "hangs-after"];
  const before = failureOf(send(dm, "before"));
  await app.until(() => app.troubles.length === 1);
  const after = failureOf(send(dm, "after"));
  expect(await app.until(() => app.shown(dm)[0])).toMatchObject({ text: "after" });
  await app.stop();
  expect(await Promise.all([before, after])).toMatchObject([{ wasRefused: false }, { wasRefused: false }]);
});

test("a group's budget runs out, and previews leave room in it", async () => {
  const group = app.channel("Team", ana);
  const results = await Promise.allSettled(Array.from({ length: 26 }, () => send(group, "Hello")));
  expect(results.find(({ status }) => status === "rejected")).toMatchObject({
    reason: { kind: "passing", wasRefused: true },
  });
  expect(bridge.previewMs(at(dm), 1)).toBe(1000);
  expect(bridge.previewMs(at(group), 1)).toBe(4000);
  expect(bridge.previewMs({ chatId: group.id, topicId: "5" }, 3)).toBe(12_000);
});

test("albums and voice notes download, and a large file names the 20 MB limit (B32)", async () => {
  const data = Buffer.from([0, 255, 13, 10]);
  const files = [
    { name: "video.mp4", data, fails: true },
    { name: "plan.pdf", data },
  ];
  app.say(dm, ana, "summarise this", { files });
  start();
  await stored(app.say(dm, ana, "", { voice: { data, seconds: 3 } }));
  const [first, second] = messages();
  expect(first).toMatchObject({ text: "summarise this", albumId: expect.any(String) });
  expect(second.albumId).toBe(first.albumId);
  const [video, plan, voice] = messages().flatMap((message) => message.files ?? []);
  expect(voice.voiceSeconds).toBe(3);
  for (const size of [video.size, undefined])
    expect((await failureOf(bridge.download({ ...video, size }))).message).toContain("20 MB");
  expect(await buffer(await bridge.download(plan))).toEqual(data);
  app.world.breaksDownloads = true;
  expect(await failureOf(bridge.download(plan).then(buffer))).toMatchObject({ kind: "passing" });
  expect(JSON.stringify(events)).not.toContain("FakeTelegramSecret");
});

test("a picture goes as a photo if Telegram takes it, and all else as a document", async () => {
  const [png, data] = [Buffer.from("89504e470d0a", "hex"), Buffer.from("words\r\n")];
  await bridge.sendFile(at(dm), { name: "chart.png", mediaType: "image/png", data: png }, attempt);
  await bridge.sendFile(at(dm), { name: "odd.png", mediaType: "image/png", data }, attempt);
  await bridge.sendFile(at(dm), { name: "é; b\n.txt", mediaType: "text/plain", data }, attempt);
  expect(app.shown(dm).flatMap(({ files }) => files)).toEqual([
    { name: "chart.png", data: png },
    { name: "odd.png", data },
    { name: "é_ b_.txt", data },
  ]);
  expect(callsOf("sendDocument")).toHaveLength(2);
  const huge = { name: "huge", mediaType: "text/plain", data: new Uint8Array(bridge.maxFileBytes + 1) };
  expect((await failureOf(bridge.sendFile(at(dm), huge, attempt))).message).toContain("50 MB");
});

test("no failure holds the token", async () => {
  const { botToken, apiUrl } = app.credentials();
  for (const wrong of [`${botToken}x`, "nonsense"])
    expect(await failureOf((await telegram.load({ botToken: wrong, apiUrl })).identify())).toMatchObject({
      kind: "account",
    });
  app.world.refusals.push({ method: "sendMessage", refusal: new Refusal(400, `No route for /bot${botToken}/`) });
  expect(await failureOf(send(dm, "Hello"))).toMatchObject({ kind: "final" });
  await app.stop();
  expect(await failureOf(bridge.identify())).toMatchObject({ kind: "passing" });
});
