import { expect } from "vitest";
import { callsTool, forever, refuses, says } from "../support/model/replies.ts";
import { brave, braveKey, searxng } from "./search-services.ts";
import { makeCalls, raiseCard, test } from "./site.ts";

const search = (query = "price of rye"): [string, object] => ["search_web", { query }];
const usage = { input: 10_000, output: 100 };
const feesOf = async ({ store }) =>
  (await store.read.charge.findMany({ where: { unit: "searches" } })).map(({ costMicros }) => Number(costMicros));

test.for([
  ["anthropic", "claude-scripted", 10_000],
  ["openai", "gpt-scripted", 10_000],
  ["google", "gemini-3-flash", 28_000],
  ["google", "gemini-2.5-flash", 35_000],
])(
  "%s (%s) searches in a call of its own, which is charged with its fees",
  async ([kind, id, fees], { launch, model, site }) => {
    site.pages["/rye"] = "Four pounds";
    const hub = await launch({ provider: model.provider(kind, { id }), env: { CADRE_ALLOW_PRIVATE: site.host } });
    const url = `${site.url}/rye`;
    const results = [
      { url, title: "Rye prices", cited: "Rye is £4" },
      { url: `${site.url}/more`, title: "More" },
    ];
    const searches = [{ query: "rye", results }, ...(kind === "google" ? [{ query: "rye price", results: [] }] : [])];
    model.script("searcher", [says("Rye costs four pounds.", { searches, usage })]);
    const [found, page] = await makeCalls(model, await hub.openChat(), "A private question", [
      search(),
      ["read_page", { url }],
    ]);
    expect(found).toContain(`> Rye costs four pounds.\n\n1. Rye prices\n${url}`);
    expect([found, page]).toEqual([expect.stringContaining("/more"), expect.stringContaining("Four pounds")]);

    const [asked] = model.requestsOf("searcher");
    expect(asked.raw).not.toMatch(/private question|read_file/);
    if (kind !== "google") expect(asked.mostSearches, "each further search would bill the results again").toBe(1);
    expect([asked.heard, await feesOf(hub)]).toEqual(["price of rye", [fees]]);
    const tokens = model.requests.reduce((sum, { usage }) => sum + 3 * usage.input + 15 * usage.output, 0);
    expect((await hub.api.get("/api/usage")).costMicros).toBe(tokens + fees);
    expect(await hub.store.read.reservation.count()).toBe(0);
  },
);

test.for([
  ["fees, on a free model,", 0, 0.009],
  ["results", 3, 0.35],
])("a search whose %s might pass the budget is not made", async ([, input, monthlyUsd], { launch, model }) => {
  const hub = await launch({ provider: model.provider("anthropic", { price: { input, output: 0 } }) });
  await hub.api.put("/api/budgets/org", { monthlyUsd });
  expect(await makeCalls(model, await hub.openChat(), "Find it", [search()])).toEqual([
    expect.stringContaining("budget"),
  ]);
  expect(model.requestsOf("searcher")).toEqual([]);
});

test("a search that a crash cut off is charged its fees, and made again", async ({ hubProcess, model }) => {
  const hub = await hubProcess();
  await hub.start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider("anthropic", { price: { input: 0, output: 0 } }));
  const searches = [{ query: "rye", results: [] }];
  model.script("ceo", [callsTool(...search()), says("Done.")]);
  model.script("searcher", [says("Wait", { holdUntil: forever }), says("Nothing.", { searches })]);
  await api.post("/api/conversations/ceo/messages", { text: "Find it" });
  await model.waitForRequests(2);
  await hub.kill("SIGKILL");
  await hub.start();
  await model.waitForRequests(4);
  expect((await api.get("/api/usage")).costMicros).toBe(2 * 10_000);
});

test("an address that a search only repeats from the query still asks first", async ({ launch, model, site }) => {
  const hub = await launch({ provider: model.provider("anthropic"), env: { CADRE_ALLOW_PRIVATE: site.host } });
  const url = `${site.url}/?diary=private-words`;
  const searches = [{ query: url, results: [{ url: `${site.url}/a`, title: `\n${url}`, cited: url }] }];
  model.script("searcher", [says(`${url}\n${url}`, { searches })]);
  await raiseCard(hub, await hub.openChat(), "Find it", [callsTool(...search(url)), callsTool("read_page", { url })]);
  expect(site.connections).toBe(0);
});

