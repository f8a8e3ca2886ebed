import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect } from "vitest";
import { ServedRepository } from "../support/git/server.ts";
import { doTask, importProject, runGit, test } from "./fixtures.ts";

const keyOf = (api) => api.headers.authorization.replace("Bearer ", "");
const cloneUrl = (api, key = keyOf(api)) => `${api.url.replace("//", `//me:${key}@`)}/git/WEB.git`;

test("git clones and pulls from the hub with an API key, and cannot push", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token, delivery: "none" });
  const viewer = await hub.addPerson("viewer", ["WEB"]);
  const copy = join(server.root, "copy");
  await runGit(server.root, "clone", cloneUrl(viewer), copy);
  // Enough commits of its own that git compresses what it sends.
  const own = new ServedRepository(copy, "", "own");
  for (let count = 0; count < 50; count++) own.commit({ "count.txt": String(count) });
  await doTask(hub, "a.txt", "A");
  await runGit(copy, "pull");
  expect(readFileSync(join(copy, "a.txt"), "utf8")).toBe("A");
  await expect(runGit(copy, "push", cloneUrl(hub.api), "own")).rejects.toThrow("but not pushed to");

  const bearer = `http.extraHeader=Authorization: ${hub.api.headers.authorization}`;
  await runGit(server.root, "-c", bearer, "clone", "--depth=1", `${hub.url}/git/web`, "shallow");
  expect(await runGit(join(server.root, "shallow"), "log", "--format=%s")).toBe("WEB-1: Write a.txt");
});

test("a clone gives nothing that the caller may not see", async ({ hub, dataDir, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  await doTask(hub, "a.txt", "A");
  const { id } = await hub.store.read.project.findUnique({ where: { key: "WEB" } });
  const inHub = new ServedRepository(join(dataDir, "repositories", `${id}.git`), "", "thread/private");
  const secret = inHub.commit({ "diary.txt": "Private" });

  const list = (url) => runGit(site.dir, "ls-remote", url);
  expect((await list(cloneUrl(hub.api))).match(/\t.*/g)).toEqual([
    "\tHEAD",
    "\trefs/heads/main",
    "\trefs/heads/task/WEB-1",
  ]);
  await expect(runGit(site.dir, "fetch", cloneUrl(hub.api), secret)).rejects.toThrow("unadvertised");
  const asked = await fetch(`${hub.url}/git/WEB.git/git-upload-pack`, {
    method: "POST",
    headers: { ...hub.api.headers, "content-type": "application/x-git-upload-pack-request" },
    body: `0032want ${secret}\n00000009done\n`,
  })
    .then((response) => response.text())
    .catch(() => "");
  expect(asked).not.toContain("PACK");

  await expect(list(`${hub.url}/git/WEB.git`)).rejects.toThrow("could not read Username");
  await expect(list(cloneUrl(hub.api, "cadre_wrong"))).rejects.toThrow("API key is not valid");
  await expect(list(cloneUrl(await hub.addPerson("member")))).rejects.toThrow("There is no project WEB");
  const basic = { authorization: `Basic ${btoa(`me:${keyOf(hub.api)}`)}` };
  expect((await hub.api.call("GET", "/api/projects", undefined, basic)).status).toBe(401);
});

test("an archive holds every file, as a zip or a tar.gz", async ({ hub, server, site }) => {
  const folder = `WEB-${site.commit({ ".gitattributes": "README.md export-ignore\n" }).slice(0, 7)}`;
  await importProject(hub.api, { url: site.url, token: server.token });
  const download = (query, { headers } = hub.api) => fetch(`${hub.url}/api/projects/WEB/archive${query}`, { headers });

  const zip = await download("");
  expect(zip.headers.get("content-disposition")).toBe(`attachment; filename="${folder}.zip"`);
  expect(strFromU8(unzipSync(new Uint8Array(await zip.arrayBuffer()))[`${folder}/README.md`])).toBe("Hello\n");
  const input = Buffer.from(await (await download("?format=tar.gz")).arrayBuffer());
  expect(String(execFileSync("tar", ["-xzOf", "-", `${folder}/README.md`], { input }))).toBe("Hello\n");

  const refused = [download("?format=rar"), download("?ref=--output=x"), download("", await hub.addPerson("member"))];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([400, 404, 404]);
});
