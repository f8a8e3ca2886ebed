import { z } from "zod";
import { Timestamp } from "./common.ts";

export const SearchQuery = z.object({
  q: z.string().max(500).default(""),
  /** Of each kind. */
  limit: z.coerce.number().int().min(1).max(50).default(5),
});
export type SearchQuery = z.infer<typeof SearchQuery>;

/** Plain text in pieces, of which those that the query matched are marked. */
export const Marked = z.array(z.object({ text: z.string(), match: z.boolean().optional() }));
export type Marked = z.infer<typeof Marked>;

export const SearchHit = z.object({
  kind: z.enum(["task", "document", "comment", "message"]),
  project: z.string(),
  title: Marked,
  snippet: Marked,
  /** Who wrote a comment or a message. */
  author: z.string().optional(),
  at: Timestamp,
  /** Where the web app shows it. */
  href: z.string(),
});
export type SearchHit = z.infer<typeof SearchHit>;
