import { hash } from "node:crypto";
import { z } from "zod";
import { defineTool, type Tool, type ToolContext } from "../agent/tool.ts";
import { spellAddresses } from "../connections/mail/addresses.ts";
import type { Login } from "../connections/mail/connection.ts";
import { loginOf, type MailContext } from "../connections/mail/mailboxes.ts";
import type { Heading } from "../connections/mail/reading.ts";
import { limits } from "../protocol/limits.ts";
import { headerLine, mailLimits } from "../protocol/mail.ts";
import { attachmentsPath } from "../protocol/runner.ts";
import { newId } from "../store/ids.ts";
import { readAttached } from "./attachments.ts";
import { pageOfProse } from "./paging.ts";
import { proposeReadingMail } from "./strangers-work.ts";

export const mailSeats = ["ceo", "chat", "delegate"] as const;

export const MessageId = headerLine(1000).min(1);
const Words = headerLine(500).optional();
const Day = z.iso.date("Write a day as 2027-01-31").optional();

const mostFolders = 40;

export const loadReading = (): Promise<typeof import("../connections/mail/reading.ts")> =>
  import("../connections/mail/reading.ts");

export const loginFor = (parts: MailContext, { actor, signal }: ToolContext): Promise<Login> =>
  loginOf(parts, actor, signal);

/** A header may hold an encoded line break, with which it could pass for another. */
const flat = (text: string, mostChars: number): string => text.slice(0, mostChars).replace(/\s+/g, " ");

const timeOf = ({ date }: Heading): string => (date ? `${date.toJSON()?.slice(0, 16).replace("T", " ")} UTC` : "");

function listed(heading: Heading, own: string): string {
  const { id, from, to, subject, isUnread, attachments } = heading;
  const isOwn = from.some(({ address }) => address.toLowerCase() === own.toLowerCase());
  return [
    id,
    timeOf(heading),
    flat(isOwn ? `to ${spellAddresses(to)}` : spellAddresses(from), 120),
    flat(subject, 160),
    isUnread && "unread",
    attachments.length > 0 && `${attachments.length} attached`,
  ]
    .filter(Boolean)
    .join(" | ");
}

function headersOf(heading: Heading): string[] {
  const { from, replyTo, to, cc, subject, attachments } = heading;
  const headers = {
    From: spellAddresses(from),
    "Reply-To": spellAddresses(replyTo) === spellAddresses(from) ? "" : spellAddresses(replyTo),
    To: spellAddresses(to),
    Cc: spellAddresses(cc),
    Date: timeOf(heading),
    Subject: subject,
  };
  return [
    ...Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${flat(value, 2000)}\n` : [])),
    ...attachments.map(
      ({ name, mediaType, bytes }, index) =>
        `Attachment ${index + 1}: ${flat(`${name} (${mediaType}`, 300)}, about ${bytes} bytes)\n`,
    ),
  ];
}

/** Makes an attachment one of the conversation's files, once however often it is opened, and returns its path. */
async function fetchAttachment(ctx: ToolContext, login: Login, id: string, number: number): Promise<string> {
  const { store, files, actor } = ctx;
  const { conversationId } = ctx.origin;
  const folder = `${attachmentsPath}/${hash("sha256", `${login.imap.host} ${login.username} ${id} ${number}`).slice(0, 10)}`;
  const where = { conversationId, path: { gt: `${folder}/`, lt: `${folder}0` } };
  const known = await store.read.attachment.findFirst({ where });
  if (known) return known.path;

  const { saveAttachment } = await loadReading();
  const wanted = { id, number, maxBytes: limits.attachment.bytes };
  const file = await saveAttachment(login, wanted, (name, content) => files.save(actor, name, content));
  return store.write(async ({ db }) => {
    // Two calls of one step may both have fetched it. Each file gets a row, by which it goes with the conversation.
    const path = `${folder}/${(await db.attachment.count({ where })) ? `${file.id}/` : ""}${file.name}`;
    await db.attachment.createMany({ data: { conversationId, path, fileId: file.id, messageId: newId() } });
    return path;
  });
}

export const searchEmailTool = (parts: MailContext): Tool =>
  defineTool({
    name: "search_email",
    description:
      "List the person's e-mails, newest first. All that is given must match; text is one phrase. With nothing, it lists the inbox. Days are YYYY-MM-DD.",
    input: z.object({
      text: Words,
      from: Words,
      to: Words,
      subject: Words,
      since: Day,
      before: Day,
      unread: z.boolean().optional(),
      folder: Words,
      page: z.number().int().min(1).optional(),
    }),
    seats: mailSeats,
    effect: "reads",
    isOutside: true,
    propose: proposeReadingMail,
    activity: "Searching your e-mail",
    describe: ({ text, subject, from, to, folder }) => {
      const words = text || subject || from || to;
      return { label: words ? `Searching your e-mail for “${words}”` : `Looking in ${folder || "your inbox"}` };
    },
    async run(ctx, query) {
      const login = await loginFor(parts, ctx);
      const { folder, folders, total, headings } = await (await loadReading()).searchMail(login, query);
      const page = query.page ?? 1;
      const others = folders.filter((name) => name !== folder).slice(0, mostFolders);
      return [
        `${total} found in ${folder}.`,
        ...headings.map((heading) => listed(heading, login.address)),
        total > page * mailLimits.found && `Go on with page ${page + 1}.`,
        others.length > 0 && `Other folders: ${others.join(", ")}`,
      ]
        .filter(Boolean)
        .join("\n");
    },
  });

export const readEmailTool = (parts: MailContext): Tool =>
  defineTool({
    name: "read_email",
    description: "Read an e-mail by its id from search_email, or one of its attachments by number. It stays unread.",
    input: z.object({
      id: MessageId,
      attachment: z.number().int().min(1).optional(),
      fromLine: z.number().int().min(1).optional(),
    }),
    seats: mailSeats,
    effect: "reads",
    isOutside: true,
    propose: proposeReadingMail,
    activity: "Reading an e-mail",
    describe: ({ attachment }) => ({ label: attachment ? "Opening an e-mail's attachment" : "Reading an e-mail" }),
    async run(ctx, { id, attachment, fromLine = 1 }) {
      const login = await loginFor(parts, ctx);
      if (attachment) {
        const path = await fetchAttachment(ctx, login, id, attachment);
        const saved = `Saved as ${path}\n`;
        const room = { ...ctx, resultBytes: ctx.resultBytes - Buffer.byteLength(saved) };
        const result = await readAttached(room, path, fromLine);
        return { ...result, text: saved + result.text };
      }
      const message = await (await loadReading()).readMessage(login, id);
      const cut = message.isCut ? "[It is too large to read in full, and this is its start.]\n" : "";
      const text = `${headersOf(message).join("")}${cut}\n${message.text || "(It has no text.)"}`;
      return pageOfProse(text, fromLine, ctx.resultBytes);
    },
  });
