import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { gitIn, ServedRepository } from "../support/git/server.ts";
import { readFile } from "../support/work.ts";
import { test as base, doTask, importProject, resume, settings, tryImport } from "./fixtures.ts";

const test = base.extend({
  /** A person's working copy, with hooks that leave a mark if they run. */
  copy: async ({ server, site }, use) => {
    const dir = join(server.root, "my site");
    gitIn(server.root, ["clone", "--quiet", "--template=", site.dir, dir]);
    const mark = join(server.root, "hook-ran");
    mkdirSync(join(dir, ".git/hooks"));
    for (const hook of ["pre-receive", "update", "post-receive", "reference-transaction", "push-to-checkout"])
      writeFileSync(join(dir, ".git/hooks", hook), `#!/bin/sh\ntouch ${mark}\n`, { mode: 0o755 });
    await use({ dir, git: (...args) => gitIn(dir, ["-c", "core.hooksPath=/dev/null", ...args]).trim() });
    expect(existsSync(mark), "a hook ran").toBe(false);
  },
});

test("a working copy gets the work on a branch of its own, and its files are left alone", async ({ hub, copy }) => {
  await importProject(hub.api, { path: copy.dir });
  await doTask(hub, "a.txt", "A");
  writeFileSync(join(copy.dir, "mine.txt"), "Mine");
  copy.git("add", ".");
  copy.git("commit", "-m", "Add mine");
  await doTask(hub, "b.txt", "B");

  expect(copy.git("ls-tree", "--name-only", "cadre/main")).toBe("README.md\na.txt\nb.txt\nmine.txt");
  expect([copy.git("log", "-1", "--format=%s"), copy.git("status", "--porcelain")]).toEqual(["Add mine", ""]);

  copy.git("mv", "mine.txt", "renamed.txt");
  copy.git("commit", "--amend", "-m", "Add renamed");
  await hub.api.post(`${settings}/fetch`);
  expect([await readFile(hub.api, "renamed.txt"), await readFile(hub.api, "b.txt")]).toEqual(["Mine", "B"]);
  await expect(readFile(hub.api, "mine.txt")).rejects.toThrow("404");

  new ServedRepository(copy.dir, "", "cadre/main").commit({ "a.txt": "Polished" });
  await doTask(hub, "c.txt", "C");
  expect(["a.txt", "c.txt"].map((path) => copy.git("show", `cadre/main:${path}`))).toEqual(["Polished", "C"]);
});

test("a branch that is checked out is never written, whatever the repository allows", async ({ hub, copy }) => {
  copy.git("config", "receive.denyCurrentBranch", "updateInstead");
  await importProject(hub.api, { path: join(copy.dir, ".git"), delivery: "main" });
  expect((await doTask(hub, "a.txt", "A")).note).toContain("trunk is checked out");
  expect(existsSync(join(copy.dir, "a.txt"))).toBe(false);

  copy.git("switch", "-c", "other");
  expect(await resume(hub.api)).toMatchObject({ status: "done" });
  expect(copy.git("show", "trunk:a.txt")).toBe("A");
});

test("a bare repository gets the work on its default branch", async ({ hub, site }) => {
  await importProject(hub.api, { path: site.dir });
  await doTask(hub, "a.txt", "A");
  expect(site.read("a.txt")).toBe("A");
});

test("a path that is no whole repository is refused with the remedy", async ({ hub, dataDir, server, site }) => {
  site.commit({ "a.txt": "A" });
  gitIn(server.root, ["clone", "--quiet", "--depth=1", `file://${site.dir}`, "shallow"]);
  for (const [path, message] of [
    ["site", "whole path"],
    [join(server.root, "missing"), "There is no folder"],
    [server.root, "git init"],
    [join(site.dir, "HEAD"), "not the top folder"],
    [dataDir, "Cadre's own"],
    [join(server.root, "shallow"), "--unshallow"],
  ])
    expect((await tryImport(hub.api, { path })).body.error.message).toContain(message);
});
