import { z } from "zod";

const MiB = 2 ** 20;

export const webLimits = {
  page: { timeoutMs: 20_000, textBytes: 5 * MiB, fileBytes: 20 * MiB, chars: 1_000_000, links: 2000, depth: 500 },
  list: { sitemaps: 10, pages: 5000, timeoutMs: 30_000 },
  crawl: { usualPages: 10, pages: 30, atOnce: 3, timeoutMs: 60_000 },
  search: { results: 10, queryChars: 400 },
  screenshot: { atOnce: 2, timeoutMs: 60_000, loadMs: 20_000, loadedBytes: 100 * MiB, heightPixels: 8000 },
} as const;

export const screens = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 844 } } as const;

export const SearchKind = z.enum(["searxng", "brave"]);
export type SearchKind = z.infer<typeof SearchKind>;

/** It serves models whose provider has no search, and with `forEveryModel` the others too. */
export const SearchService = z.object({ kind: SearchKind, url: z.string(), forEveryModel: z.boolean() });
export type SearchService = z.infer<typeof SearchService>;

/** Brave's `url` is its own by default. A key that is left out stays, as long as the address does. */
export const SearchChoice = z.strictObject({
  kind: SearchKind,
  url: z.string().trim().max(2000).optional(),
  apiKey: z
    .string()
    .trim()
    .regex(/^[!-~]{1,500}$/, "That is not a key. Copy it again")
    .optional(),
  forEveryModel: z.boolean().default(false),
});
export type SearchChoice = z.infer<typeof SearchChoice>;

/** `searchingProviders` names those that have a search of their own. */
export const WebStatus = z.object({
  service: SearchService.nullable(),
  searchingProviders: z.array(z.string()),
  hasChromium: z.boolean(),
});
export type WebStatus = z.infer<typeof WebStatus>;

export type SearchHit = { url: string; title?: string; snippet?: string };
