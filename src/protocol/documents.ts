import { z } from "zod";
import { Timestamp } from "./common.ts";

/** The document that every agent on a project is given without asking. */
export const briefName = "Brief";

export const isSameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const DocumentName = z
  .string()
  .trim()
  .min(1)
  .max(80)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Use one line of plain text");

export const Version = z.number().int().min(1).max(1e9);

/** One save. `author` is the name of a person or an agent. */
export const DocumentVersion = z.object({ version: z.number(), author: z.string(), createdAt: Timestamp });
export type DocumentVersion = z.infer<typeof DocumentVersion>;

export const DocumentSummary = z.object({ name: z.string(), version: z.number(), updatedAt: Timestamp });
export type DocumentSummary = z.infer<typeof DocumentSummary>;

export const Document = DocumentVersion.extend({ name: z.string(), text: z.string() });
export type Document = z.infer<typeof Document>;

/** A new document needs only `text`. For one that exists, give the `version` that it replaces, or the `old` passage. */
export const DocumentSave = z.object({
  name: DocumentName,
  text: z.string(),
  version: Version.optional(),
  old: z.string().min(1).optional(),
});
export type DocumentSave = z.infer<typeof DocumentSave>;
