import { posix } from "node:path";
import { CadreError } from "../protocol/errors.ts";
import type { Attachment, StoredFile } from "../protocol/files.ts";
import { attachmentsPath } from "../protocol/runner.ts";
import type { File } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import { appendEntries } from "./entries.ts";
import type { Origin } from "./messages.ts";

/** Each message's files get a folder of their own, in which a dragged folder keeps its shape. */
export function placeFiles(messageId: string, files: StoredFile[]): Attachment[] | undefined {
  if (files.length === 0) return undefined;
  const folder = `${attachmentsPath}/${messageId.slice(-10)}`;
  const taken: string[] = [];
  return files.map(({ id, name, size, mediaType }, index) => {
    const clashes = taken.some((other) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`));
    taken.push(name);
    return { id, name, size, mediaType, path: clashes ? `${folder}-${index}/${name}` : `${folder}/${name}` };
  });
}

export const isAttachmentPath = (path: string): boolean => posix.normalize(path).startsWith(`${attachmentsPath}/`);

function toAttachment({ path, file: { id, name, size, mediaType } }: { path: string; file: File }): Attachment {
  return { id, name, size, mediaType, path };
}

/** Makes a file the conversation's, for an agent to open. */
export async function keepFile(
  tx: Tx,
  conversationId: string,
  file: StoredFile,
  messageId = newId(),
): Promise<Attachment[]> {
  const attachments = placeFiles(messageId, [file]) ?? [];
  await tx.db.attachment.createMany({
    data: attachments.map(({ path }) => ({ conversationId, path, fileId: file.id, messageId })),
  });
  return attachments;
}

/** An agent's message that is only a file. */
export async function shareFile(
  tx: Tx,
  { conversationId, author, turnId }: Origin,
  file: StoredFile,
): Promise<Attachment[]> {
  const id = newId();
  const attachments = await keepFile(tx, conversationId, file, id);
  await appendEntries(
    tx,
    conversationId,
    [{ id, type: "message", author, text: "", status: "complete", attachments }],
    turnId,
  );
  return attachments;
}

const mostListed = 1000;

/** Newest first. */
export async function listAttachments(db: Db, conversationId: string): Promise<Attachment[]> {
  const rows = await db.attachment.findMany({
    where: { conversationId },
    orderBy: { messageId: "desc" },
    take: mostListed,
    include: { file: true },
  });
  return rows.map(toAttachment);
}

/** An agent reaches only the files of the conversation that it is in. */
export async function requireAttachment(db: Db, conversationId: string, given: string): Promise<Attachment> {
  const path = posix.normalize(given);
  const row = await db.attachment.findUnique({
    where: { conversationId_path: { conversationId, path } },
    include: { file: true },
  });
  if (row) return toAttachment(row);
  const newest = (await listAttachments(db, conversationId)).slice(0, 5).map((attachment) => attachment.path);
  throw new CadreError(
    "invalid",
    `Nothing is attached at ${given}.${newest.length > 0 ? ` The newest are: ${newest.join(", ")}` : ""}`,
  );
}
