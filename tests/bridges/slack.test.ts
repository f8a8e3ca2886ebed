import { buffer } from "node:stream/consumers";
import { inspect } from "node:util";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { slack } from "../../bridges/slack/app.ts";
import type { Bridge, Host, Inbound, InboundMessage, Link, Press } from "../../src/protocol/bridge.ts";
import type { Place, User } from "../support/apps/fake-app.ts";
import { type FakeSlack, startSlack } from "../support/apps/slack.ts";

let app: FakeSlack;
let bridge: Bridge;
let ana: User;
let dm: Place;
let stored: Map<string, Inbound>;
let links: Link[];
let stops: (() => Promise<void>)[];
let keys = 0;

beforeEach(async () => {
  app = await startSlack();
  ana = app.user("Ana");
  dm = app.dm(ana);
  [stored, links, stops] = [new Map(), [], []];
  bridge = await slack.load(app.credentials());
});

afterEach(async () => {
  await Promise.all(stops.map((stop) => stop()));
  await app.stop();
  expect(app.violations).toEqual([]);
});

async function store(events: Inbound[]): Promise<void> {
  for (const event of events) if (!stored.has(event.id)) stored.set(event.id, event);
  app.workspace.changed();
}

/** Runs a new bridge, as after a restart, until it is connected or has failed. */
async function start(host: Partial<Host> = {}, credentials = app.credentials()): Promise<() => Promise<void>> {
  bridge = await slack.load(credentials);
  const [abort, from] = [new AbortController(), links.length];
  const report = (link: Link): void => {
    links.push(link);
    app.workspace.changed();
  };
  const running = bridge.run(
    { receive: store, press: async () => undefined, places: async () => [], backOffMs: () => 5, report, ...host },
    abort.signal,
  );
  const stop = (): Promise<void> => {
    abort.abort();
    return running;
  };
  stops.push(stop);
  await app.until(() => links.slice(from).some(({ state }) => state === "connected" || state === "failed"));
  return async () => {
    await stop();
    await app.until(() => !app.isConnected());
  };
}

const messages = (): InboundMessage[] => [...stored.values()].filter((event) => event.type === "message");
const texts = (): string[] => messages().map(({ text }) => text);
const heard = (id: string): Promise<InboundMessage> => app.until(() => messages().find((one) => one.messageId === id));
const addressOf = ({ id, threadId }: Place) => ({ chatId: id, threadId });
const part = (markdown: string) => bridge.render(markdown)[0];
const attempt = () => ({ key: `key-${++keys}`, mayHaveBeenSent: false });
const send = (place: Place, markdown: string, how = attempt()) =>
  bridge.send(addressOf(place), { part: part(markdown) }, how);

test("a DM is flat unless it is written in a thread, and a name is asked for once", async () => {
  await start({}, { ...app.credentials(), apiUrl: `${app.credentials().apiUrl}/` });
  const first = app.say(dm, ana, `a < b & c, <@${app.user("Bo").id}>`);
  const second = await heard(app.say({ ...dm, threadId: first }, ana, "more"));
  expect(await heard(first)).toMatchObject({
    text: "a < b & c, @Bo",
    address: { chatId: dm.id, threadId: undefined },
    chat: { title: "Ana", isPrivate: true },
    sender: ana,
  });
  expect(second.address.threadId).toBe(first);
  expect(app.workspace.calls).toEqual(["auth.test", "apps.connections.open", "users.info", "users.info"]);
  expect(await bridge.identify()).toEqual({ name: "cadre" });
});

test.each(["message", "app_mention"] as const)("B07: a mention is one message when %s comes first", async (first) => {
  await start();
  app.firstOfMention = first;
  const channel = app.channel("web", ana);
  const id = app.say(channel, ana, "plan it", { mention: true });
  app.redeliver(id);
  app.say(channel, ana, "talk");
  app.say(channel, ana, "lunch", { everyone: true });
  app.say(channel, app.user("Robot"), "beep", { mention: true, fromBot: true });
  await app.until(() => app.workspace.sockets.pending.size === 0);
  expect([...stored.values()]).toMatchObject([
    { type: "joined", chat: { title: "web" }, by: ana },
    { text: "plan it", address: { chatId: channel.id, threadId: id } },
  ]);
});

test("nothing is acknowledged or overtaken until it is stored", async () => {
  let [refusals, isFull] = [0, true];
  await start({
    async receive(events) {
      if (!isFull) return store(events);
      refusals++;
      throw new Error("disk full");
    },
  });
  const [one, two] = [app.say(dm, ana, "one"), app.say(dm, ana, "two")];
  await vi.waitUntil(() => refusals > 2, 10_000);
  expect(app.isAcknowledged(one)).toBe(false);
  isFull = false;
  await app.until(() => app.isAcknowledged(two));
  expect(texts()).toEqual(["one", "two"]);
});

