import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { spellAddresses } from "../connections/mail/addresses.ts";
import { loginOf, type MailContext } from "../connections/mail/mailboxes.ts";
import type { Handover, Outgoing } from "../connections/mail/smtp.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Email, MailAccount } from "../protocol/mail.ts";
import { presetOf } from "../protocol/mail-presets.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Store, Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { changeEmail, type EmailRow, findEmail, tellAgent, toEmail } from "./email-rows.ts";

// An e-mail is marked `sending` just before the server gets its first byte. So after a crash one that is still `queued`
// has surely not gone and is sent, and one that is `sending` is in doubt and is left to its person.

type Context = MailContext & { log: Logger; signal: AbortSignal };

/** How long a send gets to finish when the hub stops, since its outcome would be unknown. */
const graceMs = 3000;

const inDoubt =
  "This e-mail may or may not have gone, and Cadre will not try again by itself. Look in your Sent folder. Not every server puts a copy there, so if it is missing, ask a recipient before you send it again.";

function toOutgoing(row: EmailRow, date: Date): Outgoing {
  const domain = row.from.slice(row.from.lastIndexOf("@") + 1).replace(">", "");
  const references = row.references ? row.references.split(" ") : [];
  return { ...row, date, references, messageId: `<${row.id}.${row.version}@${domain}>` };
}

function gmailUrl(account: MailAccount, messageId: string): string | null {
  if (presetOf(account) !== "gmail") return null;
  const search = encodeURIComponent(`rfc822msgid:${messageId.slice(1, -1)}`);
  return `https://mail.google.com/mail/?authuser=${encodeURIComponent(account.username)}#search/${search}`;
}

function inWords({ log }: Context, error: unknown): string {
  if (error instanceof CadreError) return error.message;
  log.error({ err: error }, "could not send an e-mail");
  return "Something went wrong inside Cadre. The hub's log has the cause.";
}

async function settle(tx: Tx, id: string, { outcome, problem }: Handover): Promise<void> {
  const row = await findEmail(tx.db, id);
  if (!row) return;
  if (outcome === "refused") {
    await changeEmail(tx, row, { status: "draft", problem: `It was not sent. ${problem}`, sentAt: null, url: null });
  } else if (outcome === "unconfirmed") {
    await tellAgent(tx, await changeEmail(tx, row, { status: "unconfirmed", problem: `${inDoubt}\n${problem}` }));
  } else {
    // Only Gmail has a link, and it files what it sends.
    await tellAgent(tx, await changeEmail(tx, row, { status: row.url ? "sent" : "filing", problem }));
  }
}

async function handOver(ctx: Context, row: EmailRow): Promise<Handover> {
  const { store } = ctx;
  const login = await loginOf(ctx, { id: row.personId }, ctx.signal);
  const from = spellAddresses([login]);
  if (from !== row.from) {
    await store.write((tx) => changeEmail(tx, row, { from, version: row.version + 1 }));
    return { outcome: "refused", problem: "Your mailbox has changed since it was written. Check From, then send it." };
  }
  const email = toOutgoing(row, new Date());
  const { sendBySmtp } = await import("../connections/mail/smtp.ts");
  return sendBySmtp(login, email, () =>
    store.write(async (tx) => {
      const current = await findEmail(tx.db, row.id);
      if (current?.status !== "queued" || current.entry.conversation.isHidden)
        throw new CadreError("conflict", "Its conversation was deleted.");
      await changeEmail(tx, row, { status: "sending", sentAt: email.date, url: gmailUrl(login, email.messageId) });
    }),
  );
}

async function send(ctx: Context, row: EmailRow): Promise<void> {
  const handover = await handOver(ctx, row).catch(
    (error): Handover => ({ outcome: "refused", problem: inWords(ctx, error) }),
  );
  // What the hub's stop cut short is settled by the next start, as after a crash.
  if (!ctx.signal.aborted || handover.outcome === "sent") await ctx.store.write((tx) => settle(tx, row.id, handover));
}

async function file(ctx: Context, row: EmailRow): Promise<void> {
  let { problem } = row;
  try {
    const { compose } = await import("../connections/mail/smtp.ts");
    const { fileInSent } = await import("../connections/mail/imap.ts");
    const email = toOutgoing(row, row.sentAt ?? new Date());
    const login = await loginOf(ctx, { id: row.personId }, ctx.signal);
    await fileInSent(login, email.messageId, await compose(email, { isOwnCopy: true }));
  } catch (error) {
    if (ctx.signal.aborted) return;
    problem = `${problem ?? ""} No copy could be put in your Sent folder. ${inWords(ctx, error)}`.trim();
  }
  await ctx.store.write(async (tx) => {
    if (await findEmail(tx.db, row.id)) await changeEmail(tx, row, { status: "sent", problem });
  });
}

/** Sends what is queued and files what has gone, one of each at a time for a person. Returns the way to stop. */
export function sendQueuedEmails(parts: MailContext & { log: Logger }): () => Promise<void> {
  const { store, log } = parts;
  const stopping = new AbortController();
  const ctx = { ...parts, signal: stopping.signal };
  const lanes = new Map<string, Promise<void>>();
  let hasRecovered = false;

  async function work(id: string, status: EmailRow["status"]): Promise<void> {
    const row = await findEmail(store.read, id);
    if (row?.status === status) await (status === "queued" ? send : file)(ctx, row);
  }

  async function look(): Promise<void> {
    const due = await store.read.email.findMany({
      where: { status: { in: hasRecovered ? ["queued", "filing"] : ["queued", "filing", "sending"] } },
      select: { id: true, status: true, personId: true },
      orderBy: { updatedAt: "asc" },
    });
    for (const { id } of due.filter(({ status }) => status === "sending"))
      await store.write((tx) => settle(tx, id, { outcome: "unconfirmed", problem: "Cadre stopped while sending it." }));
    hasRecovered = true;
    for (const { id, status, personId } of due) {
      const lane = `${personId} ${status}`;
      if (status === "sending" || lanes.has(lane)) continue;
      const done = work(id, status).finally(() => lanes.delete(lane));
      lanes.set(
        lane,
        done.then(watch.wake, (err) => log.error({ err }, "could not record what became of an e-mail")),
      );
    }
  }

  const watch = watchRows(parts, (event) => event.type === "changed" && event.resource === "email", look);
  return async () => {
    await watch.stop();
    const finished = Promise.all(lanes.values());
    await Promise.race([finished, sleep(graceMs, undefined, { ref: false })]);
    stopping.abort();
    await finished;
  };
}

/** The e-mail once it is no longer on its way, or as it stands when the signal is aborted. */
export async function onceSettled(store: Store, id: string, signal: AbortSignal): Promise<Email> {
  let wake = (): void => {};
  const unsubscribe = store.subscribe((event) => event.type === "changed" && event.id === id && wake());
  try {
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const row = await findEmail(store.read, id);
      if (!row) throw new CadreError("not_found", "That e-mail has been deleted.");
      if (toEmail(row).status !== "sending" || signal.aborted) return toEmail(row);
      await unlessAborted(changed, signal).catch(() => {});
    }
  } finally {
    unsubscribe();
  }
}
