import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { guardedDialler } from "../../src/connections/dialler.ts";
import { judgeEgress } from "../../src/connections/egress-guard.ts";
import { defaultEgress, parseHost } from "../../src/protocol/egress.ts";
import { serve } from "../sandbox/servers.ts";

// Addresses other than this file's own server only ever meet the pure check.

const names = {
  "pypi.org": ["151.101.0.223", "2a04:4e42::223"],
  "api.github.com": ["140.82.121.6"],
  "github.com": ["140.82.121.4"],
  "notgithub.com": ["140.82.121.9"],
  "intranet.example": ["10.1.2.3"],
  "mixed.example": ["151.101.0.223", "192.168.1.1"],
  "cadre.example": ["93.184.216.34"],
  "alias.example": ["93.184.216.34"],
};

function judge(address: string, policy = {}, world = {}) {
  const { host, port = 443 } = parseHost(address);
  const surroundings = { allowPrivate: [], ownAddresses: [], resolve: async (name) => names[name], ...world };
  return judgeEgress({ ...defaultEgress, ...policy }, { host, port }, surroundings);
}
const refusal = (words: RegExp) => ({ refusal: expect.stringMatching(words) });
const passing = async (addresses: string[], policy, world?) =>
  (
    await Promise.all(addresses.map(async (one) => ("addresses" in (await judge(one, policy, world)) ? one : [])))
  ).flat();

test("a public host passes, with the addresses that were checked", async () => {
  expect(await judge("PyPI.org.")).toEqual({ addresses: names["pypi.org"] });
});

test.for([
  ...["127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "0.0.0.0", "[::]", "[::1]", "[::ffff:7f00:1]"],
  ...["10.0.0.1", "172.17.0.1", "192.168.1.1", "100.64.0.1", "169.254.169.254", "224.0.0.1", "255.255.255.255"],
  ...["[fe80::1]", "[fd00:ec2::254]", "[64:ff9b::a00:1]", "[2002:a00:1::]", "[::7f00:1]"],
  ...["intranet.example", "mixed.example"],
])("%s is refused as not public, even when it is on the list of hosts", async (address) => {
  expect(await judge(address)).toEqual(refusal(/not the public internet/));
  expect(await judge(address, { mode: "hosts", hosts: [address] })).toEqual(refusal(/not the public internet/));
});

test("the hub is refused at its machine's public address, and behind its proxy by any name", async () => {
  expect(await judge("pypi.org:4700", {}, { ownAddresses: ["151.101.0.223"] })).toEqual(refusal(/own address/));
  const hub = { host: "cadre.example", port: 443 };
  for (const address of ["cadre.example", "alias.example", "93.184.216.34"])
    expect(await judge(address, {}, { hub })).toEqual(refusal(/own address/));
  expect(await passing(["cadre.example"], { privateHosts: ["cadre.example:443"] }, { hub })).toHaveLength(1);
});

test("a private host passes on the port that was named, by its name or its address", async () => {
  const tried = ["intranet.example:81", "intranet.example:82", "10.1.2.3:81", "10.1.2.4:81"];
  expect(await passing(tried, { privateHosts: ["intranet.example:81"] })).toEqual([tried[0]]);
  expect(await passing(tried, { privateHosts: ["10.1.2.3:81"] })).toEqual([tried[0], tried[2]]);
  expect(await passing(tried, {}, { allowPrivate: ["intranet.example:81"] })).toEqual([tried[0]]);
});

test("a list covers whole names, the names below a wildcard, and a port where it gives one", async () => {
  const tried = ["api.github.com", "github.com", "notgithub.com", "pypi.org", "pypi.org:8443", "151.101.0.223:8443"];
  const policy = { mode: "hosts", hosts: ["*.github.com", "pypi.org:8443"] };
  expect(await passing(tried, policy)).toEqual(["api.github.com", "pypi.org:8443"]);
});

test("a name that the policy rules out is not even looked up", async () => {
  const resolve = () => expect.unreachable();
  expect(await judge("secret.example", { mode: "hosts" }, { resolve })).toEqual(refusal(/not on this project's list/));
  const none = { mode: "none", privateHosts: ["intranet.example:443"] };
  expect(await judge("intranet.example", none, { resolve })).toEqual(refusal(/no network access/));
});

test("the dialler looks a name up once and dials the address that was checked", async () => {
  const site = await serve();
  const lookedUp = [];
  const dialler = guardedDialler({ allowPrivate: [] }, async (name) => (lookedUp.push(name) > 1 ? [] : ["127.0.0.1"]));
  const policy = { ...defaultEgress, privateHosts: [site.host] };
  const socket = await dialler.dial(policy, { host: "site.invalid", port: site.port }, new AbortController().signal);
  socket.write("GET / HTTP/1.0\r\n\r\n");
  expect([await text(socket), lookedUp]).toEqual([expect.stringMatching(/hello\n$/), ["site.invalid"]]);
});
