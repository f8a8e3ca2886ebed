import type { FetchLike } from "@modelcontextprotocol/client";
import type { Client } from "undici";
import { CadreError } from "../../protocol/errors.ts";
import { serviceLimits } from "../../protocol/services.ts";
import { checkUrl, type Guard, guardedClient } from "../guarded-client.ts";
import { unreachable } from "../unreachable.ts";

export const tooLarge = (): CadreError =>
  new CadreError("too_large", `Its answer was over ${serviceLimits.answerBytes / 2 ** 20} MiB. Ask for less.`);

const withoutBody = [204, 205, 304];

/**
 * A `fetch` for the MCP library that goes through the guard, follows no redirect and caps what it reads.
 * The library rewords some failures and swallows others, so `onFailure` hears of each first. `ending` hangs up.
 */
export function guardedFetch(guard: Guard, ending: AbortSignal, onFailure: (error: CadreError) => void): FetchLike {
  const clients = new Set<Client>();
  const spare = new Map<string, Client>();
  let requests = 0;
  ending.addEventListener("abort", () => {
    for (const client of clients) void client.destroy();
  });

  function drop(client: Client): void {
    clients.delete(client);
    void client.destroy();
  }

  function failure(error: unknown, url: string | URL, signal?: AbortSignal | null): unknown {
    if (signal?.aborted) return signal.reason;
    const worded = error instanceof CadreError ? error : unreachable(new URL(url).host, error);
    onFailure(worded);
    return worded;
  }

  async function send(
    address: string | URL,
    { method = "GET", headers, body, signal }: RequestInit,
  ): Promise<Response> {
    ending.throwIfAborted();
    const url = checkUrl(guard, String(address));
    const client = spare.get(url.origin) ?? guardedClient(guard, url);
    spare.delete(url.origin);
    clients.add(client);
    requests++;
    const answer = await client.request({
      path: url.pathname + url.search,
      method,
      headers: { "user-agent": "Cadre", ...Object.fromEntries(new Headers(headers)) },
      body: body ? String(body) : undefined,
      signal,
      // Whoever waits has a deadline of their own.
      headersTimeout: 0,
      bodyTimeout: 0,
    });

    const chunks: AsyncIterator<Buffer> = answer.body.on("error", () => {})[Symbol.asyncIterator]();
    let [size, countedSince, isCancelled] = [0, requests, false];
    const stream = new ReadableStream<Uint8Array>({
      async pull(reader) {
        try {
          const { done, value } = await chunks.next();
          if (done) {
            if (spare.has(url.origin)) drop(client);
            else spare.set(url.origin, client);
            return reader.close();
          }
          // The older transport has one stream for the answers to all requests.
          if (method === "GET" && countedSince !== requests) [size, countedSince] = [0, requests];
          size += value.length;
          if (size > serviceLimits.answerBytes) throw tooLarge();
          reader.enqueue(value);
        } catch (error) {
          drop(client);
          if (!isCancelled) throw failure(error, url, signal);
        }
      },
      cancel() {
        isCancelled = true;
        drop(client);
      },
    });
    const fields = Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const status = answer.statusCode;
    return new Response(withoutBody.includes(status) ? null : stream, { status, headers: fields });
  }

  return (url, init = {}) =>
    send(url, init).catch((error) => {
      throw failure(error, url, init.signal);
    });
}