test("B23: it outlives a dropped socket, a dropped reconnect, odd frames and a lost acknowledgement", async () => {
  await start();
  for (const socket of app.workspace.sockets.open) for (const frame of ["null", "{", "{}"]) socket.send(frame);
  app.losesAcknowledgements = true;
  const id = app.say(dm, ana, "once");
  await heard(id);
  expect(app.isAcknowledged(id)).toBe(false);
  app.workspace.sockets.dropsBeforeHello = 1;
  app.dropConnection();
  app.losesAcknowledgements = false;
  await app.until(() => app.isAcknowledged(id));
  expect(texts()).toEqual(["once"]);
  expect(links.map(({ state }) => state).join()).toBe("connecting,connected,reconnecting,reconnecting,connected");
});

test.each([false, true])("a reply to the bot is told from other talk in a thread (restart: %s)", async (restarts) => {
  const stop = await start();
  const channel = app.channel("web", ana);
  const thread = app.within(channel, "Launch", ana);
  const [answer, receipt] = [await send(thread, "Friday?"), await send(channel, "WEB-1 is blocked")];
  if (restarts) {
    await stop();
    await start();
    app.redeliver(thread.threadId as string);
  }
  app.say(thread, ana, "yes");
  app.say(thread, ana, "just us now");
  const replyTo = app.shown(channel)[1];
  app.say(channel, ana, `<@${app.user("Bo").id}> look`, { replyTo });
  await heard(app.say(channel, ana, "use blue", { replyTo }));
  expect(messages()).toMatchObject([
    { text: "yes", replyToId: answer },
    { text: "use blue", replyToId: receipt },
  ]);
});

test("after downtime it catches up in order, threads too, and learns that it was removed", async () => {
  const [channel, gone] = [app.channel("web", ana), app.channel("old", ana)];
  const thread = app.within(channel, "Launch", ana);
  await send(thread, "Friday?");
  app.say(dm, ana, "too old");
  app.workspace.channel(dm.id).messages[0].wire.ts = `${Math.floor(Date.now() / 1000) - 90_000}.000001`;
  app.say(thread, ana, "in a thread");
  for (let count = 0; count < 250; count++) app.say(channel, ana, "talk");
  app.say(channel, ana, "missed", { mention: true });
  app.say(dm, ana, "private");
  app.removeBot(gone, ana);
  app.forgetUndelivered();
  const live = app.say(channel, ana, "live", { mention: true });
  const places = [dm, gone, channel].map((place) => ({ address: addressOf(place), isPrivate: place === dm, since: 0 }));
  await start({ places: async () => places });
  await app.until(() => app.isAcknowledged(live) && stored.size === 5);
  expect(texts().filter((text) => text !== "private")).toEqual(["in a thread", "missed", "live"]);
  expect([...stored.values()].filter(({ type }) => type === "left")).toMatchObject([{ chatId: gone.id }]);
});

test("history is the thread or else the channel, with names and without bots", async () => {
  await start();
  const [channel, bo] = [app.channel("web", ana), app.user("Bo")];
  app.say(channel, bo, "oldest");
  const thread = app.within(channel, "Launch", ana);
  app.say(thread, bo, `ask <@${ana.id}>`);
  app.say(channel, bo, "beep", { fromBot: true });
  await send(thread, "Mine");
  app.say(channel, bo, "newest");
  const said = async (place: Place, limit: number) => {
    const message = await heard(app.say(place, ana, "sum up", { mention: true }));
    return (await bridge.history?.(message, limit))?.map(({ name, text }) => `${name}: ${text}`);
  };
  expect(await said(thread, 10)).toEqual(["Ana: Launch", "Bo: ask @Ana"]);
  expect(await said(channel, 2)).toEqual(["Ana: Launch", "Bo: newest"]);
});

test("commands, edits, deletions and removal are passed on, and the bot's own echoes are not", async () => {
  await start();
  await bridge.edit(addressOf(dm), await send(dm, "Hi"), { part: part("Hello") });
  app.command(dm, ana, "status");
  app.command(dm, ana, "nonsense");
  const id = app.say(dm, ana, "teh");
  app.editMessage(dm, id, "the");
  app.deleteMessage(dm, id);
  await app.until(() => stored.size === 5);
  const channel = app.channel("web", ana);
  await app.until(() => stored.size === 6);
  app.removeBot(channel, ana);
  app.command(channel, ana, "tasks");
  expect((await app.until(() => app.workspace.ephemerals[0])).text).toMatch(/^Invite/);
  expect([...stored.values()]).toMatchObject([
    { text: "/status", address: { chatId: dm.id } },
    { text: "/help" },
    { text: "teh" },
    { type: "edit", messageId: id, text: "the" },
    { type: "delete", messageId: id },
    { type: "joined" },
    { type: "left", chatId: channel.id },
  ]);
  expect(app.showings(dm).map(({ text }) => text)).toEqual(["Hi", "Hello"]);
});

