import { setTimeout as sleep } from "node:timers/promises";
import { CadreError } from "../../protocol/errors.ts";
import { webLimits } from "../../protocol/web.ts";
import { fetchPage, isSameSite, ownPages, type Page, type Visit } from "./pages.ts";
import { fetchRobots } from "./robots.ts";

/** `left` counts the pages that were seen linked and not reached, and `barred` those that robots.txt rules out. */
export type Crawl = { pages: Page[]; failures: { url: string; why: string }[]; left: number; barred: number };

const notPages = /\.(png|jpe?g|gif|webp|avif|svg|ico|css|js|zip|gz|dmg|exe|mp[34]|webm|woff2?)$/i;
/** Far more than a crawl can reach. */
const linksInLine = 500;

/** Reads a site breadth first from `address`, as far as its robots.txt allows. */
export async function crawl(visit: Visit, address: URL, mostPages: number): Promise<Crawl> {
  const endsAt = Date.now() + webLimits.crawl.timeoutMs;
  let robots = await fetchRobots(visit, address);
  const refusal = new CadreError("forbidden", "The site's robots.txt asks that this page not be crawled.");
  if (!robots.allows(address)) throw refusal;
  const first = await fetchPage(visit, address);
  const start = first.url;
  if (start.origin !== address.origin) robots = await fetchRobots(visit, start);
  if (!robots.allows(start)) throw refusal;

  const done: Crawl = { pages: [], failures: [], left: 0, barred: 0 };
  const seen = new Set([address.href, start.href]);
  let waiting: string[] = [];
  function keep(page: Page): void {
    if (page.image || done.pages.some(({ url }) => url.href === page.url.href)) return;
    done.pages.push(page);
    const fresh = ownPages(start, page.links).filter((link) => !seen.has(link) && !notPages.test(link));
    for (const link of fresh) seen.add(link);
    waiting = ownPages(start, [...waiting, ...fresh]).slice(0, linksInLine);
  }
  const mayFollow = (next: URL): boolean => isSameSite(start, next) && robots.allows(next);
  const read = (url: string): Promise<Page | undefined> =>
    fetchPage(visit, new URL(url), {
      mayFollow,
      timeoutMs: Math.min(webLimits.page.timeoutMs, endsAt - Date.now()),
    }).catch((error) => {
      if (!(error instanceof CadreError)) throw error;
      done.failures.push({ url, why: error.message });
      return undefined;
    });

  keep(first);
  const atOnce = robots.delayMs > 0 ? 1 : webLimits.crawl.atOnce;
  for (let tried = 1; tried < mostPages && waiting.length > 0 && Date.now() + robots.delayMs < endsAt; ) {
    const next = waiting.splice(0, Math.min(atOnce, mostPages - tried));
    const allowed = next.filter((url) => robots.allows(new URL(url)));
    done.barred += next.length - allowed.length;
    tried += allowed.length;
    await sleep(allowed.length > 0 ? robots.delayMs : 0, undefined, { signal: visit.signal });
    for (const page of await Promise.all(allowed.map(read))) if (page) keep(page);
  }
  return { ...done, left: waiting.length };
}
