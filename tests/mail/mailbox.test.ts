import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { sendQueuedEmails } from "../../src/chat/email-sending.ts";
import { saveMailbox } from "../../src/connections/mail/mailboxes.ts";
import { shipped } from "../../src/paths.ts";
import { mailPresets } from "../../src/protocol/mail-presets.ts";
import { openStore } from "../../src/store/store.ts";
import { Vault } from "../../src/store/vault.ts";
import { Chat } from "../support/chat.ts";
import { test as base, silentLog } from "../support/fixtures.ts";
import { password } from "../support/mail-servers.ts";
import { callsTool } from "../support/model/replies.ts";
import { agentDoes, draftIn, emailWhen, hasDovecot, send, withMail } from "./fixtures.ts";

const test = withMail(base);

const problemWith = async (api, account) => {
  const { status, body } = await api.call("PUT", "/api/mailbox", account);
  expect(status).toBe(400);
  return body.error.message;
};

describe.skipIf(!hasDovecot)("a mailbox", () => {
  test("is checked on both sides, keeps its password in the vault, and is its person's alone", async ({
    hub,
    mail,
    dataDir,
  }) => {
    const { api, store } = hub;
    const { password: _, ...account } = mail.account();
    expect(await api.get("/api/mailbox")).toEqual({ account, review: true });
    await store.emptyLog();
    expect(readFileSync(join(dataDir, "cadre.db")).includes(password)).toBe(false);
    expect(await (await hub.addPerson("admin")).get("/api/mailbox")).toEqual({ review: true });

    const wrong = await problemWith(api, { ...account, password: "wrong" });
    expect(wrong).toMatch(/^Incoming mail \(IMAP\): .* did not accept the username and password/);
    expect(wrong).toMatch(/\nOutgoing mail \(SMTP\): .* did not accept .*Bad credentials/);
    expect(await problemWith(api, { ...account, address: "owner" })).toContain("not an e-mail address");
    expect(await problemWith(api, { ...account, name: "A\r\nBcc: spy@example.net" })).toContain("one line");
    expect(await problemWith(api, { ...account, smtp: mail.account("tls").smtp })).toContain(
      "Enter the password again",
    );
    expect((await api.put("/api/mailbox", { ...account, name: "Renamed" })).account.name).toBe("Renamed");

    await api.delete("/api/mailbox");
    expect(await store.read.secret.count({ where: { name: { startsWith: "mailbox:" } } })).toBe(0);
    const [result] = await agentDoes(hub.model, await hub.openChat(), [callsTool("search_email")]);
    expect(result).toContain("Connect one in Settings → Mail");
  });

  test("is refused on a private host, in plain text, behind an unknown certificate or without STARTTLS", async ({
    launch,
    mail,
  }) => {
    const closed = await launch();
    expect((await problemWith(closed.api, mail.account("tls"))).match(/is not on the public internet/g)).toHaveLength(
      2,
    );
    expect((await problemWith(closed.api, mail.account())).match(/unencrypted.*CADRE_ALLOW_PRIVATE/g)).toHaveLength(2);

    const { api } = await launch({ env: mail.env });
    for (const security of ["tls", "starttls"])
      expect((await problemWith(api, mail.account(security))).match(/certificate .* not trusted/g)).toHaveLength(2);
    const plain = mail.account();
    for (const security of ["tls", "starttls"])
      expect(await problemWith(api, { ...plain, smtp: { ...plain.smtp, security } })).toMatch(
        /^Outgoing mail \(SMTP\): .* did not agree on encryption/,
      );
    expect(await api.get("/api/mailbox")).toEqual({ review: true });
  });

  test("works over TLS and STARTTLS from the built hub, where kill -9 leaves a send in doubt and never repeats it", async ({
    hubProcess,
    mail,
    model,
  }) => {
    const hub = await (await hubProcess("builtin", { ...mail.env, NODE_EXTRA_CA_CERTS: mail.certificate })).start();
    const api = await hub.ownerApi();
    await api.post("/api/providers", model.provider());
    const chat = await Chat.open(api);
    await api.put("/api/mailbox", mail.account("starttls"));
    expect((await send(api, await draftIn(model, chat))).status).toBe("sent");
    await api.put("/api/mailbox", mail.account("tls"));
    const [cutOff, behind] = [
      await draftIn(model, chat, { subject: "Cut off" }),
      await draftIn(model, chat, { subject: "Behind" }),
    ];

    mail.troubles.push("hangs");
    for (const path of [cutOff, behind]) await api.post(`${path}/send`, { version: 1 });
    await expect.poll(() => mail.received.length, { timeout: 20_000 }).toBe(2);
    await hub.kill("SIGKILL");
    await hub.start();

    expect(await emailWhen(api, cutOff)).toMatchObject({
      status: "unconfirmed",
      problem: expect.stringMatching(/may or may not have gone.*Sent folder/),
    });
    expect((await emailWhen(api, behind)).status).toBe("sent");
    expect(mail.received.map(({ subject, secure }) => [subject, secure])).toEqual([
      ["Lunch", true],
      ["Cut off", true],
      ["Behind", true],
    ]);
    await expect.poll(() => mail.list(), { timeout: 20_000 }).toHaveLength(2);
    expect(hub.output).not.toContain(password);
  });

  test("at Gmail gets a link, and no second copy in Sent", async ({ hub, mail, dataDir }) => {
    const { api } = hub;
    await draftIn(hub.model, await hub.openChat());
    // Gmail's names are never looked up: this dialler leads every one to the servers on loopback.
    const plain = mail.account();
    const [imap, smtp] = ["imap", "smtp"].map((side) => ({ ...plain[side], host: mailPresets.gmail[side].host }));
    const dialler = {
      allowPrivate: [imap, smtp].map(({ host, port }) => `${host}:${port}`),
      dial: async (_, { port }) => connect(port, "127.0.0.1"),
    };
    const owner = await api.get("/api/me");
    await hub.stop();

    const own = openStore({ dataDir, migrationsDir: shipped.migrations, log: silentLog, exclusive: true });
    const parts = { store: own, vault: await Vault.open(dataDir, own.read), walls: { dialler }, log: silentLog };
    await saveMailbox(parts, owner, { ...plain, imap, smtp, password: password.replace("-", "- ") });
    await own.write(({ db }) => db.email.updateMany({ data: { status: "queued" } }));
    const stop = sendQueuedEmails(parts);
    await expect.poll(() => own.read.email.findFirst(), { timeout: 20_000 }).toMatchObject({ status: "sent" });
    const { url } = await own.read.email.findFirst();
    await stop();
    await own.close();

    expect(decodeURIComponent(url)).toBe(
      `https://mail.google.com/mail/?authuser=${plain.username}#search/rfc822msgid:${mail.received[0].messageId.slice(1, -1)}`,
    );
    expect(await mail.list()).toEqual([]);
  });
});
