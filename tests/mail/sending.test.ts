import { describe, expect } from "vitest";
import { test as base } from "../support/fixtures.ts";
import { me } from "../support/mail-servers.ts";
import { callsTool, callsTools, says } from "../support/model/replies.ts";
import { openBrowser, pushService, turnOn } from "../support/push-service.ts";
import { sampleKey } from "../support/rooms.ts";
import { logOf, openThread } from "../support/threads.ts";
import { createProject } from "../support/work.ts";
import {
  agentDoes,
  allFiled,
  cardsIn,
  draftIn,
  emailWhen,
  hasDovecot,
  lunch,
  send,
  withMail,
  writesEmail,
} from "./fixtures.ts";

const test = withMail(base).extend({ pushes: pushService, chat: async ({ hub }, use) => use(await hub.openChat()) });

const refusalOf = async (api, ...request) => {
  const { status, body } = await api.call(...request);
  return `${status} ${body.error?.message}`;
};

async function heardNext(model, chat) {
  await agentDoes(model, chat, []);
  return model.requests.at(-1).heard;
}

describe.skipIf(!hasDovecot)("an e-mail's card", () => {
  test("waits even in Auto, goes once as it was edited, and the agent hears what was sent and discarded", async ({
    hub,
    mail,
    model,
    chat,
  }) => {
    const { api } = hub;
    const needs = async () => [
      (await api.get("/api/conversations/ceo")).needsYou,
      (await api.get("/api/dashboard")).needs.total,
    ];
    model.script("ceo", [
      callsTool("load_tools", { group: "mail" }),
      callsTools(
        ["write_email", { ...lunch, cc: "Chef <chef@example.org>" }],
        ["write_email", { ...lunch, subject: "Tea" }],
      ),
      says("Two are ready."),
    ]);
    expect(await chat.ask("Invite them", { approvals: "auto" })).toBe("done");
    const [first, second] = cardsIn(chat).map((id) => `/api/emails/${id}`);
    expect(await needs()).toEqual([true, 2]);
    expect(await refusalOf(await hub.addPerson("admin"), "POST", `${first}/send`, { version: 1 })).toMatch(/^404/);

    const body = "Grüße!\n.\nOne o'clock instead.";
    await api.patch(first, { bcc: "quiet@example.net", body });
    expect(await refusalOf(api, "POST", `${first}/send`, { version: 1 })).toMatch(/^409 .*changed since you saw it/);
    expect(mail.received).toEqual([]);
    await Promise.all([1, 2, 3].map(() => api.post(`${first}/send`, { version: 2 })));
    await api.post(`${second}/discard`);
    await allFiled(hub);
    expect((await api.post(`${first}/send`, { version: 2 })).status).toBe("sent");
    expect(await refusalOf(api, "PATCH", first, { body: "Too late" })).toBe("409 That e-mail has been sent.");
    expect(await refusalOf(api, "POST", `${second}/send`, { version: 1 })).toBe("409 That e-mail was discarded.");

    expect(mail.received).toMatchObject([
      {
        from: { name: "The Owner", address: me },
        cc: [{ name: "Chef", address: "chef@example.org" }],
        recipients: ["guest@example.org", "chef@example.org", "quiet@example.net"],
        raw: expect.not.stringContaining("quiet@"),
      },
    ]);
    expect(mail.received[0].text.trim()).toBe(body);
    expect(await mail.list()).toEqual([{ raw: expect.stringContaining("Bcc: quiet@example.net"), isSeen: true }]);
    expect(await needs()).toEqual([false, 0]);
    expect(model.requests).toHaveLength(3);
    const heard = await heardNext(model, chat);
    expect(heard).toMatch(/"Lunch"\) was sent to guest@example.org, chef@example.org, quiet@example.net/);
    expect(heard).toContain(`body: ${JSON.stringify(body)}`);
    expect(heard).toMatch(/discarded the e-mail .*"Tea"/);
  });

  test("a line break in a header or a bad address is refused, whoever wrote it", async ({ hub, mail, model, chat }) => {
    const { api } = hub;
    const planted = "x@example.org\r\nBcc: spy@example.net";
    const many = Array.from({ length: 101 }, (_, index) => `n${index}@example.org`).join(", ");
    const bad = [
      ...["to", "cc", "bcc", "subject"].map((field) => [{ [field]: planted }, "no line break"]),
      ...[
        "guest",
        "a@example.org b@example.org",
        "a@example.org <b@example.org>",
        "a@b@example.org",
        "a@localhost",
      ].map((to) => [{ to }, "is not an e-mail address"]),
      [{ to: " " }, "Say whom it is for"],
      [{ to: many }, "at most 100 addresses"],
    ];
    const results = await agentDoes(model, chat, [
      callsTools(...bad.map(([fields]) => ["write_email", { ...lunch, ...fields }])),
    ]);
    expect(cardsIn(chat)).toEqual([]);
    const path = await draftIn(model, chat, {
      to: "guest@exämple.org",
      body: "Hid\u{e0041}d\u202ee\ufe01\ufe02\ufe03n",
    });
    expect(await api.get(path)).toMatchObject({ to: "guest@xn--exmple-cua.org", body: "Hidden" });
    for (const [index, [fields, words]] of bad.entries()) {
      expect(results[index]).toContain(words);
      expect(await refusalOf(api, "POST", `${path}/send`, { ...lunch, cc: "", bcc: "", ...fields })).toContain(words);
    }
    expect(await refusalOf(api, "PATCH", path, { subject: planted })).toContain("no line break");
    expect(await api.get(path)).toMatchObject({ status: "draft", version: 1 });
    expect(mail.received).toEqual([]);
  });

  test("a refusal leaves it editable with the reason, and those who were refused are named", async ({
    hub,
    mail,
    model,
    chat,
  }) => {
    const { api } = hub;
    const path = await draftIn(model, chat, { to: "unknown@example.org" });
    const refused = (words) => ({ status: "draft", problem: expect.stringMatching(words) });
    expect(await send(api, path)).toMatchObject(refused(/^It was not sent.*unknown@example.org \(550 No such user\)/));
    await api.patch(path, { to: "hangs-up@example.org" });
    expect(await send(api, path)).toMatchObject(refused(/^It was not sent.*connection .* was lost/));
    await api.patch(path, { to: "guest@example.org, unknown@example.org" });
    mail.troubles.push("refuses");
    expect(await send(api, path)).toMatchObject(refused(/554 That looks like spam/));
    await api.put("/api/mailbox", { ...mail.account(), address: "other@example.com" });
    expect(await send(api, path)).toMatchObject({ ...refused(/Check From/), from: "The Owner <other@example.com>" });

    // This server files what it sends by itself.
    mail.troubles.push((raw) => mail.add([raw], "Sent Items"));
    expect(await send(api, path)).toMatchObject({
      status: "sent",
      problem: "It did not go to unknown@example.org (550 No such user).",
    });
    await allFiled(hub);
    expect(await mail.list()).toHaveLength(1);
  });

  test("one that has gone and cannot be filed is still sent, and says what is missing", async ({
    launch,
    mail,
    model,
    chat,
  }) => {
    const path = await draftIn(model, chat);
    const smtpOnly = await launch({ env: { CADRE_ALLOW_PRIVATE: `127.0.0.1:${mail.account().smtp.port}` } });
    await send(smtpOnly.api, path);
    expect(await emailWhen(smtpOnly.api, path, ({ problem }) => problem)).toMatchObject({
      status: "sent",
      problem: expect.stringMatching(/^No copy could be put in your Sent folder. Incoming mail/),
    });
    expect(mail.received).toHaveLength(1);
  });

  test("a send that is not confirmed says so, and only its person can try again", async ({
    hub,
    launch,
    mail,
    model,
    chat,
  }) => {
    const path = await draftIn(model, chat);
    mail.troubles.push("hangs-up");
    await hub.api.post(`/api/conversations/${chat.id}/read`);
    expect(await send(hub.api, path)).toMatchObject({
      status: "unconfirmed",
      problem: expect.stringMatching(/may or may not have gone.*Sent folder/),
    });
    expect((await hub.api.get(`/api/conversations/${chat.id}`)).unread).toBe(1);
    expect(await heardNext(model, chat)).toContain("may or may not have gone");

    const { api } = await launch({ env: mail.env });
    expect(await refusalOf(api, "POST", `${path}/send`, { version: 1 })).toMatch(/^409 .*may have been sent/);
    await api.post(`${path}/reopen`);
    expect(mail.received).toHaveLength(1);
    expect((await send(api, path)).status).toBe("sent");
    expect(mail.received.map(({ messageId }) => messageId)).toEqual(Array(2).fill(mail.received[0].messageId));
  });

  test("a revision is a new card, and overwrites no edit that the agent has not seen", async ({ hub, model, chat }) => {
    const { api } = hub;
    const path = await draftIn(model, chat);
    await api.patch(path, { body: `My own words ${sampleKey}`, cc: "chef@example.org" });
    const revise = async (input) =>
      (await agentDoes(model, chat, [callsTool("revise_email", { draft: cardsIn(chat).at(-1), ...input })]))[0];

    expect(await revise({ body: "Shorter" })).toContain('body: "My own words [hidden key]"');
    await revise({ body: "My words" });
    const revised = `/api/emails/${cardsIn(chat)[1]}`;
    expect((await api.get(path)).status).toBe("replaced");
    expect(await api.get(revised)).toMatchObject({ status: "draft", body: "My words", cc: "chef@example.org" });
    await revise({ discard: true });
    expect((await api.get(revised)).status).toBe("discarded");
  });

  test("a fork's copy is the same e-mail, a restore sets it aside, and deleting the thread deletes it", async ({
    hub,
    mail,
    model,
  }) => {
    const { api, store } = hub;
    const thread = await openThread(api, {});
    const at = `/api/conversations/${thread.id}`;
    const [path, unsent] = [await draftIn(model, thread), await draftIn(model, thread, { subject: "Tea" })];
    const fork = await api.post(`${at}/fork`, { entryId: (await logOf(api, thread.id)).at(-1).id });
    expect(fork.needsYou).toBe(false);
    expect(await store.read.email.count()).toBe(2);

    await api.post(`${at}/restore`, { entryId: null });
    expect((await api.get(at)).needsYou).toBe(false);
    expect((await api.get("/api/dashboard")).needs.total).toBe(0);
    expect(await refusalOf(api, "POST", `${path}/send`, { version: 1 })).toMatch(/^409 .*set aside by a restore/);
    await api.post(`${at}/undo-restore`, {});
    expect((await send(api, path)).status).toBe("sent");
    const { setAside } = await api.post(`${at}/restore`, { entryId: null });
    expect(setAside.lasting).toEqual(["Sent an e-mail to guest@example.org"]);

    await api.delete(at);
    expect(await refusalOf(api, "GET", unsent)).toMatch(/^404/);
    await expect.poll(() => store.read.email.count(), { timeout: 20_000 }).toBe(0);
    expect(mail.received).toHaveLength(1);
  });

  test("with review off it goes at once, up to ten in a turn", async ({ hub, mail, model, chat }) => {
    await hub.api.patch("/api/mailbox", { review: false });
    const results = await agentDoes(model, chat, [
      callsTool("load_tools", { group: "mail" }),
      callsTools(...Array(11).fill(["write_email", lunch])),
    ]);
    expect(results.map((text) => text.slice(0, 8))).toEqual([...Array(10).fill("Sent, as"), "Not sent"]);
    const [refused] = await agentDoes(model, chat, [writesEmail({ to: "unknown@example.org" })]);
    expect(refused).toMatch(/It was not sent.*No such user/);
    expect((await emailWhen(hub.api, `/api/emails/${cardsIn(chat).at(-1)}`)).status).toBe("draft");
    expect(mail.received).toHaveLength(10);
  });

  test("with review off, a plain request goes in a new thread, and after a model's own slips", async ({
    hub,
    mail,
    model,
  }) => {
    await hub.api.patch("/api/mailbox", { review: false });
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    model.script("captain", [
      callsTool("send_email", lunch),
      callsTool("load_tools", { group: "mail" }),
      writesEmail({ to: "guest" }),
      writesEmail(),
      says("Told them."),
    ]);
    await thread.ask("E-mail guest@example.org that I am late");
    expect(mail.received).toMatchObject([{ recipients: ["guest@example.org"] }]);
  });

  test("is pushed to its person's browser when it waits, and not when it has gone", async ({
    launch,
    mail,
    model,
    pushes,
  }) => {
    const hub = await launch({ env: { CADRE_ALLOW_PRIVATE: `${mail.env.CADRE_ALLOW_PRIVATE},${pushes.host}` } });
    await hub.api.put("/api/mailbox", mail.account());
    const device = await turnOn(await openBrowser(hub), pushes);
    const chat = await hub.openChat();
    for (const review of [false, true]) {
      await hub.api.patch("/api/mailbox", { review });
      await draftIn(model, chat, { subject: review ? "Waits" : "Goes" });
    }
    expect(await pushes.received(device)).toEqual([
      { title: "CEO needs you", body: "E-mail: Waits", address: `/?chat=${chat.id}` },
    ]);
  });

  test("Stop during a send does not pass it off as not done", async ({ hub, mail, model, chat }) => {
    await hub.api.patch("/api/mailbox", { review: false });
    mail.troubles.push(() => chat.stop().then(() => chat.waitFor("on its way")));
    model.script("ceo", [writesEmail()]);
    expect(await chat.ask("Invite them")).toBe("interrupted");
    await chat.waitFor("was sent to guest@example.org");
    expect(mail.received).toHaveLength(1);
  });
});
