import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request as startRequest } from "node:http";
import { isIP, type Socket } from "node:net";
import { pipeline, type Readable, type Transform } from "node:stream";
import { connect as startTls } from "node:tls";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { type EgressPolicy, type Target, targetOf } from "../../protocol/egress.ts";
import { CadreError } from "../../protocol/errors.ts";
import { type EgressContext, egressOf } from "../../sandbox/egress-policy.ts";
import type { Dialler } from "../../sandbox/walls.ts";
import { readUpTo } from "../read-up-to.ts";
import { unreachable } from "../unreachable.ts";

/** What may be reached: a project's policy, and the dialler that enforces it. */
export type Reach = { dialler: Dialler; policy: EgressPolicy };

export const reachOf = async ({ store, walls }: EgressContext, projectId: string): Promise<Reach> => ({
  dialler: walls.dialler,
  policy: await egressOf(store.read, projectId),
});

export type WebHead = { url: URL; status: number; headers: IncomingHttpHeaders };

export type WebRequest = {
  url: string | URL;
  method?: string;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  /** For the whole exchange, from the name's look-up to the last byte. */
  timeoutMs: number;
  /** Counted after unpacking. A function decides once the head has come, and may throw a CadreError to hang up. */
  maxBytes: number | ((head: WebHead) => number);
  signal?: AbortSignal;
};

/** `truncated` says that the body went on past `maxBytes`. */
export type WebResponse = WebHead & { body: Buffer; truncated: boolean };

const longestAddress = 8192;
const mostRedirects = 10;

/** A body that stops short is kept as far as it came, as in a browser. */
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const unpackers = new Map<string, () => Transform>([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

/** Refuses what shows in the address itself. Where it leads is judged as it is dialled. */
export function webAddress(address: string | URL, base?: URL): URL {
  const text = String(address);
  if (text.length > longestAddress)
    throw new CadreError("too_large", `An address may have at most ${longestAddress} characters.`);
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new CadreError("invalid", "That is not a web address. It must begin with https:// or http://.");
  if (url.username || url.password) throw new CadreError("invalid", "The address may not hold a name or password.");
  return url;
}

/**
 * One request, over HTTP or HTTPS. A redirect is returned and not followed. Unless `signal` stops it, every
 * failure is a CadreError that names the host and repeats nothing else of the request.
 */
export async function requestWeb(reach: Reach, request: WebRequest): Promise<WebResponse> {
  const { method = "GET", body, timeoutMs, maxBytes } = request;
  const url = webAddress(request.url);
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any(request.signal ? [request.signal, deadline] : [deadline]);
  let socket: Socket | undefined;
  try {
    const connection = await connect(reach, url, signal);
    socket = connection;
    const headers = { "accept-encoding": "gzip, br", ...request.headers, host: url.host };
    const path = url.pathname + url.search;
    const outgoing = startRequest({ method, path, headers, signal, createConnection: () => connection });
    // An error after the head has come is met again by whoever reads the body.
    outgoing.on("error", () => {}).end(body);
    const [incoming] = (await once(outgoing, "response", { signal })) as [IncomingMessage];
    const head = { url, status: incoming.statusCode ?? 0, headers: incoming.headers };
    const most = typeof maxBytes === "number" ? maxBytes : maxBytes(head);
    if (most === 0) return { ...head, body: Buffer.alloc(0), truncated: true };
    const read = await readUpTo(unpacked(incoming), most);
    // A body with no stated length seems to end well when it is cut off.
    signal.throwIfAborted();
    return { ...head, ...read };
  } catch (error) {
    request.signal?.throwIfAborted();
    if (deadline.aborted) {
      const seconds = Math.ceil(timeoutMs / 1000);
      throw new CadreError("provider_failed", `${url.host} did not finish answering within ${seconds} s.`);
    }
    throw error instanceof CadreError ? error : unreachable(url.host, error);
  } finally {
    socket?.destroy();
  }
}

/** Where a response sends its reader on to, if it does. */
export function redirectOf({ url, status, headers }: WebHead): URL | undefined {
  return [301, 302, 303, 307, 308].includes(status) && headers.location ? webAddress(headers.location, url) : undefined;
}

/** A GET that follows redirects, each under the guard and all within the one time limit. Its headers go to every hop. */
export async function getFollowing(
  reach: Reach,
  request: Omit<WebRequest, "method" | "body"> & { mayFollow?(next: URL): boolean },
): Promise<WebResponse> {
  const { maxBytes, mayFollow = () => true } = request;
  const endsAt = Date.now() + request.timeoutMs;
  const first = webAddress(request.url);
  for (let url = first, hops = 0; hops <= mostRedirects; hops++) {
    const response = await requestWeb(reach, {
      ...request,
      url,
      timeoutMs: Math.max(1, endsAt - Date.now()),
      maxBytes: (head) => (redirectOf(head) ? 0 : typeof maxBytes === "number" ? maxBytes : maxBytes(head)),
    });
    const next = redirectOf(response);
    if (!next || !mayFollow(next)) return response;
    url = next;
  }
  throw new CadreError("provider_failed", `${first.host} redirects in a loop, or more than ${mostRedirects} times.`);
}

/** A bare connection to the address's host, if the guard allows one. */
export async function dialHost({ dialler, policy }: Reach, url: URL, signal: AbortSignal): Promise<Socket> {
  const target = targetOf(url);
  if (!target) throw new CadreError("invalid", "That is not a host's name.");
  return dialler.dial(policy, target, signal).catch((error: CadreError) => {
    const what = error.code === "forbidden" ? "Cadre refused a connection to" : "Could not reach";
    throw new CadreError(error.code, `${what} ${url.host}. ${error.message}`);
  });
}

async function connect(reach: Reach, url: URL, signal: AbortSignal): Promise<Socket> {
  const socket = await dialHost(reach, url, signal);
  if (url.protocol === "http:") return socket;
  const { host } = targetOf(url) as Target;
  return startTls({ socket, host, servername: isIP(host) ? undefined : host }).on("error", () => {});
}

function unpacked(incoming: IncomingMessage): Readable {
  const unpack = unpackers.get(incoming.headers["content-encoding"]?.trim().toLowerCase() ?? "");
  return unpack ? pipeline(incoming, unpack(), () => {}) : incoming;
}
