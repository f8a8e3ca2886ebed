import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { engines } from "../support/fixtures.ts";
import { forever, held } from "../support/model/replies.ts";
import { fileTask, finishes, readFile, resultsOfRun, runs, taskReaches, writes } from "../support/work.ts";
import { after, doTask, importProject, resume, settings, test } from "./fixtures.ts";

test("work starts from the remote's latest commit and is pushed to its default branch", async ({
  hub,
  server,
  site,
}) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  site.commit({ "news.txt": "Later\n" }, "Add news");
  hub.model.script("captain", [
    after(async () => expect(await readFile(hub.api, "news.txt")).toBe("Later\n"), writes("index.html", "Home")),
    finishes(),
  ]);
  await fileTask(hub.api);
  const task = await taskReaches(hub.api, "WEB-1", "done", "blocked");

  expect(task).toMatchObject({ status: "done", commit: site.tip() });
  expect(site.log()).toEqual(["WEB-1: Build the home page", "Add news", "First commit"]);
  expect(site.branches()).toEqual(["trunk"]);
  expect(await readFile(hub.api, "index.html")).toBe("Home");
});

test("a push that loses a race is merged again, and never forced", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  const races = ["GET", "POST"];
  server.intercept = ({ method, url }) => {
    if (url.endsWith("receive-pack") && method === races[0])
      site.commit({ [races.shift()]: "x" }, `Race the ${method}`);
  };
  expect(await doTask(hub, "a.txt", "A")).toMatchObject({ status: "done" });
  expect(site.log()).toEqual(["WEB-1: Write a.txt", "Race the POST", "Race the GET", "First commit"]);
});

test("a rejected push blocks with the remote's words, and Resume delivers the same work", async ({
  hub,
  server,
  site,
}) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  site.rejectPushes(`GH006: Protected branch update failed for ${server.token}`);
  const { status, note } = await doTask(hub, "a.txt", "A");
  expect([status, note]).toEqual([
    "blocked",
    expect.stringMatching(/push to trunk was refused.*GH006.*No work is lost/s),
  ]);
  expect(note).not.toContain(server.token);
  await expect(readFile(hub.api, "a.txt")).rejects.toThrow("404");

  site.rejectPushes(null);
  expect(await resume(hub.api)).toMatchObject({ status: "done" });
  expect(site.read("a.txt")).toBe("A");
});

test("a token that is revoked or cannot write blocks the task until it is replaced", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  const revoke = () => Object.assign(server, { token: "the-next-token" });
  expect((await doTask(hub, "a.txt", "A", revoke)).note).toContain("refused the token");
  expect((await hub.api.get(settings)).remote.error).toContain("refused the token");

  await hub.api.patch(settings, { token: server.readOnlyToken });
  expect((await resume(hub.api)).note).toContain("but not write to it");
  expect((await hub.api.patch(settings, { token: server.token })).remote.error).toBeNull();
  expect(await resume(hub.api)).toMatchObject({ status: "done" });
  expect(site.read("a.txt")).toBe("A");
});

test("a moment's outage, and a push whose answer is lost, need nobody", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  let outages = 1;
  server.intercept = ({ socket }, response) => {
    server.afterPush = () => socket.destroy();
    return outages-- > 0 && Boolean(response.writeHead(503).end());
  };
  expect(await doTask(hub, "a.txt", "A")).toMatchObject({ status: "done" });
  expect(site.log()).toEqual(["WEB-1: Write a.txt", "First commit"]);
});

test("a crash between the push and its record merges once", async ({ hubProcess, model, server, site }) => {
  const hub = await (await hubProcess("builtin", server.env)).start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider());
  await importProject(api, { url: site.url, token: server.token });
  const killed = new Promise((resolve) => {
    server.afterPush = () => hub.kill("SIGKILL").then(resolve);
  });
  model.script("captain", [writes("a.txt", "A"), finishes()]);
  await fileTask(api);
  await killed;

  await hub.start();
  expect(await taskReaches(api, "WEB-1", "done", "blocked")).toMatchObject({ status: "done", commit: site.tip() });
  expect(site.log()).toEqual(["WEB-1: Build the home page", "First commit"]);
  expect(hub.output).not.toContain(server.token);
});

