// The way to an address that someone else chose. Its libraries are large, so import this file on first use.
import { lookup } from "node:dns";
import type { IncomingHttpHeaders } from "node:http";
import { isIP, type LookupFunction } from "node:net";
import { Client } from "undici";
import { CadreError } from "../protocol/errors.ts";
import { isPublicAddress } from "./addresses.ts";
import { readUpTo } from "./read-up-to.ts";

/** `allowPrivate` lists each `host:port` that an admin trusts: it may be private, and may speak plain HTTP. */
export type Guard = { allowPrivate: readonly string[] };

export type GuardedRequest = {
  url: string;
  method: "GET" | "POST" | "PATCH";
  headers?: Record<string, string>;
  body?: Uint8Array;
  /** For the whole exchange, from the name's look-up to the last byte. */
  timeoutMs: number;
  maxBytes: number;
  signal?: AbortSignal;
};

/** `truncated` says that the body went on past `maxBytes`. */
export type GuardedResponse = { status: number; headers: IncomingHttpHeaders; body: Buffer; truncated: boolean };

const notPublic = (): CadreError =>
  new CadreError(
    "forbidden",
    "That address is not on the public internet. An admin can allow its host and port with CADRE_ALLOW_PRIVATE.",
  );

function isAllowed({ allowPrivate }: Guard, { protocol, hostname, port }: URL): boolean {
  return (
    /^https?:$/.test(protocol) && allowPrivate.includes(`${hostname}:${port || (protocol === "https:" ? 443 : 80)}`)
  );
}

/** Refuses what shows in the address itself. What a name stands for is checked at each connection. */
export function checkUrl(guard: Guard, address: string): URL {
  if (!URL.canParse(address)) throw new CadreError("invalid", "That is not a web address.");
  const url = new URL(address);
  if (url.username || url.password) throw new CadreError("invalid", "The address may not hold a name or password.");
  if (isAllowed(guard, url)) return url;
  if (url.protocol !== "https:") throw new CadreError("invalid", "The address must begin with https://.");
  // A socket does not look up a literal.
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (isIP(host) && !isPublicAddress(host)) throw notPublic();
  return url;
}

/** The socket dials the very addresses that were checked, so a name cannot change its answer in between. */
function lookupOnly(accepts: (address: string) => boolean): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const [first] = found;
      if (!first || !found.every(({ address }) => accepts(address))) return done(notPublic(), []);
      return options.all ? done(null, found) : done(null, first.address, first.family);
    });
}

/** A client for the origin of an address that has passed `checkUrl`. The caller destroys it. */
export function guardedClient(guard: Guard, url: URL): Client {
  return new Client(url.origin, {
    connect: { lookup: lookupOnly(isAllowed(guard, url) ? () => true : isPublicAddress) },
  });
}

/**
 * One request, over HTTPS to a public address. A redirect is returned and not followed. The guard's own
 * refusals are CadreErrors; any other error is the network's, and its message may name the host.
 */
export async function requestGuarded(guard: Guard, request: GuardedRequest): Promise<GuardedResponse> {
  const { method, headers, body, timeoutMs, maxBytes, signal } = request;
  const url = checkUrl(guard, request.url);
  signal?.throwIfAborted();
  const client = guardedClient(guard, url);
  // A request's own signal is not heard until it has a connection.
  const hangUp = (reason: Error): Promise<void> => client.destroy(reason);
  const onAbort = (): Promise<void> => hangUp(signal?.reason);
  const deadline = setTimeout(() => hangUp(new DOMException("No answer came in time.", "TimeoutError")), timeoutMs);
  signal?.addEventListener("abort", onAbort);
  try {
    const response = await client.request({ path: url.pathname + url.search, method, headers, body });
    return { status: response.statusCode, headers: response.headers, ...(await readUpTo(response.body, maxBytes)) };
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", onAbort);
    await client.destroy();
  }
}
