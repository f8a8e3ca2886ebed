import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { scopes } from "../../../../bridges/slack/manifest.ts";
import { type Args, Refusal } from "./markup.ts";
import { methods } from "./methods.ts";
import type { Workspace } from "./workspace.ts";

const postBurst = 10;

/** Serves the workspace on loopback, and returns what stops it. */
export async function serve(slack: Workspace): Promise<() => Promise<void>> {
  const buckets = new Map<string, { left: number; at: number }>();
  const barredUntil = new Map<string, number>();

  /** Seconds to wait, or 0. Posts are counted for each channel, and the rest for the whole workspace. */
  function overLimit(key: string, perMinute: number, burst: number): number {
    const [now, { left, at } = { left: burst, at: now }] = [Date.now(), buckets.get(key)];
    const refilled = Math.min(burst, left + ((now - at) * perMinute) / 60_000);
    buckets.set(key, { left: refilled < 1 ? refilled : refilled - 1, at: now });
    return refilled < 1 ? Math.ceil(((1 - refilled) * 60) / perMinute) : 0;
  }

  function call(name: string, args: Args, token: string | undefined, response: ServerResponse): unknown {
    const granted = scopes.filter((scope) => !slack.missingScopes.has(scope));
    const answer = (body: object): unknown =>
      response
        .writeHead(200, { "content-type": "application/json", "x-oauth-scopes": granted.join(",") })
        .end(JSON.stringify(body));
    const slowDown = (seconds: number): unknown =>
      response.writeHead(429, { "retry-after": Math.ceil(seconds) }).end('{"ok":false,"error":"ratelimited"}');

    slack.calls.push(name);
    const method = methods[name];
    if (!method || slack.missingMethods.has(name)) return response.writeHead(404).end();
    if (token !== (name === "apps.connections.open" ? slack.appToken : slack.botToken))
      return answer({ ok: false, error: "invalid_auth" });
    if (slack.isRevoked) return answer({ ok: false, error: "token_revoked" });
    if (method.scope && !granted.includes(method.scope))
      return answer({ ok: false, error: "missing_scope", needed: method.scope });

    const isPost = name === "chat.postMessage";
    const key = isPost ? `${name}:${args.channel}` : name;
    const place = `${name}:${args.channel}`;
    // Timers may fire a millisecond or two early.
    const earlyMs = (barredUntil.get(place) ?? 0) - Date.now() - 5;
    if (earlyMs > 0) {
      slack.violations.push(`${name} came ${earlyMs} ms before its Retry-After was over`);
      return slowDown(earlyMs / 1000);
    }
    const wait = slack.limitsRate ? overLimit(key, method.perMinute, isPost ? postBurst : method.perMinute) : 0;
    if (wait) return slowDown(wait);

    const trouble = isPost || name === "chat.update" ? slack.troubles.shift() : undefined;
    if (typeof trouble === "object") {
      barredUntil.set(place, Date.now() + trouble.waitSeconds * 1000);
      return slowDown(trouble.waitSeconds);
    }
    if (trouble === "server-error") return response.writeHead(503).end("Service Unavailable");
    if (trouble === "markup-refused") return answer({ ok: false, error: "invalid_blocks" });
    if (trouble === "hangs-before") return undefined;
    try {
      const result = method.run(slack, args);
      if (trouble === "unanswered") return response.destroy();
      return trouble === "hangs-after" ? undefined : answer({ ok: true, ...result });
    } catch (error) {
      if (!(error instanceof Refusal) || error.isMalformed) slack.violations.push(`${name}: ${error}`);
      return answer({ ok: false, error: error instanceof Refusal ? error.message : "invalid_arguments" });
    }
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const [, area, name = "", ...extra] = (request.url ?? "").split("/");
    const token = request.headers.authorization?.replace("Bearer ", "");
    const type = request.headers["content-type"] ?? "";
    const body = await buffer(request);
    const file = slack.files.get(name);
    if (area === "api" && extra.length === 0 && request.method === "POST") {
      if (!type.startsWith("application/x-www-form-urlencoded")) slack.violations.push(`${name} came as ${type}`);
      return call(name, Object.fromEntries(new URLSearchParams(String(body))), token, response);
    }
    if (area === "upload" && file) {
      const form = await new Response(body, { headers: { "content-type": type } }).formData();
      file.data = Buffer.from(await (form.get("body") as Blob).arrayBuffer());
      return response.end("OK");
    }
    if (area !== "files-pri" || !file) return response.writeHead(404).end();
    if (file.fails || token !== slack.botToken || slack.isRevoked || slack.missingScopes.has("files:read"))
      return response
        .writeHead(200, { "content-type": "text/html" })
        .end("<!DOCTYPE html><title>Sign in | Slack</title>");
    const mediaType = file.name.endsWith(".html") ? "text/html" : "application/octet-stream";
    return response.writeHead(200, { "content-type": mediaType, "content-disposition": "attachment" }).end(file.data);
  }

  const server = createServer((request, response) => {
    handle(request, response)
      .catch(() => response.destroy())
      .finally(() => slack.changed());
  });
  server.keepAliveTimeout = 60_000;
  const links = new WebSocketServer({ server, path: "/link" });
  links.on("connection", (socket) => slack.sockets.accept(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  slack.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return async () => {
    slack.sockets.drop();
    links.close();
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
}
