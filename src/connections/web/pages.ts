import type { Files } from "../../files/files.ts";
import { looksLikeText } from "../../files/media-type.ts";
import { mebibytes } from "../../files/reading.ts";
import { CadreError } from "../../protocol/errors.ts";
import { webLimits } from "../../protocol/web.ts";
import { piecesOf, textOf } from "./decoding.ts";
import type { Converted } from "./html.ts";
import { getFollowing, type Reach, type WebHead, type WebResponse } from "./request.ts";

/** One tool call's way to the web. */
export type Visit = { reach: Reach; files: Files; signal: AbortSignal };

/** `url` is where the redirects ended. An image has no text. */
export type Page = Converted & { url: URL; note?: string; image?: Buffer };

type Bounds = { timeoutMs?: number; maxBytes?: number; mayFollow?(next: URL): boolean };

export const robotName = "Cadre";
const headers = {
  "user-agent": `Mozilla/5.0 (compatible; ${robotName})`,
  accept: "text/html, */*;q=0.8",
};

const { timeoutMs, textBytes, fileBytes, chars } = webLimits.page;
const textual = /^text\/|^application\/(.+\+)?(json|xml|javascript|yaml|x-ndjson)$|^image\/svg/;
const neverRead = /^(video|audio|font)\/|^text\/event-stream|^multipart\/|\/(x-)?(g?zip|tar|xz|bzip2|wasm)$/;

const typeOf = ({ headers }: WebHead): string =>
  (headers["content-type"] ?? "").replace(/;.*/, "").trim().toLowerCase();

const tooLarge = (): CadreError =>
  new CadreError("too_large", `That file is larger than ${mebibytes(fileBytes)}, the most that is read from the web.`);

/** All that can be refused by its head is, before any of it is downloaded. */
function allowance(head: WebHead): number {
  const { url, status } = head;
  const type = typeOf(head);
  if (status >= 400)
    throw new CadreError(
      status === 404 ? "not_found" : "provider_failed",
      `${url.host} answered with status ${status}.`,
    );
  if (neverRead.test(type))
    throw new CadreError("invalid", `That is not a page but ${type.slice(0, 80)}, which cannot be read.`);
  if (textual.test(type)) return textBytes;
  if (Number(head.headers["content-length"]) > fileBytes) throw tooLarge();
  return fileBytes;
}

export function download({ reach, signal }: Visit, url: URL, bounds: Bounds = {}): Promise<WebResponse> {
  return getFollowing(reach, { url, headers, timeoutMs, maxBytes: allowance, signal, ...bounds });
}

/** HTML as Markdown, other text as it is, and a document as an attachment would be read. */
export async function fetchPage(visit: Visit, address: URL, bounds?: Bounds): Promise<Page> {
  const response = await download(visit, address, bounds);
  const { body, status, truncated } = response;
  if (status >= 300) throw new CadreError("invalid", "It redirects to a page that is not to be read.");
  const url = new URL(response.url.href.replace(/#.*/, ""));
  const contentType = response.headers["content-type"];
  const blank = { url, title: "", text: "", around: "", links: [], isCut: false };

  const start = body.toString("latin1", 0, 4096);
  if (/^\s*%PDF-/.test(start) || !(looksLikeText(start) || /utf-16/i.test(contentType ?? ""))) {
    if (truncated && body.length === fileBytes) throw tooLarge();
    const { reading, text } = await visit.files.readInPassing(body, chars);
    if (reading.kind === "image") return { ...blank, image: body };
    if (reading.kind === "text") return { ...blank, text, note: reading.note, isCut: text.length > chars };
    // The rest of a reason is advice for someone who attached the file.
    const reason = reading.kind === "audio" ? "it is a recording" : reading.reason.replace(/\.( .*|$)/, "");
    throw new CadreError("invalid", `That is not a page, and cannot be read: ${reason}.`);
  }

  const type = typeOf(response);
  if (type.includes("html") || (!textual.test(type) && /<(!doctype )?html/i.test(start))) {
    const { convertHtml } = await import("./html.ts");
    const converted = await convertHtml(piecesOf(body, contentType), url);
    return { ...converted, url, isCut: converted.isCut || truncated };
  }
  const text = await textOf(body, contentType, chars);
  return { ...blank, text, isCut: truncated || text.length > chars };
}

const siteOf = ({ host }: URL): string => host.replace(/^www\./, "");

export const isSameSite = (one: URL, other: URL): boolean => siteOf(one) === siteOf(other);

/** The site's own addresses, each once, with those at or below `start` first. */
export function ownPages(start: URL, addresses: Iterable<string>): string[] {
  const own = [...new Set(addresses)].map((address) => new URL(address)).filter((url) => isSameSite(start, url));
  const isBelow = ({ pathname }: URL): boolean => pathname.startsWith(start.pathname);
  return [...own.filter(isBelow), ...own.filter((url) => !isBelow(url))].map(({ href }) => href);
}
