import { text } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect } from "vitest";
import { guardedDialler } from "../../src/connections/dialler.ts";
import { getFollowing, requestWeb } from "../../src/connections/web/request.ts";
import { defaultEgress } from "../../src/protocol/egress.ts";
import { neverEnds, redirects, serves, test } from "./site.ts";

const reachOf = ({ host }, policy = defaultEgress) => ({ dialler: guardedDialler({ allowPrivate: [host] }), policy });
const bounds = { timeoutMs: 20_000, maxBytes: 1000 };
const get = (site, path: string, more = {}) =>
  getFollowing(reachOf(site), { url: site.url + path, ...bounds, ...more });

test("a request carries its method, headers and body, and a redirect comes back unfollowed", async ({ site }) => {
  site.pages["/echo"] = async (response, request) =>
    response.end(`${request.method} ${request.headers.host} ${request.headers["x-note"]} ${await text(request)}`);
  site.pages["/moved"] = redirects("/echo");
  const headers = { "X-Note": "hello", Host: "elsewhere.example.com" };
  const put = { url: `${site.url}/echo`, method: "PUT", headers, body: "é", ...bounds };
  expect(String((await requestWeb(reachOf(site), put)).body)).toBe(`PUT ${site.host} hello é`);
  expect(await requestWeb(reachOf(site), { url: `${site.url}/moved`, ...bounds })).toMatchObject({ status: 302 });
  await expect(requestWeb(reachOf(site), { ...put, headers: { a: "b\r\nc: d" } })).rejects.toThrow("ERR_INVALID_CHAR");
  expect(site.paths).toEqual(["/echo", "/moved"]);
});

test("each hop of a redirect meets the guard, and a loop ends", async ({ site, intranet }) => {
  site.pages = {
    "/": "Home",
    "/a": redirects("/"),
    "/in": redirects(intranet.url),
    "/disk": redirects("file:///notes.txt"),
    "/loop": redirects("/loop"),
  };
  expect(await get(site, "/a")).toMatchObject({ url: new URL(site.url), body: Buffer.from("Home") });
  await expect(get(site, "/in")).rejects.toMatchObject({ code: "forbidden" });
  await expect(get(site, "/disk")).rejects.toThrow("not a web address");
  await expect(get(site, "/loop")).rejects.toThrow("redirects in a loop");
  expect(intranet.connections).toBe(0);
});

test("a project with no network reaches nothing, allowed or not", async ({ site }) => {
  const reach = reachOf(site, { ...defaultEgress, mode: "none" });
  await expect(requestWeb(reach, { url: site.url, ...bounds })).rejects.toThrow("no network access");
  expect(site.connections).toBe(0);
});

test("the limit counts unpacked bytes, and the deadline covers the body", async ({ site }) => {
  site.pages = {
    "/br": serves("text/plain", brotliCompressSync("Hello"), { "content-encoding": "br" }),
    "/bomb": serves("text/plain", gzipSync(Buffer.alloc(50_000_000)), { "content-encoding": "gzip" }),
    "/broken": serves("text/plain", "not gzip", { "content-encoding": "gzip" }),
    "/endless": neverEnds("text/plain", "x".repeat(1000)),
    "/stalls": (response) => response.write("x"),
    "/silent": () => {},
  };
  expect(await get(site, "/br")).toMatchObject({ body: Buffer.from("Hello"), truncated: false });
  for (const path of ["/bomb", "/endless"]) {
    const { body, truncated } = await get(site, path);
    expect([body.length, truncated]).toEqual([1000, true]);
  }
  await expect(get(site, "/broken")).rejects.toMatchObject({ code: "provider_failed" });
  for (const path of ["/stalls", "/silent"])
    await expect(get(site, path, { timeoutMs: 200 })).rejects.toThrow("did not finish answering");
});