test("a press, even a stale one, is answered to the presser alone", async () => {
  const press = vi.fn(async ({ key }: Press) => (key === "yes" ? undefined : "Too late <!here>"));
  await start({ press });
  const buttons = [
    { key: "yes", label: "Approve" },
    { key: "no", label: "😀".repeat(60) },
  ];
  const id = await bridge.send(addressOf(dm), { part: part("Deploy?"), buttons }, attempt());
  const [card] = app.shown(dm);
  expect(await app.press(card, ana, "Approve")).toBeUndefined();
  expect(press).toHaveBeenCalledWith({ chatId: dm.id, sender: ana, key: "yes" });
  await bridge.edit(addressOf(dm), id, { part: part("Approved") });
  expect(await app.press(card, ana, card.buttons[1])).toBe("Too late <!here>");
  expect(app.shown(dm)).toMatchObject([{ text: "Approved", buttons: [] }]);
});

test("typing is a reaction that the reply takes off, where it can", async () => {
  const id = app.say(dm, ana, "hi");
  const { reactions } = app.workspace.find(app.workspace.channel(dm.id), id);
  await Promise.all([id, id, undefined].map((messageId) => bridge.typing(addressOf(dm), messageId)));
  expect([app.typings(dm), reactions.size]).toEqual([1, 1]);
  await send(dm, "Hello");
  await app.until(() => reactions.size === 0);
  app.workspace.missingMethods.add("reactions.remove");
  await bridge.typing(addressOf(dm), id);
  await send(dm, "Again");
  await app.until(() => app.workspace.calls.at(-1) === "reactions.remove");
  expect(app.shown(dm)).toHaveLength(2);
});

test("previews leave room in the workspace's 50 edits a minute", () => {
  for (const growing of [1, 7, 50]) expect((growing * 60_000) / bridge.previewMs(addressOf(dm), growing)).toBe(30);
});

test("B19: the name is bold and the rest literal, also as plain text after a refusal", async () => {
  const markdown = "**Ana** <ana@example.org> & x<3";
  await send(dm, markdown);
  app.troubles.push("markup-refused");
  await expect(send(dm, markdown)).rejects.toMatchObject({ kind: "format" });
  await bridge.send(addressOf(dm), { part: part(markdown), isPlain: true }, attempt());
  const text = "Ana <ana@example.org> & x<3";
  expect(app.shown(dm)).toMatchObject([
    { text, bold: ["Ana"] },
    { text, bold: [] },
  ]);
});

test("B20: long code with a fence inside stays code, whole and in order", async () => {
  const code = Array.from({ length: 1500 }, (_, line) => (line === 700 ? "```js" : `if (a < ${line}) b();`)).join("\n");
  for (const part of bridge.render(`~~~\n${code}\n~~~`)) await bridge.send(addressOf(dm), { part }, attempt());
  expect(app.shown(dm)).toHaveLength(3);
  expect(
    app
      .shown(dm)
      .flatMap((shown) => shown.code)
      .join("\n"),
  ).toBe(code);
});

test.each([
  ["Hi <!channel> <@U1> `<!here>`", { text: "Hi <!channel> <@U1> <!here>", code: ["<!here>"] }],
  ["```\n<!everyone>\n```", { code: ["<!everyone>"] }],
  ["wow\\![a](https://x.test/a_(b)?c=1&d=2)", { text: "wow!a", links: ["https://x.test/a_%28b%29?c=1&d=2"] }],
  ["[a](javascript:b) \\*c\\* &amp;lt; snake_case", { text: "a *c* &lt; snake_case", links: [] }],
  ["# Plan *now*\n\n1. one\n   - `` a`b ``", { text: "Plan now\n\n1. one\n  • a`b", bold: ["Plan now"] }],
  ["<b>x</b> __(a)__ and a**b**c\n\n> \\# q", { text: "<b>x</b> (a) and abc\n\n# q", bold: ["(a)", "b"] }],
])("%j shows as written and pings nobody", async (markdown, shown) => {
  await send(dm, markdown);
  expect(app.shown(dm)).toMatchObject([shown]);
});

test("an unanswered send is found by its key, in a thread too", async () => {
  for (const place of [dm, app.within(app.channel("web", ana), "Launch", ana)]) {
    const first = attempt();
    app.troubles = ["server-error", "unanswered"];
    for (const mayHaveBeenSent of [false, true])
      await expect(send(place, "Once", { ...first, mayHaveBeenSent })).rejects.toMatchObject({
        kind: "passing",
        wasRefused: false,
      });
    const id = await send(place, "Once", { ...first, mayHaveBeenSent: true });
    expect(app.shown(place)).toMatchObject([{ id }]);
  }
});

