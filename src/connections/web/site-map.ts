import { createGunzip } from "node:zlib";
import { webLimits } from "../../protocol/web.ts";
import { readUpTo } from "../read-up-to.ts";
import { piecesOf } from "./decoding.ts";
import { download, fetchPage, isSameSite, ownPages, type Visit } from "./pages.ts";
import { fetchRobots } from "./robots.ts";

export type Listing = { source: "sitemap" | "links"; pages: string[]; isCut: boolean };

type Sitemap = { pages: string[]; sitemaps: string[]; isCut: boolean };

const limit = webLimits.list;

/** A site's pages by its sitemaps, or else by the links on the page at `address`. */
export async function listPages(visit: Visit, address: URL, containing = ""): Promise<Listing> {
  const endsAt = Date.now() + limit.timeoutMs;
  const start = await fetchPage(visit, address);
  const isWanted = (page: string): boolean => page.toLowerCase().includes(containing.toLowerCase());
  const { sitemaps } = await fetchRobots(visit, start.url);
  const waiting = new Set(sitemaps.length > 0 ? sitemaps : ["/sitemap.xml"]);
  const pages: string[] = [];
  let [read, hasPages, isCut] = [0, false, false];
  for (const next of waiting) {
    const timeoutMs = endsAt - Date.now();
    if (read++ === limit.sitemaps || pages.length >= limit.pages || timeoutMs <= 0) {
      isCut = true;
      break;
    }
    const found = await readSitemap(visit, start.url, next, isWanted, timeoutMs);
    hasPages ||= found !== undefined;
    isCut ||= found?.isCut ?? false;
    pages.push(...(found?.pages ?? []));
    for (const sitemap of found?.sitemaps ?? []) waiting.add(sitemap);
  }
  if (hasPages && (pages.length > 0 || containing))
    return { source: "sitemap", pages: ownPages(start.url, pages.slice(0, limit.pages)), isCut };
  return {
    source: "links",
    pages: ownPages(start.url, [start.url.href, ...start.links]).filter(isWanted),
    isCut: start.isCut,
  };
}

/** Nothing, if there is no sitemap there. */
async function readSitemap(
  visit: Visit,
  site: URL,
  address: string,
  isWanted: (page: string) => boolean,
  timeoutMs: number,
): Promise<Sitemap | undefined> {
  const fetched = await fetchUnpacked(visit, site, address, timeoutMs);
  if (!fetched) return undefined;
  const found: Sitemap = { pages: [], sitemaps: [], isCut: fetched.truncated };
  let [root, text] = ["", ""];
  const { Parser } = await import("htmlparser2");
  let depth = 0;
  const parser = new Parser(
    {
      onopentagname(name) {
        root ||= name;
        text = "";
        depth++;
      },
      ontext(more) {
        text += more;
      },
      onclosetag(name) {
        depth--;
        const url = name === "loc" && text.length < 2048 && URL.canParse(text.trim()) && new URL(text.trim());
        if (!url || !/^https?:$/.test(url.protocol)) return;
        if (root === "sitemapindex") found.sitemaps.push(url.href);
        else if (isSameSite(site, url) && isWanted(url.href)) found.pages.push(url.href);
      },
    },
    { xmlMode: true },
  );
  for await (const piece of piecesOf(fetched.body)) {
    parser.write(piece);
    if (depth > webLimits.page.depth || found.pages.length + found.sitemaps.length > limit.pages) {
      found.isCut = true;
      break;
    }
  }
  return root === "urlset" || root === "sitemapindex" ? found : undefined;
}

async function fetchUnpacked(
  visit: Visit,
  site: URL,
  address: string,
  timeoutMs: number,
): Promise<{ body: Buffer; truncated: boolean } | undefined> {
  const maxBytes = webLimits.page.fileBytes;
  try {
    const response = await download(visit, new URL(address, site), { timeoutMs, maxBytes });
    const isPacked = response.body.toString("hex", 0, 2) === "1f8b";
    return isPacked ? await readUpTo(createGunzip().end(response.body), maxBytes) : response;
  } catch {
    visit.signal.throwIfAborted();
    return undefined;
  }
}
