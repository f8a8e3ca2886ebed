import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { defineTool, everySeat, type Proposal, type Tool, type ToolContext } from "../agent/tool.ts";
import { type Crawl, crawl } from "../connections/web/crawl.ts";
import { fetchPage, type Page, type Visit } from "../connections/web/pages.ts";
import { reachOf } from "../connections/web/request.ts";
import { listPages } from "../connections/web/site-map.ts";
import { broken } from "../files/long-lines.ts";
import { webLimits } from "../protocol/web.ts";
import type { EgressContext } from "../sandbox/egress-policy.ts";
import { pageOf } from "./paging.ts";
import { proposeAddress, toAddress } from "./web-address.ts";
import { showImage } from "./web-image.ts";

const url = z.string().min(1);
const fromLine = z.number().int().min(1).optional();

/** A fragment is never sent, so it is neither asked about nor repeated. */
const addressOf = (given: string): URL => toAddress(given.replace(/#.*/s, ""));

const onTheWeb = {
  seats: everySeat,
  effect: "reads",
  isOutside: true,
  propose: ({ url }: { url: string }, ctx: ToolContext): Promise<Proposal | undefined> =>
    proposeAddress(ctx, addressOf(url)),
} as const;

const headOf = ({ title, url }: Page): string => (title ? `${title}\n${url.href}` : url.href);

function describePage(page: Page): string {
  const { text, around, note, isCut } = page;
  return [
    headOf(page),
    note && `[${note}]`,
    isCut && "[The page is too large to read whole. This is its beginning.]",
    text || "[It has no text. If scripts draw it, a screenshot will show it.]",
    around && `[Around the content:]\n\n${around}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Short pages leave their room to long ones. */
function describeCrawl({ pages, failures, left, barred }: Crawl, roomBytes: number): string {
  const notes = [
    `Read ${pages.length} of the site's pages.${left > 0 ? ` At least ${left} more were not reached.` : ""}`,
    ...(barred > 0 ? [`Its robots.txt rules out ${barred}.`] : []),
    ...failures.slice(0, 5).map(({ url, why }) => `${url} : ${why}`),
  ].join("\n");
  const more = "\n[read_page has the rest.]";
  const parts = pages.map((page) => ({ head: `\n\n---\n${headOf(page)}\n\n`, text: Buffer.from(page.text), share: 0 }));
  let room = roomBytes - Buffer.byteLength(notes + parts.map(({ head }) => head + more).join(""));
  for (const [index, part] of parts.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    part.share = Math.max(0, Math.min(part.text.length, Math.floor(room / (parts.length - index))));
    room -= part.share;
  }
  const shown = parts.map(({ head, text, share }) => {
    const start = text.toString("utf8", 0, share);
    return head + (share < text.length ? start.replace(/\uFFFD$/, "") + more : start);
  });
  return notes + shown.join("");
}

function* linesOf(text: string): Generator<string> {
  for (const [line] of text.matchAll(/[^\n]*\n?/g)) if (line) yield* broken(line).split(/(?<=\n)/);
}

export function pageTools(parts: EgressContext): Tool[] {
  const visitOf = async ({ project, files, signal }: ToolContext): Promise<Visit> => ({
    reach: await reachOf(parts, project.id),
    files,
    signal,
  });

  /** Reading on needs the very text that was begun, and the site need not be asked again. */
  const begun = new LRUCache<string, string>({
    maxSize: 4 * webLimits.page.chars,
    sizeCalculation: ({ length }) => length,
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });
  function paged(ctx: ToolContext, key: string, text: string, fromLine: number): Promise<string> {
    if (Buffer.byteLength(text) > ctx.resultBytes / 2) begun.set(key, text);
    return pageOf(linesOf(text), fromLine, ctx.resultBytes);
  }

  return [
    defineTool({
      ...onTheWeb,
      name: "read_page",
      description: "Read a web page as Markdown, or a PDF, document or image on the web.",
      input: z.object({ url, fromLine }),
      activity: "Reading a page",
      describe: ({ url }) => ({ label: `Reading ${url}` }),
      async run(ctx, { url, fromLine = 1 }) {
        const address = addressOf(url);
        const key = `${ctx.conversation.id} page ${address}`;
        const known = fromLine > 1 && begun.get(key);
        if (known) return paged(ctx, key, known, fromLine);
        const page = await fetchPage(await visitOf(ctx), address);
        if (page.image)
          return showImage(ctx, posix.basename(page.url.pathname) || "image", page.image, `${page.url} is an image.`);
        return paged(ctx, key, describePage(page), fromLine);
      },
    }),

    defineTool({
      ...onTheWeb,
      name: "list_pages",
      description: "List a site's pages.",
      input: z.object({
        url,
        containing: z.string().optional().describe("Only addresses with this in them"),
        fromLine,
      }),
      activity: "Listing a site's pages",
      describe: ({ url }) => ({ label: `Listing the pages of ${url}` }),
      async run(ctx, { url, containing = "", fromLine = 1 }) {
        const address = addressOf(url);
        const key = `${ctx.conversation.id} list ${address} ${containing}`;
        const known = fromLine > 1 && begun.get(key);
        if (known) return paged(ctx, key, known, fromLine);
        const { source, pages, isCut } = await listPages(await visitOf(ctx), address, containing);
        const from = source === "sitemap" ? "By the sitemap" : "By that page's links, as there is no sitemap";
        return paged(
          ctx,
          key,
          [`${from}: ${pages.length}${isCut ? ", and there are more" : ""}.`, ...pages].join("\n"),
          fromLine,
        );
      },
    }),

    defineTool({
      ...onTheWeb,
      name: "crawl_site",
      description: `Read the start of up to ${webLimits.crawl.pages} of a site's pages, following its links from url.`,
      input: z.object({ url, maxPages: z.number().int().min(1).max(webLimits.crawl.pages).optional() }),
      activity: "Reading a site",
      describe: ({ url }) => ({ label: `Reading through ${url}` }),
      run: async (ctx, { url, maxPages = webLimits.crawl.usualPages }) =>
        describeCrawl(await crawl(await visitOf(ctx), addressOf(url), maxPages), ctx.resultBytes),
    }),
  ];
}