test("a send that hangs fails when its connection closes", async () => {
  app.troubles.push("hangs-before", "hangs-after");
  const sends = Promise.allSettled([send(dm, "Hi"), send(dm, "Hi")]);
  await app.until(() => app.troubles.length === 0);
  await app.stop();
  expect(await sends).toMatchObject([{ reason: { kind: "passing" } }, { reason: { kind: "passing" } }]);
  expect(app.shown(dm)).toHaveLength(1);
});

test("each refusal has its kind", async () => {
  app.block(dm);
  await expect(send(dm, "Hi")).rejects.toMatchObject({ kind: "final" });
  app.block(dm, false);
  await expect(bridge.edit(addressOf(dm), "1.000001", { part: part("Hi") })).rejects.toMatchObject({ kind: "missing" });
  const burst = await Promise.allSettled(Array.from({ length: 40 }, () => send(dm, "Hi")));
  expect(burst).toContainEqual({ status: "rejected", reason: expect.objectContaining({ waitMs: 1000 }) });
  app.troubles.push({ waitSeconds: 7 });
  await expect(send(app.channel("web", ana), "Hi")).rejects.toMatchObject({ waitMs: 7000, wasRefused: true });
});

test("B33: files travel both ways, and a sign-in page is not one", async () => {
  await start();
  const data = Buffer.from("<html>mine</html>");
  const how = {
    files: [
      { name: "a.html", data },
      { name: "plan.pdf", data, fails: true },
    ],
    voice: { data, seconds: 4 },
  };
  const { files: [page, plan, voice] = [] } = await heard(app.say(dm, ana, "", how));
  expect(await buffer(await bridge.download(page))).toEqual(data);
  await expect(bridge.download(plan)).rejects.toThrow(/lacks file access.*files:read/);
  expect(voice.voiceSeconds).toBe(4);
  expect((await heard(app.say(dm, ana, "", { sticker: true }))).unsupported).toMatch(/^a file/);

  const elsewhere = await startSlack();
  stops.push(elsewhere.stop);
  await expect(bridge.download({ name: "x", ref: `${elsewhere.workspace.url}/x` })).rejects.toThrow(
    /not kept by Slack/,
  );

  const thread = app.within(app.channel("web", ana), "Launch", ana);
  await bridge.sendFile(addressOf(thread), { name: "b.html", mediaType: "text/html", data }, attempt());
  expect(app.shown(thread)).toMatchObject([{ files: [{ name: "b.html", data }] }]);
});

test.each([
  [{ botToken: "xoxb-secret-wrong" }, /bot token is wrong/],
  [{ appToken: "xapp-secret-wrong" }, /app-level token is wrong/],
  [{ botToken: "xapp-secret-swapped" }, /starts with xoxb-/],
])("%j fails for good and says why", async (wrong, problem) => {
  await start({}, { ...app.credentials(), ...wrong });
  expect(links.at(-1)).toEqual({ state: "failed", problem: expect.stringMatching(problem) });
  expect(inspect(links)).not.toContain("secret");
});

test("a token revoked while connected is noticed, and is in no error", async () => {
  await start();
  app.revokeToken();
  expect((await app.until(() => links.find(({ state }) => state === "failed"))).problem).toMatch(/revoked/);
  const failure = await send(dm, "Hi").catch((error) => error);
  expect(failure.kind).toBe("account");
  expect(inspect([failure, links], { depth: 9, showHidden: true })).not.toContain("secret");
});

test("a missing scope and a second connection are cautions", async () => {
  app.workspace.missingScopes.add("users:read");
  await start();
  expect(links.at(-1)).toEqual({ state: "connected", problem: expect.stringContaining("users:read") });
  expect((await heard(app.say(dm, ana, "hi"))).sender.name).toBe(ana.id);
  app.workspace.missingScopes.clear();
  await start();
  expect(links.at(-1)).toEqual({ state: "connected", problem: expect.stringContaining("Another program") });
});

test("1,000 messages in 50 chats keep their order", async () => {
  app.limitsRate = false;
  await start();
  const people = Array.from({ length: 50 }, (_, index) => app.user(`Person ${index}`));
  const turns = Array.from({ length: 20 }, (_, turn) => String(turn));
  for (const turn of turns) for (const person of people) app.say(app.dm(person), person, turn);
  await app.until(() => stored.size === 1000);
  for (const { id } of people)
    expect(messages().flatMap(({ sender, text }) => (sender.id === id ? [text] : []))).toEqual(turns);
});