test("a remote that hangs does not hold up a restart, or block the task", async ({ hub, launch, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  const hanging = new Promise((resolve) => {
    server.intercept = ({ url }) => url.endsWith("receive-pack") && new Promise(() => resolve());
  });
  hub.model.script("captain", [writes("a.txt", "A"), finishes()]);
  await fileTask(hub.api);
  await hanging;
  server.intercept = undefined;
  const { api } = await launch({ env: server.env });
  expect(await taskReaches(api, "WEB-1", "done", "blocked")).toMatchObject({ status: "done" });
});

test("tasks that start together share a fetch", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  const fetches = () => server.requests.filter(({ method }) => method === "GET").length;
  const first = held(["Nearly"], finishes());
  hub.model.script("captain", [first.reply]);
  await fileTask(hub.api);
  for (const title of ["a", "b", "c", "d", "e"]) await fileTask(hub.api, title, { dependsOn: ["WEB-1"] });
  await taskReaches(hub.api, "WEB-1", "running");
  hub.model.script("captain", Array(5).fill({ holdUntil: forever }));
  const before = fetches();
  first.release();
  for (const number of [2, 3, 4, 5, 6]) await taskReaches(hub.api, `WEB-${number}`, "running");
  // One is for WEB-1's own merge.
  expect(fetches() - before).toBeLessThanOrEqual(3);
});

test("a renamed default branch is followed", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  site.git("branch", "-m", "trunk", "stable");
  await doTask(hub, "a.txt", "A");
  expect([site.branches(), site.read("a.txt", "stable")]).toEqual([["stable"], "A"]);
});

test("a branch that was chosen and then deleted is not replaced by the default", async ({ hub, server, site }) => {
  site.git("branch", "staging", "trunk");
  await importProject(hub.api, { url: site.url, token: server.token, branch: "staging" });
  const task = await doTask(hub, "a.txt", "A", () => site.git("branch", "-D", "staging"));
  expect(site.files()).toEqual(["README.md"]);
  expect(task).toMatchObject({ status: "blocked", note: expect.stringContaining("no longer has the branch staging") });

  await hub.api.patch(settings, { branch: "trunk" });
  expect(await resume(hub.api)).toMatchObject({ status: "done" });
  expect(site.files()).toEqual(["README.md", "a.txt"]);
});

test.for(["main", "none"])(
  "following another branch carries over only the work that the hub alone has (delivery %s)",
  async (delivery, { hub, server, site }) => {
    site.git("branch", "release", "trunk");
    site.commit({ "unreleased.txt": "Not yet" });
    await importProject(hub.api, { url: site.url, token: server.token, delivery });
    await doTask(hub, "a.txt", "A");
    await hub.api.patch(settings, { branch: "release", delivery: "main" });
    await doTask(hub, "b.txt", "B");
    expect(site.files("release")).toEqual(["README.md", ...(delivery === "none" ? ["a.txt"] : []), "b.txt"]);
    expect(site.log("release")).not.toContain("Change files");
  },
);

test("a forced push is not undone by the work that only the hub had", async ({ hub, server, site }) => {
  site.commit({ "leak.txt": "oops" }, "Leak a secret");
  await importProject(hub.api, { url: site.url, token: server.token, delivery: "none" });
  await doTask(hub, "a.txt", "A");
  site.git("update-ref", "refs/heads/trunk", "trunk^");
  await hub.api.patch(settings, { delivery: "main" });
  expect(site.files()).toEqual(["README.md", "a.txt"]);
  expect(site.log()).not.toContain("Leak a secret");
});

test("what a forced push removed does not come back from the branch on which work gathers", async ({
  hub,
  server,
  site,
}) => {
  const first = site.tip();
  site.commit({ "leak.txt": "oops" });
  await importProject(hub.api, { url: site.url, token: server.token, delivery: "branch" });
  await doTask(hub, "a.txt", "A");
  site.git("update-ref", "refs/heads/trunk", "cadre/main");
  await hub.api.post(`${settings}/fetch`);
  site.git("update-ref", "refs/heads/trunk", first);
  expect(await doTask(hub, "b.txt", "B")).toMatchObject({ status: "done" });
  expect(site.files("cadre/main")).toEqual(["README.md", "b.txt"]);
});

