import { type EmailRow, findEmail, toEmail } from "../chat/email-rows.ts";
import { discardEmail, reopenEmail, sendEmail } from "../chat/emails.ts";
import type { Actor } from "../protocol/access.ts";
import type { Email } from "../protocol/mail.ts";
import type { Db, Tx } from "../store/store.ts";
import type { Line } from "./line.ts";
import { type Action, buttonsOf, type Letter, type Offer, revise } from "./outbox.ts";
import { fenced, linkTo, literal, paragraphs } from "./wording.ts";

type EmailAction = Extract<Action, { type: "email" }>;

/** In a code block an app makes no link, mention or emoji of it, so it reads as it will arrive. */
function inFull({ from, to, cc, bcc, subject, body }: Email): string {
  const headers = Object.entries({ From: from, To: to, Cc: cc, Bcc: bcc, Subject: subject });
  const lines = headers.flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return fenced(`${lines.join("\n")}\n\n${body}`);
}

function toLetter(row: EmailRow, publicUrl: string | undefined): Letter {
  const email = toEmail(row);
  const { status, version, conversationId, url } = email;
  const offer = (label: string, verb: EmailAction["verb"]): Offer => ({
    label,
    action: { type: "email", verb, version },
  });
  const problem = email.problem && literal(email.problem);
  const name = `${literal(email.subject || "(no subject)")}, to ${literal(email.to || email.cc || email.bcc)}`;
  switch (status) {
    case "draft": {
      const editor = linkTo(publicUrl, `/?chat=${conversationId}`, "edit it in Cadre") ?? "edit it in Cadre's web app";
      // An automation's draft is shown in a chat whose agent cannot revise it.
      const ways = row.entry.conversation.automationId ? editor : `tell me how, or ${editor}`;
      return {
        text: paragraphs("**E-mail to review**", inFull(email), problem, `To change it, ${ways}.`),
        offers: [offer("Send", "send"), offer("Discard", "discard")],
      };
    }
    case "unconfirmed":
      return {
        text: paragraphs(`**Not confirmed:** ${name}`, problem),
        offers: [offer("It did not go: reopen", "reopen")],
      };
    case "sent":
      return { text: paragraphs(`**Sent:** ${name}${url ? ` · [Open in Gmail](${url})` : ""}`, problem) };
    default: {
      const words = { sending: "Sending", discarded: "Discarded", replaced: "Replaced", set_aside: "Set aside" };
      return { text: `**${words[status]}:** ${name}` };
    }
  }
}

/** An e-mail's card as it should stand in an app now. */
export async function emailLetter(db: Db, id: string, publicUrl: string | undefined): Promise<Letter | undefined> {
  const row = await findEmail(db, id);
  return row ? { ...toLetter(row, publicUrl), cardId: id } : undefined;
}

/** Brings an app's copies of these e-mails into line with what has become of them on any surface. */
export async function syncEmails(tx: Tx, { app, publicUrl }: Line, ids: string[]): Promise<void> {
  const actionsOf = (offers: Offer[] = []): string => JSON.stringify(offers.map(({ action }) => action));
  for (const id of ids) {
    for (const row of await tx.db.outbox.findMany({ where: { cardId: id } })) {
      const letter = row.app === app.name && (await emailLetter(tx.db, id, publicUrl));
      if (letter && (letter.text !== row.text || actionsOf(letter.offers) !== actionsOf(buttonsOf(row))))
        await revise(tx, row, letter);
    }
  }
}

/** Those that changed while the app was not running. */
export async function staleEmails(db: Db, app: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT m."id" FROM "Outbox" o JOIN "Email" m ON m."id" = o."cardId"
    WHERE o."cardId" > '' AND +o."app" = ${app} AND m."updatedAt" >= o."dueAt"`;
  return rows.map(({ id }) => id);
}

/** A restore sets drafts aside, and undoing it brings them back. */
export async function syncDraftsIn(tx: Tx, line: Line, conversationId: string): Promise<void> {
  const drafts = await tx.db.email.findMany({ where: { conversationId, status: "draft" }, select: { id: true } });
  await syncEmails(
    tx,
    line,
    drafts.map(({ id }) => id),
  );
}

export async function pressEmail(tx: Tx, line: Line, actor: Actor, id: string, action: EmailAction): Promise<void> {
  if (action.verb === "send") await sendEmail(tx, actor, id, { version: action.version });
  else await (action.verb === "discard" ? discardEmail : reopenEmail)(tx, actor, id);
  await syncEmails(tx, line, [id]);
}