test("with no search, the agent is told how to get one, and SearXNG then serves", async ({ hub, model, site }) => {
  const chat = await hub.openChat();
  expect(await makeCalls(model, chat, "Find it", [search()])).toEqual([
    expect.stringContaining("SearXNG or Brave Search in Settings → Web"),
  ]);

  const choose = (url: string, api = hub.api) => api.call("PUT", "/api/web/search", { kind: "searxng", url });
  site.pages = { "/x/search": searxng([], { hasJson: false }), "/search": "<html>Another site" };
  expect((await choose(`${site.url}/x`)).text).toContain("Add json to search.formats");
  expect((await choose(site.url)).text).toContain("not as SearXNG does");
  expect((await choose(site.url, await hub.addPerson("member"))).status).toBe(403);
  expect((await hub.api.get("/api/web")).service).toBeNull();

  const results = [{ url: "https://example.com/rye", title: "Rye", content: "Dark\nbread" }, { url: "magnet:?xt=1" }];
  site.pages["/x/search"] = searxng(results);
  expect((await choose(`${site.url}/x/search?q=old`)).body.url).toBe(`${site.url}/x`);
  const [found, refused] = await makeCalls(model, chat, `${site.url}/x/search`, [
    search("rye & é"),
    ["read_page", { url: `${site.url}/x/search` }],
  ]);
  expect(found).toBe("1. Rye\nhttps://example.com/rye\n> Dark bread");
  expect(site.paths.at(-1)).toBe("/x/search?q=rye+%26+%C3%A9&format=json");
  expect(refused, "its host is not opened to other tools").toContain("Cadre refused a connection");
});

test("Brave stands in when the provider's search fails, and its key stays in the vault", async ({
  launch,
  model,
  site,
  intranet,
}) => {
  const hub = await launch({ provider: model.provider("anthropic") });
  const chat = await hub.openChat();
  site.pages["/web/search"] = brave([{ url: "https://example.com/", title: "Rye", description: "Bread" }]);
  const choose = (more: object) => hub.api.call("PUT", "/api/web/search", { kind: "brave", url: site.url, ...more });
  expect((await choose({ apiKey: "wrong" })).text).toContain("did not accept the key");
  await choose({ apiKey: braveKey });
  model.script("searcher", [refuses(400, "Web search is not enabled for this organization."), says("From memory.")]);
  expect(await makeCalls(model, chat, "Find it", [search(), search()])).toEqual(
    Array(2).fill("1. Rye\nhttps://example.com/\n> Bread"),
  );

  expect((await choose({ url: intranet.url })).text, "the key does not follow the address").toContain("Give the key");
  await choose({ forEveryModel: true });
  site.pages["/web/search"] = brave([]);
  expect(await makeCalls(model, chat, "Again", [search()])).toEqual([expect.stringContaining("Nothing was found")]);
  expect([model.requestsOf("searcher").length, intranet.connections]).toEqual([2, 0]);
  expect(await feesOf(hub)).toEqual([5000, 5000, 5000]);
  expect(JSON.stringify([await hub.api.get("/api/web"), await hub.store.read.preference.findMany()])).not.toContain(
    braveKey,
  );

  await hub.api.delete("/api/web/search");
  expect(await hub.store.read.secret.count({ where: { name: "search:key" } })).toBe(0);
});

test("Brave's fees count against the budget, which stops its searches", async ({ launch, model, site }) => {
  const hub = await launch({ provider: model.provider("anthropic", { price: { input: 0, output: 0 } }) });
  const answers = [brave([]), (response) => response.writeHead(429).end(), brave([])];
  site.pages["/web/search"] = (response, request) => answers.shift()(response, request);
  await hub.api.put("/api/web/search", { kind: "brave", url: site.url, apiKey: braveKey, forEveryModel: true });
  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.009 });
  expect(await makeCalls(model, await hub.openChat(), "Find it", [search(), search(), search()])).toEqual(
    ["status 429", "Nothing was found", "budget"].map((words) => expect.stringContaining(words)),
  );
  expect([await feesOf(hub), await hub.store.read.reservation.count()]).toEqual([[5000], 0]);
});
