// Folders are opened read-only, so nothing here marks a message as read. Import this file on first use.
import { Readable } from "node:stream";
import { buffer, text as joined } from "node:stream/consumers";
import type {
  DownloadObject,
  FetchMessageObject,
  ImapFlow,
  MessageAddressObject,
  MessageStructureObject as Part,
} from "imapflow";
import { CadreError } from "../../protocol/errors.ts";
import { mailLimits } from "../../protocol/mail.ts";
import { piecesOf } from "../web/decoding.ts";
import { convertHtml } from "../web/html.ts";
import type { Address } from "./addresses.ts";
import type { Login } from "./connection.ts";
import { foldersOf, withImap } from "./imap.ts";

/** `folder` is a name, or a role such as Sent. Dates are days, as in 2027-01-31. */
export type Query = Partial<Record<"text" | "from" | "to" | "subject" | "since" | "before" | "folder", string>> & {
  unread?: boolean;
  page?: number;
};

export type Heading = Record<"from" | "replyTo" | "to" | "cc", Address[]> & {
  id: string;
  subject: string;
  date?: Date;
  isUnread: boolean;
  /** `bytes` is near enough: the server counts it as encoded. */
  attachments: { name: string; mediaType: string; bytes: number }[];
};

export type Found = { folder: string; folders: string[]; total: number; headings: Heading[] };

/** `references` are the Message-IDs of its thread, its own last. */
export type Message = Heading & { references: string[] };

const wanted = { uid: true, envelope: true, flags: true, bodyStructure: true, internalDate: true };
const chunkSize = 2 ** 20;
const mostTexts = 20;
const mostReferences = 30;

const isText = ({ type, disposition, dispositionParameters }: Part): boolean =>
  /^text\/(plain|html)$/.test(type) && disposition !== "attachment" && !dispositionParameters?.filename;

/** Of alternatives, the plain text is taken unless it is blank. A forwarded message is one attachment. */
function partsOf(part?: Part): Part[] {
  if (!part?.type.startsWith("multipart/")) return part ? [part] : [];
  const parts = (part.childNodes ?? []).flatMap(partsOf);
  if (part.type !== "multipart/alternative") return parts;
  const hasPlain = parts.some((one) => isText(one) && one.type === "text/plain" && (one.size ?? 0) > 4);
  return parts.filter((one) => !hasPlain || !isText(one) || one.type === "text/plain");
}

const attachedTo = ({ bodyStructure }: FetchMessageObject): Part[] =>
  partsOf(bodyStructure).filter((part) => !isText(part));

function toAttachment({
  type,
  size = 0,
  encoding,
  parameters,
  dispositionParameters,
}: Part): Heading["attachments"][0] {
  const name = dispositionParameters?.filename ?? parameters?.name ?? type.replace("/", ".");
  return { name, mediaType: type, bytes: Math.round(encoding === "base64" ? size * 0.73 : size) };
}

const toAddresses = (list: MessageAddressObject[] = []): Address[] =>
  list.flatMap(({ name = "", address }) => (address ? { name, address } : []));

/** A server may number a folder afresh, and then an old id must not name another message. */
function toHeading(message: FetchMessageObject, { path, uidValidity }: { path: string; uidValidity: bigint }): Heading {
  const { uid, envelope = {}, flags, internalDate } = message;
  return {
    id: `${path}/${uidValidity}/${uid}`,
    from: toAddresses(envelope.from),
    replyTo: toAddresses(envelope.replyTo),
    to: toAddresses(envelope.to),
    cc: toAddresses(envelope.cc),
    subject: envelope.subject ?? "",
    date: [envelope.date, internalDate].find((date): date is Date => date instanceof Date),
    isUnread: !flags?.has("\\Seen"),
    attachments: attachedTo(message).map(toAttachment),
  };
}

/** Newest first. Words are looked for in all mail where one folder holds that, as in Gmail, and otherwise in the inbox. */
export function searchMail(login: Login, { folder, unread, page = 1, ...given }: Query): Promise<Found> {
  return withImap(login, async (imap) => {
    const all = await foldersOf(imap);
    const folders = all.map(({ path }) => path);
    const terms = Object.entries(given).filter(([, value]) => value);
    const name = (folder || (terms.length > 0 ? "all" : "inbox")).toLowerCase();
    const path =
      folders.find((each) => each.toLowerCase() === name) ??
      all.find(({ specialUse }) => specialUse?.toLowerCase() === `\\${name}`)?.path ??
      (folder ? undefined : "INBOX");
    if (!path) throw new CadreError("not_found", `There is no such folder. There are: ${folders.join(", ")}`);

    const opened = await imap.mailboxOpen(path, { readOnly: true });
    const criteria = { ...Object.fromEntries(terms), ...(unread && { seen: false }) };
    const matches = terms.length > 0 || unread ? await imap.search(criteria) : null;
    if (matches !== null && !matches) throw new CadreError("provider_failed", "The server could not do that search.");
    const total = matches?.length ?? opened.exists;
    const last = total - (page - 1) * mailLimits.found;
    const numbers = Array.from({ length: Math.min(last, mailLimits.found) }, (_, back) =>
      matches ? matches[last - back - 1] : last - back,
    );
    const messages = numbers.length > 0 ? await imap.fetchAll(numbers.join(","), wanted) : [];
    const headings = messages.sort((a, b) => b.uid - a.uid).map((message) => toHeading(message, opened));
    return { folder: path, folders, total, headings };
  });
}

