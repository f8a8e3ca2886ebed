import { expect, test } from "vitest";
import { parseGitAddress } from "../../src/connections/git-address.ts";
import { planRemote } from "../../src/flows/import-remote.ts";

// Nothing here is dialled.

test("an address works as people paste it", () => {
  const site = "https://github.com/acme/site";
  for (const [pasted, url] of [
    [`${site}/`, site],
    [`${site}/tree/main/src?plain=1#L3`, site],
    [`${site}/pull/7/files`, site],
    ["www.github.com/acme/site", site],
    [`git clone ${site}.git`, `${site}.git`],
    ["git@github.com:acme/site.git", `${site}.git`],
    ["ssh://git@github.com/acme/site", site],
    ["https://git.example.org/group/sub/site/-/tree/main", "https://git.example.org/group/sub/site"],
    ["https://git.example.org/acme/site/blob/main/a.ts", "https://git.example.org/acme/site"],
    ["https://git.example.org/acme/tree", "https://git.example.org/acme/tree"],
  ])
    expect(parseGitAddress(pasted).url, pasted).toBe(url);
});

test("credentials are taken out of an address", () => {
  const url = "https://git.example.org/a/b.git";
  const parse = (credentials) => parseGitAddress(url.replace("//", `//${credentials}@`));
  expect(parse("ana:p%40ss%")).toEqual({ url, username: "ana", token: "p@ss%" });
  expect(parse("t0ken:x-oauth-basic")).toEqual({ url, token: "t0ken" });
  expect(parse("f".repeat(40))).toEqual({ url, token: "f".repeat(40) });
  expect(parse("ana")).toEqual({ url, username: "ana" });
});

test("any other address gets its remedy", () => {
  for (const [pasted, remedy] of [
    ["git@git.example.org:acme/site.git", "may be https://git.example.org/acme/site.git"],
    ["https://github.com/acme", "names no repository"],
    ["/home/ana/site", "local repository"],
    ["file:///home/ana/site", "local repository"],
    ["ext::true", "clone over HTTPS"],
    ["--upload-pack=true", "clone over HTTPS"],
    ["git://git.example.org/site", "clone over HTTPS"],
    ["my website", "clone over HTTPS"],
  ])
    expect(() => parseGitAddress(pasted), pasted).toThrow(remedy);
});

test("GitHub gets pull requests by default, and a token stays with the hosts that it was given for", async () => {
  const plan = (input, before?) => planRemote({}, { id: "ana", role: "member" }, input, before);
  const url = "https://github.com/acme/site";
  const before = await plan({ url, token: "t" });
  expect(before).toMatchObject({ delivery: "pull_request", apiUrl: "https://api.github.com" });
  expect(await plan({ url })).toMatchObject({ delivery: "none" });
  expect(await plan({ url: `${url}-two` }, before)).toMatchObject({ credential: { token: "t" } });
  expect(await plan({ url: "https://git.example.org/a/b" }, before)).toMatchObject({
    delivery: "main",
    apiUrl: null,
    credential: undefined,
  });
  await expect(plan({ apiUrl: "https://api.example.org" }, before)).rejects.toThrow("need an access token");
});