test("what a forced push removed is not brought back unasked", async ({ hub, server, site }) => {
  site.commit({ "leak.txt": "oops" });
  await importProject(hub.api, { url: site.url, token: server.token });
  const rewind = () => site.git("update-ref", "refs/heads/trunk", "trunk^");
  expect((await doTask(hub, "a.txt", "A", rewind)).note).toContain("history was rewritten");
  expect(site.files()).toEqual(["README.md"]);

  await doTask(hub, "b.txt", "B");
  expect(site.files()).toEqual(["README.md", "b.txt"]);
  expect(await resume(hub.api)).toMatchObject({ status: "done" });
});

test("work that is kept in the hub is never pushed, and still takes in the remote's", async ({ hub, server, site }) => {
  server.isPublic = true;
  await importProject(hub.api, { url: site.url, delivery: "none" });
  await doTask(hub, "a.txt", "A");
  site.commit({ "news.txt": "Later" });
  await hub.api.post(`${settings}/fetch`);
  expect([await readFile(hub.api, "a.txt"), await readFile(hub.api, "news.txt")]).toEqual(["A", "Later"]);
  expect(server.requests.filter(({ url }) => url.endsWith("receive-pack"))).toEqual([]);

  site.commit({ "a.txt": "Other" });
  await expect(hub.api.post(`${settings}/fetch`)).rejects.toThrow("have both changed a.txt");
  expect(await readFile(hub.api, "a.txt")).toBe("A");
});

test("a push too large for one buffer arrives whole", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  const blob = randomBytes(1_500_000).toString("base64");
  site.commit({ "big.txt": blob });
  await hub.api.post(`${settings}/fetch`);
  const mirror = server.create("acme/mirror");
  await hub.api.patch(settings, { url: mirror.url });
  expect(mirror.tip()).toBe(site.tip());
});

const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"4d".repeat(32)}\nsize 12345\n`;

for (const { engine, present } of engines) {
  test.runIf(present)(
    `on ${engine}, submodules and LFS files are named at import and left intact, and the token stays out`,
    async ({ launch, server, site }) => {
      site.commit({
        ".gitmodules": '[submodule "theme"]\n\tpath = vendor/theme\n\turl = ../theme.git\n',
        ".gitattributes": "*.psd filter=lfs diff=lfs merge=lfs -text\n",
        "vendor/theme": { submodule: "1".repeat(40) },
        "art/logo.psd": pointer,
      });
      const hub = await launch({ engine, env: server.env });
      await importProject(hub.api, { url: site.url, token: server.token });
      expect((await hub.api.get(settings)).remote.findings).toMatchObject([
        { kind: "submodules", paths: ["vendor/theme"] },
        { kind: "lfs", paths: ["art/logo.psd"] },
      ]);
      expect((await hub.api.get("/api/projects/WEB/tree?path=vendor/theme")).items).toEqual([]);

      const [written] = await resultsOfRun(hub, [
        writes("vendor/theme/mine.css", "lost"),
        after(() => site.commit({ "vendor/theme": { submodule: "2".repeat(40) } }), writes("a.txt", "A")),
      ]);
      expect(written.text).toMatch(/not.*vendor\/theme\/|vendor\/theme\/.*not/is);
      const [seen] = await resultsOfRun(hub, [
        runs("ls -A vendor/theme; cat art/logo.psd .git/config; env"),
        runs("rm -r vendor; echo B > b.txt"),
      ]);
      expect(seen.text).toContain(pointer);
      expect(seen.text).not.toContain("mine.css");

      expect(site.git("diff", "--name-only", "trunk~2", "trunk")).toBe("a.txt\nb.txt");
      expect([site.tip("trunk:vendor/theme"), site.read("art/logo.psd")]).toEqual(["2".repeat(40), pointer]);
      expect(JSON.stringify(hub.model.requests)).not.toContain(server.token);
    },
  );
}
