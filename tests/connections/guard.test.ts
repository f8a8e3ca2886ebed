import { once } from "node:events";
import { createServer } from "node:http";
import { test as base, expect } from "vitest";
import { isPublicAddress } from "../../src/connections/addresses.ts";
import { requestGuarded } from "../../src/connections/guarded-client.ts";
import { readSettings } from "../../src/settings.ts";

// Addresses other than this file's own server only ever meet the pure check.

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  site: async ({}, use) => {
    const site = { port: 0, connections: 0, paths: [] };
    const server = createServer(({ url }, response) => {
      site.paths.push(url);
      if (url === "/moved") response.writeHead(302, { location: "/" }).end();
      else if (url === "/endless") response.write("x".repeat(100_000));
      else if (url === "/stalls") response.write("x");
      else if (url !== "/silent") response.end("Hello");
    }).on("connection", () => site.connections++);
    await once(server.listen(0, "127.0.0.1"), "listening");
    site.port = server.address().port;
    await use(site);
    server.close().closeAllConnections();
  },
});

const get = (url: string, allowPrivate: string[], more = {}) =>
  requestGuarded({ allowPrivate }, { url, method: "GET", timeoutMs: 20_000, maxBytes: 1000, ...more });
const getAllowed = ({ port }, path: string, more = {}) =>
  get(`http://127.0.0.1:${port}${path}`, [`127.0.0.1:${port}`], more);

test("only public unicast addresses count as public", () => {
  const open = ["8.8.8.8", "172.32.0.1", "2606:4700:4700::1111", "::ffff:8.8.8.8"];
  const closed = `0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 192.0.2.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:a00:1 64:ff9b::a00:1
    64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1 fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1
    2130706433 0x7f.1 localhost`.split(/\s+/);
  expect([...open, ...closed, ""].filter(isPublicAddress)).toEqual(open);
});

test("a private server is never dialled, however its address is written", async ({ site }) => {
  const otherPort = [`127.0.0.1:${site.port + 1}`];
  for (const host of ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "localhost"])
    await expect(get(`https://${host}:${site.port}/`, otherPort), host).rejects.toMatchObject({ code: "forbidden" });
  await expect(get(`http://127.0.0.1:${site.port}/`, [])).rejects.toThrow("https://");
  await expect(get(`ftp://127.0.0.1:${site.port}/`, [`127.0.0.1:${site.port}`])).rejects.toThrow("https://");
  await expect(get(`http://me:pw@127.0.0.1:${site.port}/`, [`127.0.0.1:${site.port}`])).rejects.toThrow("password");
  expect(site.connections).toBe(0);
});

test("a host and port that an admin allows is reached, by name or by number", async ({ site }) => {
  const { allowPrivate } = readSettings({ CADRE_ALLOW_PRIVATE: `LocalHost:${site.port}, 127.0.0.1:${site.port}` });
  for (const host of ["localhost", "127.0.0.1"]) {
    const answer = await get(`http://${host}:${site.port}/?q=1`, allowPrivate);
    expect(answer).toMatchObject({ status: 200, body: Buffer.from("Hello"), truncated: false });
  }
  expect(site.paths).toEqual(["/?q=1", "/?q=1"]);
  expect(() => readSettings({ CADRE_ALLOW_PRIVATE: "localhost" })).toThrow(/CADRE_ALLOW_PRIVATE.*host:port/);
});

test("a redirect is not followed, and an endless answer is cut", async ({ site }) => {
  expect(await getAllowed(site, "/moved")).toMatchObject({ status: 302, headers: { location: "/" } });
  const { body, truncated } = await getAllowed(site, "/endless");
  expect([body.length, truncated, site.paths]).toEqual([1000, true, ["/moved", "/endless"]]);
});

test("the deadline covers the body too, and the caller can give up sooner", async ({ site }) => {
  for (const path of ["/silent", "/stalls"])
    await expect(getAllowed(site, path, { timeoutMs: 200 })).rejects.toMatchObject({ name: "TimeoutError" });
  const caller = new AbortController();
  const request = getAllowed(site, "/silent", { signal: caller.signal });
  caller.abort();
  await expect(request).rejects.toMatchObject({ name: "AbortError" });
});
