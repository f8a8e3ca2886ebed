import { recipientsOf } from "../connections/mail/addresses.ts";
import { requireMailbox } from "../connections/mail/mailboxes.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { type Email, type EmailContent, emailFields, type SeenEmail } from "../protocol/mail.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { changeEmail, type EmailRow, requireEmail, tellAgent, toEmail } from "./email-rows.ts";

// What a person does with an e-mail's card, on the web or in a chat app.

const noLongerDraft: Record<Exclude<Email["status"], "draft">, string> = {
  sending: "That e-mail is being sent.",
  sent: "That e-mail has been sent.",
  unconfirmed: "That e-mail may have been sent already.",
  discarded: "That e-mail was discarded.",
  replaced: "That e-mail was replaced by a newer draft.",
  set_aside: "That e-mail was set aside by a restore. Undo the restore to get it back.",
};

export function requireDraft(row: EmailRow): EmailRow {
  const { status } = toEmail(row);
  if (status !== "draft") throw new CadreError("conflict", noLongerDraft[status]);
  return row;
}

async function applyEdits(tx: Tx, row: EmailRow, edits: Partial<EmailContent>): Promise<EmailRow> {
  const changed = emailFields.filter((field) => (edits[field] ?? row[field]) !== row[field]);
  if (changed.length === 0) return row;
  return changeEmail(tx, row, {
    ...Object.fromEntries(changed.map((field) => [field, storable(edits[field] ?? "")])),
    edited: [...new Set([...row.edited.split(" "), ...changed])].join(" ").trim(),
    version: row.version + 1,
  });
}

export async function editEmail(tx: Tx, actor: Actor, id: string, edits: Partial<EmailContent>): Promise<Email> {
  return toEmail(await applyEdits(tx, requireDraft(await requireEmail(tx.db, actor, id)), edits));
}

/** Stores the wish to send exactly what was seen. The same wish again changes nothing. */
export async function sendEmail(tx: Tx, actor: Actor, id: string, seen: SeenEmail): Promise<Email> {
  const row = await requireEmail(tx.db, actor, id);
  const email = toEmail(row);
  const isAsStored =
    "version" in seen ? seen.version === row.version : emailFields.every((field) => seen[field] === row[field]);
  if (isAsStored && (email.status === "sending" || email.status === "sent")) return email;
  requireDraft(row);
  if ("version" in seen && !isAsStored)
    throw new CadreError("conflict", "That e-mail has been changed since you saw it. Read it again, then send it.");

  await requireMailbox(tx.db, actor);
  const final = "version" in seen ? row : await applyEdits(tx, row, seen);
  recipientsOf(final);
  return toEmail(await changeEmail(tx, final, { status: "queued", problem: null }));
}

export async function discardEmail(tx: Tx, actor: Actor, id: string): Promise<Email> {
  const row = await requireEmail(tx.db, actor, id);
  if (row.status === "discarded") return toEmail(row);
  const discarded = await changeEmail(tx, requireDraft(row), { status: "discarded", problem: null });
  await tellAgent(tx, discarded);
  return toEmail(discarded);
}

/** Makes a draft again of one that was discarded, or that the person has found did not go. */
export async function reopenEmail(tx: Tx, actor: Actor, id: string): Promise<Email> {
  const row = await requireEmail(tx.db, actor, id);
  if (row.status !== "unconfirmed" && row.status !== "discarded") return toEmail(requireDraft(row));
  return toEmail(await changeEmail(tx, row, { status: "draft", problem: null, sentAt: null, url: null }));
}
