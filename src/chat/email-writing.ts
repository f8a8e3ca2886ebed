import { personAudience } from "../access/rights.ts";
import { recipientsOf, spellAddresses } from "../connections/mail/addresses.ts";
import { requireMailbox } from "../connections/mail/mailboxes.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { hiddenKey } from "../protocol/keys.ts";
import { type EmailContent, emailFields, mailLimits } from "../protocol/mail.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { changeEmail, editsOf, requireEmail, waitingFor } from "./email-rows.ts";
import { requireDraft } from "./emails.ts";
import { announceConversation, appendEntries } from "./entries.ts";
import type { Origin } from "./messages.ts";

// What an agent does: it writes e-mails, and revises those that still wait.

/** With `mustWait` it gets a card even while review is off. */
type Written = EmailContent & { references?: string | null; mustWait: boolean };

/** Takes out what would be sent and could not be seen. The marks that join letters and emoji stay, but not in runs. */
const visible = (text: string): string =>
  storable(text)
    .replace(/\r\n?/g, "\n")
    .replace(/(?![\n\t\u200c-\u200f])[\p{Cc}\p{Cf}]/gu, "")
    .replace(/\p{Default_Ignorable_Code_Point}{3,}/gu, "");

/** A subagent's e-mail shows in the thread that sent it, where the person is. */
async function whereShown(
  db: Db,
  { conversationId, address }: Pick<Origin, "conversationId" | "address">,
): Promise<Conversation & { address?: string }> {
  const sent = await db.delegate.findUnique({ where: { conversationId, outcome: null } });
  if (sent) return whereShown(db, { conversationId: sent.threadId, address: sent.address ?? undefined });
  return { ...(await db.conversation.findUniqueOrThrow({ where: { id: conversationId } })), address };
}

/** Ids sort by time, so those above the turn's are its own. */
const hasWrittenMany = async (db: Db, { conversationId, turnId }: Origin): Promise<boolean> =>
  (await db.email.count({ where: { conversationId, id: { gt: turnId } } })) >= mailLimits.unreviewedInTurn;

async function addEmail(tx: Tx, actor: Actor, origin: Origin, written: Written): Promise<string> {
  const { db } = tx;
  const conversation = await whereShown(db, origin);
  const { id: conversationId, audience, address } = conversation;
  if (audience !== personAudience(actor.id))
    throw new CadreError("forbidden", "E-mail is only for a person's own private conversations.");
  const { account, review } = await requireMailbox(db, actor);
  const { to, cc, bcc } = recipientsOf(written);
  const content = {
    to: visible(spellAddresses(to)),
    cc: visible(spellAddresses(cc)),
    bcc: visible(spellAddresses(bcc)),
    subject: visible(written.subject).trim(),
    body: visible(written.body).trim(),
  };
  const turnId = conversationId === origin.conversationId ? origin.turnId : undefined;
  const lacksKey = (content.subject + content.body).includes(hiddenKey);
  const isHeld = !review && (written.mustWait || !turnId || lacksKey || (await hasWrittenMany(db, origin)));
  const status = review || isHeld ? "draft" : "queued";
  if (status === "draft" && (await db.email.count({ where: waitingFor(actor.id) })) >= mailLimits.waiting)
    throw new CadreError(
      "limit_reached",
      `${mailLimits.waiting} e-mails are waiting, which is the limit. The person must send or discard some first.`,
    );

  const id = newId();
  const card = {
    type: "card" as const,
    author: origin.author,
    text: `E-mail: ${content.subject || "(no subject)"}`,
    emailId: id,
    address,
  };
  const seq = await appendEntries(tx, conversationId, [card], turnId);
  const from = spellAddresses([account]);
  const { references } = written;
  await db.email.createMany({
    data: { id, conversationId, seq, personId: actor.id, status, from, references, isHeld, ...content },
  });
  tx.emit({ type: "changed", resource: "email", id, audience });
  announceConversation(tx, conversation);
  return id;
}

/** Returns its id. */
export const writeEmail = (store: Store, actor: Actor, origin: Origin, written: Written): Promise<string> =>
  store.write((tx) => addEmail(tx, actor, origin, written), { once: origin.callId });

/** `unseen` is what the person has typed that the change would have overwritten. Then nothing was changed. */
type Revised = { id: string } | { unseen: string };

/**
 * A revision is a new card, so that none changes under a pointer that is about to press Send.
 * Without `changes` the draft is only withdrawn.
 */
export function reviseEmail(
  store: Store,
  actor: Actor,
  origin: Origin,
  id: string,
  changes?: Partial<EmailContent>,
): Promise<Revised> {
  async function revise(tx: Tx): Promise<Revised> {
    const row = await requireEmail(tx.db, actor, id);
    if (row.conversationId !== (await whereShown(tx.db, origin)).id)
      throw new CadreError("not_found", "That e-mail belongs to another conversation. Write a new one.");
    const edited = requireDraft(row).edited.split(" ");
    if (emailFields.some((field) => changes?.[field] !== undefined && edited.includes(field))) {
      await changeEmail(tx, row, { edited: "" });
      return { unseen: editsOf(row) };
    }
    await changeEmail(tx, row, { status: changes ? "replaced" : "discarded", problem: null });
    if (!changes) return { id };
    const revisedId = await addEmail(tx, actor, origin, { ...row, ...changes, mustWait: true });
    await tx.db.email.updateMany({ where: { id: revisedId }, data: { edited: row.edited } });
    return { id: revisedId };
  }
  return store.write(revise, { once: origin.callId });
}
