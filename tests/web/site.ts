import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { expect } from "vitest";
import { test as base } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";

type Handler = (response: ServerResponse, request: IncomingMessage) => unknown;

/** A web site on loopback. A page is its HTML, or a function that answers. */
export class Site {
  pages: Record<string, string | Handler> = {};
  requests: IncomingMessage[] = [];
  connections = 0;
  readonly server = createServer((request, response) => {
    this.requests.push(request);
    const page = this.pages[request.url] ?? this.pages[request.url.split("?")[0]];
    if (typeof page === "function") return page(response, request);
    response.writeHead(page === undefined ? 404 : 200, { "content-type": "text/html; charset=utf-8" });
    response.end(page ?? "<h1>Not found</h1>");
  }).on("connection", () => this.connections++);

  get host(): string {
    return `127.0.0.1:${this.server.address().port}`;
  }

  get url(): string {
    return `http://${this.host}`;
  }

  get paths(): string[] {
    return this.requests.map(({ url }) => url);
  }
}

export const serves =
  (type: string, body: string | Uint8Array, headers = {}): Handler =>
  (response) =>
    response.writeHead(200, { "content-type": type, ...headers }).end(body);

export const redirects =
  (location: string): Handler =>
  (response) =>
    response.writeHead(302, { location }).end();

/** Sends for as long as anybody listens. */
export const neverEnds =
  (type: string, piece: string | Uint8Array): Handler =>
  (response) => {
    const fill = () => {
      while (response.write(piece));
    };
    response.writeHead(200, { "content-type": type }).on("drain", fill);
    fill();
  };

// biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
const siteFixture = async ({}, use) => {
  const site = new Site();
  await once(site.server.listen(0, "127.0.0.1"), "listening");
  await use(site);
  site.server.close().closeAllConnections();
};

/** Tests allow `site` by name. Nobody allows `intranet`, which must never hear from Cadre. */
export const sites = { site: siteFixture, intranet: siteFixture };

export const test = base.extend(sites).extend({
  /** A hub that may reach `site`. */
  web: async ({ launch, site }, use) => use(await launch({ env: { CADRE_ALLOW_PRIVATE: site.host } })),
});

/** Has the agent make these calls, one a step, in answer to `said`. Returns their results. */
export async function makeCalls(
  model,
  chat,
  said: string,
  calls: [string, object][],
  agent = "ceo",
): Promise<string[]> {
  const before = chat.results().length;
  model.script(agent, [...calls.map(([name, input]) => callsTool(name, input)), says("Done.")]);
  expect(await chat.ask(said)).toBe("done");
  return chat
    .results()
    .slice(before)
    .map(({ text }) => text);
}

/** Has the agent make one call that waits for the person. Returns its card, and a way to answer. */
export async function raiseCard({ model, api }, chat, said: string, replies, agent = "ceo") {
  model.script(agent, replies);
  expect(await chat.ask(said)).toBe("waiting");
  const { card, text, seq } = chat.entries.findLast(({ card }) => card);
  async function decide(decision: string) {
    model.script(agent, [says("Decided.")]);
    await api.post(`/api/conversations/${chat.id}/cards/${card.id}`, { decision });
    await chat.until(() => chat.entries.some((entry) => entry.seq > seq && entry.text === "Decided."));
    return chat.results().at(-1).text;
  }
  return { ...card, text, decide };
}
