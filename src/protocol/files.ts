import { z } from "zod";
import { limits } from "./limits.ts";

/** A name may hold slashes, when the file came in a folder. */
export const StoredFile = z.object({ id: z.string(), name: z.string(), size: z.number(), mediaType: z.string() });
export type StoredFile = z.infer<typeof StoredFile>;

/** `path` is where agents find it, with `read_file` or in a sandbox. */
export const Attachment = StoredFile.extend({ path: z.string() });
export type Attachment = z.infer<typeof Attachment>;

const mostAttachments = limits.message.attachments;
export const FileIds = z.array(z.string().max(100)).max(mostAttachments, `Attach at most ${mostAttachments} files`);
