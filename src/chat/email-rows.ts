import { parseAddresses } from "../connections/mail/addresses.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { type Email, emailFields } from "../protocol/mail.ts";
import type { Prisma } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { announceConversation, appendEntries, cadre, live } from "./entries.ts";

const withPlace = {
  entry: {
    select: {
      abandonedBy: true,
      conversation: {
        select: { id: true, kind: true, audience: true, projectId: true, isHidden: true, automationId: true },
      },
    },
  },
} satisfies Prisma.EmailInclude;

export type EmailRow = Prisma.EmailGetPayload<{ include: typeof withPlace }>;

/** A filter for the drafts that wait for a person. */
export const waitingFor = (personId: string, conversation?: Prisma.ConversationWhereInput): Prisma.EmailWhereInput => ({
  status: "draft",
  personId,
  entry: { ...live, conversation: { isHidden: false, ...conversation } },
});

export const findEmail = (db: Db, id: string): Promise<EmailRow | null> =>
  db.email.findUnique({ where: { id }, include: withPlace });

/** An e-mail is its person's alone, and out of reach while its project is in the Trash. */
export async function requireEmail(db: Db, { id: personId }: { id: string }, id: string): Promise<EmailRow> {
  const row = await findEmail(db, id);
  if (row?.personId === personId) {
    const { projectId, isHidden } = row.entry.conversation;
    if (!isHidden && (await db.project.count({ where: { id: projectId, trashedAt: null } }))) return row;
  }
  throw new CadreError("not_found", "There is no such e-mail.");
}

function statusOf({ status, entry }: EmailRow): Email["status"] {
  if (status === "draft" && entry.abandonedBy) return "set_aside";
  return status === "queued" ? "sending" : status === "filing" ? "sent" : status;
}

export function toEmail(row: EmailRow): Email {
  const { id, conversationId, version, from, to, cc, bcc, subject, body, isHeld } = row;
  return {
    ...{ id, conversationId, version, from, to, cc, bcc, subject, body, isHeld },
    status: statusOf(row),
    isReply: row.references !== null,
    problem: row.problem ?? undefined,
    url: row.url ?? undefined,
    sentAt: row.sentAt?.toISOString(),
  };
}

/** Every change of an e-mail goes through here, so that each surface that shows it follows. */
export async function changeEmail(tx: Tx, { id }: EmailRow, data: Prisma.EmailUpdateInput): Promise<EmailRow> {
  const row = await tx.db.email.update({ where: { id }, data, include: withPlace });
  const { conversation } = row.entry;
  tx.emit({ type: "changed", resource: "email", id, audience: conversation.audience });
  if (data.status) announceConversation(tx, conversation);
  return row;
}

/** The fields that the person has changed, as they now stand. */
export const editsOf = (row: EmailRow): string =>
  maskKeys(
    emailFields
      .filter((field) => row.edited.split(" ").includes(field))
      .map((field) => `${field}: ${JSON.stringify(row[field])}`)
      .join("\n"),
  );

/** Cadre's own voice must not carry a stranger's words, and a reply has its subject and its names from one. */
function nameOf({ id, references, subject }: EmailRow): string {
  return references === null ? `e-mail ${id} (${JSON.stringify(subject)})` : `reply ${id}`;
}

/** Tells the agent what became of an e-mail. It reads that with its next step, and no turn is begun for it. */
export async function tellAgent(tx: Tx, row: EmailRow): Promise<void> {
  const { id, conversationId, status, problem, edited } = row;
  const isDiscarded = status === "discarded";
  const lists = isDiscarded ? [] : [row.to, row.cc, row.bcc];
  const to = lists.flatMap((list) => parseAddresses(list, "To").map(({ address }) => address)).join(", ");
  const isInDoubt = status === "unconfirmed";
  const text = isDiscarded
    ? `The person discarded the ${nameOf(row)}. It was not sent.`
    : [
        isInDoubt
          ? `The ${nameOf(row)} to ${to} may or may not have gone. Do not write it again unless the person asks.`
          : `The ${nameOf(row)} was sent to ${to}.${problem ? " The server refused some of them, whom its card names." : ""}`,
        ...(edited ? ["The person had changed it:", editsOf(row)] : []),
      ].join("\n");
  const lasting = isDiscarded ? undefined : `${isInDoubt ? "May have sent" : "Sent"} an e-mail to ${to}`;
  const notice = { level: "info" as const, code: "email", isNews: isInDoubt || undefined };
  await appendEntries(tx, conversationId, [
    { type: "notice", author: cadre, text: maskKeys(text), notice, emailId: id, lasting },
  ]);
}
