import { isPrivateAudience } from "../access/rights.ts";
import type { Proposal, ToolContext } from "../agent/tool.ts";
import { live, toEntry } from "../chat/entries.ts";
import { webAddress } from "../connections/web/request.ts";
import type { Entry } from "../protocol/chat.ts";

/** Their results hold addresses that others wrote. Any other tool may only be repeating the model's own. */
const pageReaders = ["read_page", "list_pages", "crawl_site"];

/** How far back a subagent looks in the thread that sent it. */
const threadEntries = 100;

/** People and models leave the scheme out. */
export const toAddress = (given: string): URL =>
  webAddress(/^([a-z][a-z+]*:(?!\d)|\/)/i.test(given.trim()) ? given.trim() : `https://${given.trim()}`);

export const isPrivate = ({ conversation }: ToolContext): boolean => isPrivateAudience(conversation.audience);

/** Spellings that differ only in ways that can carry no data come out the same. */
const spell = ({ host, pathname, search, hash }: URL): string =>
  (host.replace(/^www\./, "") + pathname.replace(/\/$/, "") + search + hash)
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");

/** The addresses that a word may stand for, among brackets and punctuation. */
function* readingsOf(word: string): Generator<URL> {
  const bare = word.replace(/^[^\p{L}\d]+/u, "").replace(/^.{0,200}?(?=https?:\/\/)/i, "");
  const trimmed = [1, 2, 3, 4].filter((count) => /^[^\p{L}\d]+$/u.test(bare.slice(-count)));
  for (const text of [bare, bare.replace(/\).*/, ""), ...trimmed.map((count) => bare.slice(0, -count))]) {
    const whole = /^https?:\/\//i.test(text) ? text : `https://${text}`;
    if (URL.canParse(whole)) yield new URL(whole);
  }
}

/** An address that is named vouches for itself, with or without its fragment, and for its site's front page. */
function names(text: string, url: URL): boolean {
  const [wanted, host] = [spell(url), url.hostname.replace(/^www\./, "")];
  // Parsing is dear, and a log may hold thousands of the site's addresses. These show however one is spelt.
  const runs = (url.pathname + url.search).split(/%..|\W/);
  const mayName = (some: string): boolean =>
    runs.every((run) => some.includes(run)) && (some.toLowerCase().includes(host) || host.includes("xn--"));
  for (const word of mayName(text) ? text.split(/[\s<>"`“”、。，（）！？]|\]\(/).filter(mayName) : []) {
    for (const named of readingsOf(word)) {
      const forms = [named, new URL(named.href.replace(/#.*/, "")), new URL(named.origin)];
      if (forms.some((form) => spell(form) === wanted)) return true;
    }
  }
  return false;
}

/** The part of an entry that the model cannot have written or steered. An automation's step, or a round's brief, is the person's word. */
function foundIn({ type, author, tool, card, fired, round, text }: Entry): string {
  if (type === "message") return author.kind === "person" || fired || round ? text : "";
  if (card?.kind === "settled") return card.answers?.join("\n") ?? "";
  if (tool?.phase !== "result" || tool.outcome !== "ok") return "";
  if (tool.name === "search_web") return text.match(/^http.*/gm)?.join("\n") ?? "";
  return pageReaders.includes(tool.name) ? text : "";
}

async function entriesOfSender({ store, conversation }: ToolContext): Promise<Entry[]> {
  const sent = await store.read.delegate.findUnique({
    where: { conversationId: conversation.id },
    select: { threadId: true },
  });
  if (!sent) return [];
  const where = { conversationId: sent.threadId, ...live };
  return (await store.read.entry.findMany({ where, orderBy: { seq: "desc" }, take: threadEntries })).map(toEntry);
}

/**
 * An address can carry data out. So in a private conversation, one that came neither from the person
 * nor from a search result or a page asks first.
 */
export async function proposeAddress(ctx: ToolContext, url: URL): Promise<Proposal | undefined> {
  const isNamedIn = (entries: Entry[]): boolean => entries.toReversed().some((entry) => names(foundIn(entry), url));
  if (!isPrivate(ctx) || isNamedIn(ctx.entries) || isNamedIn(await entriesOfSender(ctx))) return undefined;
  return {
    kind: "websites",
    isRisky: true,
    sentence: `Open a page at ${url.host}?`,
    consequence: `${url.href}\n\nThis address came neither from you nor from a search or a page. That site will see all that is in it.`,
    action: "Open it",
  };
}
