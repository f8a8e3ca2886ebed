import { randomUUID } from "node:crypto";
import MailComposer from "nodemailer/lib/mail-composer";
import { inject } from "vitest";
import { me, startMailServers } from "../support/mail-servers.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { eventually } from "../support/threads.ts";

export const hasDovecot = inject("dovecot");

/** `mail` is the servers and a mailbox of the test's own. In `hub` it is the owner's, connected. */
export const withMail = (base) =>
  base.extend({
    servers: [
      // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
      async ({}, use) => {
        const servers = await startMailServers();
        await use(servers);
        await servers.stop();
      },
      { scope: "file" },
    ],
    mail: async ({ servers }, use) => {
      servers.received.length = 0;
      servers.troubles.length = 0;
      await use({ ...servers, ...servers.mailbox(randomUUID()) });
    },
    hub: async ({ launch, mail }, use) => {
      const hub = await launch({ env: mail.env });
      await hub.api.put("/api/mailbox", mail.account());
      await use(hub);
    },
  });

export const lunch = { to: "guest@example.org", subject: "Lunch", body: "Noon on Friday?" };
export const writesEmail = (fields = {}) => callsTool("write_email", { ...lunch, ...fields });

export const message = (fields = {}) =>
  new MailComposer({ from: "Supplier <supplier@example.org>", to: me, subject: "Hello", ...fields }).compile().build();

/** The ids of the e-mails that have a card there, oldest first. */
export const cardsIn = (chat) => chat.entries.flatMap(({ type, emailId }) => (type === "card" && emailId) || []);

/** Has the agent give these replies in one turn, and returns the results that it was last given. */
export async function agentDoes(model, chat, replies, agent = "ceo") {
  model.script(agent, [...replies, says("Done.")]);
  await chat.ask("Go on");
  return model.requestsOf(agent).at(-1).results;
}

/** The path of a draft that the agent has just written. */
export async function draftIn(model, chat, fields = {}, agent = "ceo") {
  await agentDoes(model, chat, [writesEmail(fields)], agent);
  return `/api/emails/${cardsIn(chat).at(-1)}`;
}

export const emailWhen = (api, path: string, holds = ({ status }) => status !== "sending") =>
  eventually(api, async () => {
    const email = await api.get(path);
    return holds(email) && email;
  });

/** Sends it as it stands, and returns what became of it. */
export async function send(api, path: string) {
  await api.post(`${path}/send`, { version: (await api.get(path)).version });
  return emailWhen(api, path);
}

/** Resolves once no e-mail is on its way or being filed. */
export const allFiled = ({ api, store }) =>
  eventually(
    api,
    async () => !(await store.read.email.count({ where: { status: { in: ["queued", "sending", "filing"] } } })),
  );

export const idsIn = (found: string) => found.match(/^.+?\/\d+\/\d+(?= \|)/gm) ?? [];
