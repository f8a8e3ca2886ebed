import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { serve } from "../sandbox/servers.ts";
import type { Api } from "../support/api.ts";
import { callsTool } from "../support/model/replies.ts";

/** It has no shape that the masker of typed keys knows, and changes under every encoding. */
export const value = 'plumtree/x+"47"&owl?';
export const gist = "plumtree";

export const addSecret = (api: Api, hosts: string[], more = {}) =>
  api.post("/api/secrets", { name: "KEY", value, hosts, ...more });

export const gets = (url: string, more = {}) => callsTool("http_get", { url, ...more });
export const bearer = { headers: ["Authorization: Bearer {{KEY}}"] };

/** A server that keeps each request. By default it answers with all that it was sent. */
export async function serveApi(answer = (seen, response) => response.end(JSON.stringify(seen))) {
  const requests = [];
  const served = await serve(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await text(request) };
    requests.push(seen);
    answer(seen, response);
  });
  return Object.assign(served, { requests });
}

export const allowing = (...servers) => ({ CADRE_ALLOW_PRIVATE: servers.map(({ host }) => host).join(",") });

/** Says yes to every approval in a conversation, as a person who reads none would. Gives the cards. */
export function allowEverything(api: Api, chat) {
  const cards = [];
  chat.ws.on("message", (data) => {
    const { entry } = JSON.parse(String(data));
    if (entry?.card?.kind !== "approval") return;
    cards.push(entry);
    void api.post(`/api/conversations/${chat.id}/cards/${entry.card.id}`, { decision: "turn" });
  });
  return cards;
}

/** No prompt, frame, row or file holds the value. */
export async function expectUnseen(hub, chat, dataDir: string) {
  expect(hub.model.requests.filter(({ raw }) => raw.includes(gist)).map(({ results }) => results)).toEqual([]);
  expect(JSON.stringify(chat.frames)).not.toContain(gist);
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((item) => item.isFile());
  // Closing a file would drop this process's locks on it, so the database is read through its own client.
  const paths = files
    .filter(({ name }) => !/^cadre\.db|lock/.test(name))
    .map((file) => join(file.parentPath, file.name));
  expect(paths.filter((path) => readFileSync(path).includes(gist))).toEqual([]);
  const { read } = hub.store;
  for (const { name } of await read.$queryRawUnsafe(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%\\_%' ESCAPE '\\'",
  )) {
    const rows = await read.$queryRawUnsafe(`SELECT * FROM "${name}"`);
    expect(
      JSON.stringify(rows, (_, cell) => (typeof cell === "bigint" ? 0 : cell)),
      name,
    ).not.toContain(gist);
  }
}