type Opened = { imap: ImapFlow; fetched: FetchMessageObject; message: Message };

function withMessage<T>(login: Login, id: string, use: (opened: Opened) => Promise<T>): Promise<T> {
  const missing = new CadreError("not_found", "There is no such message. It may have been moved: search for it again.");
  const [, path, validity, uid] = /^(.+)\/(\d{1,20})\/([1-9]\d{0,9})$/.exec(id) ?? [];
  if (!path || !uid) throw missing;
  return withImap(login, async (imap) => {
    const folder = await imap.mailboxOpen(path, { readOnly: true });
    const fetched =
      String(folder.uidValidity) === validity &&
      (await imap.fetchOne(uid, { ...wanted, headers: ["references"] }, { uid: true }));
    if (!fetched) throw missing;
    const { inReplyTo = "", messageId = "" } = fetched.envelope ?? {};
    const thread = `${fetched.headers ?? ""} ${inReplyTo} ${messageId}`;
    const references = [...new Set(thread.match(/<[!-;=?-~]{1,250}>/g))];
    // The first stays, since it names the thread.
    references.splice(1, references.length - mostReferences);
    return use({ imap, fetched, message: { ...toHeading(fetched, folder), references } });
  });
}

export const readHeading = (login: Login, id: string): Promise<Message> =>
  withMessage(login, id, async ({ message }) => message);

async function download({ imap, fetched }: Opened, { part = "1" }: Part, maxBytes?: number): Promise<DownloadObject> {
  const { meta = {}, content } = await imap.download(String(fetched.uid), part, { uid: true, maxBytes, chunkSize });
  return { meta, content: content ?? Readable.from([]) };
}

/** `charset` is what the bytes are in by now, if the message said. That outranks what its HTML says of itself. */
async function textOf(bytes: Buffer, { type }: Part, charset = ""): Promise<{ text: string; isCut?: boolean }> {
  const pieces = piecesOf(bytes, charset === "utf-8" ? "charset=utf-8" : undefined);
  if (type === "text/plain") return { text: await joined(pieces) };
  const { text, around, isCut } = await convertHtml(pieces, new URL("about:blank"));
  return { text: around ? `${text}\n\n[In its footer, or hidden from a reader:]\n${around}` : text, isCut };
}

/** Only the text is fetched, however large the attachments are. */
export function readMessage(login: Login, id: string): Promise<Message & { text: string; isCut: boolean }> {
  return withMessage(login, id, async (opened) => {
    const parts = partsOf(opened.fetched.bodyStructure).filter(isText);
    const texts: { text: string; isCut?: boolean }[] = [];
    let room: number = mailLimits.readBytes;
    for (const part of parts.slice(0, mostTexts)) {
      if (room <= 0) break;
      const { meta, content } = await download(opened, part, room);
      const bytes = await buffer(content);
      room -= bytes.length;
      texts.push(await textOf(bytes, part, meta.charset));
    }
    return {
      ...opened.message,
      text: texts.map(({ text }) => text.replace(/\r\n?/g, "\n").trim()).join("\n\n"),
      isCut: room <= 0 || parts.length > mostTexts || texts.some(({ isCut }) => isCut),
    };
  });
}

/** `number` counts from 1, in the order of the heading's list. */
export function saveAttachment<T>(
  login: Login,
  { id, number, maxBytes }: { id: string; number: number; maxBytes: number },
  save: (name: string, content: Readable) => Promise<T>,
): Promise<T> {
  return withMessage(login, id, async (opened) => {
    const part = attachedTo(opened.fetched)[number - 1];
    if (!part) throw new CadreError("not_found", `That message has no attachment ${number}.`);
    const { name, bytes } = toAttachment(part);
    if (bytes > maxBytes) throw new CadreError("too_large", `An attachment can be up to ${maxBytes / 2 ** 20} MiB.`);
    return save(name, (await download(opened, part)).content);
  });
}
