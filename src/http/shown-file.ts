import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";
import { mediaTypeOf } from "../protocol/media.ts";
import type { CommittedFile } from "../workspace/browse.ts";
import { sendUntrusted } from "./untrusted.ts";

/** A page or a drawing has no origin, runs no script and fetches nothing, even in a tab of its own. */
const sealed = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:";

async function* slice(content: Readable, start: number, end: number): AsyncGenerator<Buffer> {
  let at = 0;
  for await (const chunk of content as AsyncIterable<Buffer>) {
    if (at + chunk.length > start) yield chunk.subarray(Math.max(0, start - at), end + 1 - at);
    at += chunk.length;
    if (at > end) return;
  }
}

/** Sends a committed file as plain text, or if it is to be `shown`, as the picture, sound, PDF or page that its name says. */
export function sendCommitted(reply: FastifyReply, path: string, file: CommittedFile, shown: boolean): FastifyReply {
  const { size, version, isLink } = file;
  const { range, "if-none-match": cached } = reply.request.headers;
  const type = shown && !isLink ? mediaTypeOf(path) : undefined;
  // A proxy that compresses rewrites the standard headers for these.
  reply.headers({ "cadre-version": version, "cadre-size": size });
  reply.headers({ etag: `"${version}"`, "cache-control": "private, no-cache" });
  if (!type) return sendUntrusted(reply.header("content-length", size), file.open());

  // A browser's PDF viewer has an origin of its own, and does not start in a sandbox.
  const policy = type === "application/pdf" ? "script-src 'none'" : sealed;
  reply
    .type(type === "text/html" ? `${type}; charset=utf-8` : type)
    .headers({ "content-security-policy": `${policy}; frame-ancestors 'self'`, "accept-ranges": "bytes" });
  if (cached === `"${version}"`) return reply.code(304).send();
  // A player seeks by asking for a part. Any other kind of range is answered with the whole.
  const [, from, to] = /^bytes=(\d+)-(\d*)$/.exec(range ?? "") ?? [];
  const [start, end] = [Number(from), Math.min(to ? Number(to) : size, size - 1)];
  if (!(start <= end)) return reply.header("content-length", size).send(file.open());
  return reply
    .code(206)
    .headers({ "content-range": `bytes ${start}-${end}/${size}`, "content-length": end + 1 - start })
    .send(Readable.from(slice(file.open(), start, end), { objectMode: false }));
}
