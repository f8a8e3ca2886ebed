import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const reader = (name: string, more = {}) => ({
  name,
  description: `Looks at ${name}.`,
  inputSchema: { type: "object", properties: { query: { type: "string" } } },
  annotations: { readOnlyHint: true },
  ...more,
});

export const writer = (name: string, more = {}) => reader(name, { annotations: undefined, ...more });

export const saying = (words: string) => ({ content: [{ type: "text", text: words }] });

/** An MCP server at the wire, for what the reference server never does. It insists on sessions and on the headers. */
export class FakeService {
  tools: unknown[];
  calls: { name: string; arguments: object }[] = [];
  requests = 0;
  sessions = new Set<string>();
  list = (_cursor?: string): object => ({ tools: this.tools });
  /** Gives the result, or answers by itself and gives nothing. */
  answer = (call, _request, _response): unknown => saying(`Did ${call.name}.`);
  /** Sees every request first, and says whether it has dealt with it. */
  intercept = (_request, _response, _body: string): unknown => false;
  host = "";
  url = "";
  #opened = 0;
  readonly #server = createServer((request, response) => void this.#serve(request, response).catch(() => {}));

  static async start(tools: unknown[] = [reader("search"), writer("create")]) {
    const service = Object.assign(new FakeService(), { tools });
    await once(service.#server.listen(0, "127.0.0.1"), "listening");
    service.host = `127.0.0.1:${service.#server.address().port}`;
    service.url = `http://${service.host}/mcp`;
    return service;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  async #serve(request, response) {
    this.requests++;
    const body = await text(request);
    if (await this.intercept(request, response, body)) return;
    const { accept = "", "mcp-session-id": session } = request.headers;
    if (!request.url.startsWith("/mcp")) return response.writeHead(404).end();
    if (request.method === "DELETE") return response.writeHead(this.sessions.delete(session) ? 200 : 404).end();
    if (request.method !== "POST") return response.writeHead(405).end();
    if (!accept.includes("application/json") || !accept.includes("text/event-stream"))
      return response.writeHead(406).end();

    const { id, method, params } = JSON.parse(body);
    const send = (fields: object, headers = {}) =>
      response
        .writeHead(200, { "content-type": "application/json", ...headers })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...fields }));
    if (method === "initialize") {
      const opened = `session-${++this.#opened}`;
      this.sessions.add(opened);
      const serverInfo = { name: "fake", version: "1" };
      const result = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo };
      return send({ result }, { "mcp-session-id": opened });
    }
    if (!this.sessions.has(session)) return response.writeHead(session ? 404 : 400).end();
    if (id === undefined) return response.writeHead(202).end();
    if (method === "tools/list") return send({ result: this.list(params?.cursor) });
    if (method !== "tools/call") return send({ error: { code: -32601, message: "Method not found" } });
    this.calls.push({ name: params.name, arguments: params.arguments });
    const result = await this.answer(params, request, response);
    if (result) send("error" in result ? result : { result });
  }
}
