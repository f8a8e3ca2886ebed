import { describeTopic } from "../chat/topics.ts";
import type { Author, Entry } from "../protocol/chat.ts";

export const speakerOf = ({ handle, name }: Author): string => (handle ? `@${handle}` : name);

/** What was said or happened at an entry, for someone who was not there. Tools' work and Cadre's own notes have none. */
export function lineOf(entry: Entry): string | undefined {
  const { type, author, text, attachments, receipt, card, context, about, emailId } = entry;
  if (emailId) return `(${text})`;
  if (receipt) return `(${text}: ${receipt.title}${receipt.detail ? `. ${receipt.detail}` : ""})`;
  if (type !== "message" && !(card && author.kind !== "system")) return undefined;
  const files = (attachments ?? []).map(({ path }) => `\n(attached ${path})`).join("");
  const topic = about ? `\n(about ${describeTopic(about)})` : "";
  return `${context ? `${context}\n` : ""}${speakerOf(author)}${card?.kind === "approval" ? " asked leave to" : ""}: ${text}${topic}${files}`;
}
