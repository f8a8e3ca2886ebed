// Git never dials a remote itself. It talks to this relay on loopback, which dials through the guard, adds the token,
// and counts the bytes. So git holds no credential that it could print, store or carry along a redirect.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import type { Dispatcher } from "undici";
import { CadreError } from "../protocol/errors.ts";
import { type Relay, type RelayRequest, repositoryLimits } from "../protocol/repositories.ts";
import { checkUrl, type Guard, guardedClient } from "./guarded-client.ts";
import { unreachable } from "./unreachable.ts";

const { transfer } = repositoryLimits;
const smartPath = /^\/(info\/refs\?service=)?git-(upload|receive)-pack$/;
const passedOn = ["accept", "content-type", "content-encoding", "content-length", "git-protocol", "user-agent"];
const mostRedirects = 3;

export async function openRelay(guard: Guard, { url, credential, onProgress }: RelayRequest): Promise<Relay> {
  const remote = checkUrl(guard, url);
  const client = guardedClient(guard, remote);
  const pass = randomBytes(24).toString("hex");
  const basic = credential && Buffer.from(`${credential.username}:${credential.token}`).toString("base64");
  let root = remote.pathname.replace(/\/$/, "");
  let received = 0;
  let failure: Error | undefined;

  async function ask(request: IncomingMessage, redirects = 0): Promise<Dispatcher.ResponseData> {
    const isPost = request.method === "POST";
    const headers = Object.fromEntries(passedOn.map((name) => [name, request.headers[name]]));
    const answer = await client.request({
      path: root + request.url,
      method: isPost ? "POST" : "GET",
      headers: { ...headers, authorization: basic && `Basic ${basic}` },
      body: isPost ? request : undefined,
      headersTimeout: transfer.silenceMs,
      bodyTimeout: transfer.silenceMs,
    });
    const { statusCode, headers: said } = answer;
    if (statusCode === 200 && String(said["content-type"]).startsWith("application/x-git-")) return answer;
    await answer.body.dump();

    const isRedirect = statusCode >= 300 && statusCode < 400 && !isPost && redirects < mostRedirects;
    const target = isRedirect ? new URL(String(said.location), remote.origin + root + request.url) : undefined;
    if (target?.pathname.endsWith("/info/refs")) {
      root = target.pathname.slice(0, -"/info/refs".length);
      if (target.origin === remote.origin) return ask(request, redirects + 1);
      throw new CadreError(
        "invalid",
        `${remote.host} sends this repository on to another host. If you trust that one, use its address: ${target.origin}${root}`,
      );
    }
    // Some servers know a repository only by its full name.
    if (statusCode === 404 && !isPost && !root.endsWith(".git")) {
      root += ".git";
      return ask(request, redirects);
    }
    throw refusal(statusCode, remote.host, Boolean(credential), request.url?.endsWith("receive-pack") ?? false);
  }

  async function* counted(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of body) {
      received += chunk.length;
      if (received > transfer.bytes)
        throw new CadreError("too_large", `The repository is past the limit of ${transfer.bytes / 2 ** 30} GiB.`);
      onProgress?.(received);
      yield chunk;
    }
  }

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.headers["x-cadre-relay"] !== pass || !smartPath.test(request.url ?? ""))
      return void response.writeHead(404).end();
    try {
      const { headers, body } = await ask(request);
      await pipeline(counted(body), response.writeHead(200, { "content-type": headers["content-type"] }));
    } catch (error) {
      // Git hangs up for reasons of its own, and gives them itself.
      const gitLeft = (error as NodeJS.ErrnoException).code === "ERR_STREAM_PREMATURE_CLOSE";
      if (!gitLeft) failure ??= error instanceof CadreError ? error : unreachable(remote.host, error);
      response.destroy();
    }
  }

  const server = createServer({ requestTimeout: 0 }, relay);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    header: `x-cadre-relay: ${pass}`,
    failure: () => failure,
    close() {
      server.close().closeAllConnections();
      return client.destroy();
    },
  };
}

function refusal(status: number, host: string, hasToken: boolean, isPush: boolean): CadreError {
  const invalid = (message: string): CadreError => new CadreError("invalid", message);
  if (status >= 500 || status === 429)
    return new CadreError("provider_failed", `${host} is not serving the repository just now (${status}).`);
  if (status === 413) return invalid(`${host} refuses a push of this size.`);
  if (status !== 401 && status !== 403 && status !== 404)
    return invalid(`${host} did not answer as a git server does. Use the address that you would give to git clone.`);
  if (!hasToken && isPush) return invalid(`${host} takes no push without a token. Add one that may write to it.`);
  if (!hasToken)
    return invalid(`${host} shows no repository at that address. Check it, and if it is private, add an access token.`);
  if (status === 401) return invalid(`${host} refused the token. It may be mistyped, expired or revoked: replace it.`);
  return isPush
    ? invalid(`The token may read this repository on ${host}, but not write to it. Replace it with one that may.`)
    : invalid(
        `${host} shows this token no repository at that address. Check the address, and what the token may read.`,
      );
}
