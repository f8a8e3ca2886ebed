import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test as base, engines } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import {
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";

// What every engine must do, seen as an agent sees it.
for (const { engine, present } of engines) {
  const test = base.extend({
    hub: async ({ launch }, use) => {
      const hub = await launch({ engine });
      await createProject(hub.api);
      await use(hub);
    },
  });
  const textsOf = async (hub, replies) => (await resultsOfRun(hub, replies)).map(({ text }) => text);
  const filesOnMain = async (hub, key = "WEB-1") =>
    (await hub.api.get(`/api/tasks/${key}/diff`)).files.map(({ path }) => path);

  describe.runIf(present)(engine, () => {
    test("gives back both streams exactly, with the true exit code", async ({ hub }) => {
      const [both, zero, piped] = await textsOf(hub, [
        runs("echo 'né 日本'; echo oops >&2; exit 3"),
        runs("printf 'a\\0b'; exit 1"),
        runs("cat <<'EOF' | sed s/a/b/\n  a $x\nEOF"),
      ]);
      expect(both.split("\n").sort()).toEqual(["[Exit code 3]", "né 日本", "oops"]);
      expect([zero, piped]).toEqual(["a\uFFFDb\n[Exit code 1]", "  b $x\n[Exit code 0]"]);
    });

    test("keeps characters whole in long output, gives the model its head and tail, and people all of it", async ({
      hub,
    }) => {
      const [result] = await resultsOfRun(hub, [runs("seq 1 40000 | sed 's/$/ 日本/'")]);
      expect(Buffer.byteLength(result.text)).toBeLessThanOrEqual(32 * 1024);
      expect(result.text).toMatch(/^1 日本\n.*bytes left out.*40000 日本\n\[Exit code 0\]$/s);
      const { id } = await openRun(hub.api, "WEB-1");
      const all = await hub.api.get(`/api/conversations/${id}/outputs/${result.tool.id}`);
      expect(all === Array.from({ length: 40_000 }, (_, index) => `${index + 1} 日本\n`).join("")).toBe(true);
    });

    test("ends a command that runs out of time, and goes on", async ({ hub }) => {
      const results = await textsOf(hub, [
        writes("a", "kept"),
        runs("sleep 600", { timeoutSeconds: 0.5 }),
        runs("cat a"),
      ]);
      expect(results.slice(1)).toEqual([expect.stringContaining("Timed out after 0.5 seconds"), "kept\n[Exit code 0]"]);
    });

    test("lets go at Stop, and resumes from the last checkpoint", async ({ hub }) => {
      hub.model.script("captain", [writes("a", "kept"), runs("echo half > a; sleep 600"), runs("cat a"), finishes()]);
      await fileTask(hub.api);
      const run = await openRun(hub.api, "WEB-1");
      await run.until(() => run.entries.some(({ tool }) => tool?.command));
      await run.stop();
      await taskReaches(hub.api, "WEB-1", "paused");
      await run.ask("Carry on.");
      expect(
        run
          .results()
          .map(({ text }) => text)
          .slice(1, 3),
      ).toEqual([expect.stringMatching(/^Interrupted/), "kept\n[Exit code 0]"]);
    });

    test("keeps what commands make, move and delete, and says what it will not keep", async ({ hub }) => {
      const [first, second] = await textsOf(hub, [
        runs(
          "mkdir -p node_modules/x lib dist; echo 1 > node_modules/x/i.js; echo 1 > lib/a; echo 1 > gone; echo dist > .gitignore; echo 1 > dist/app",
        ),
        runs("rm gone; mv lib/a 'b é'; rm -r lib; echo now-a-file > lib"),
      ]);
      expect([first, second]).toEqual([
        "[Exit code 0]\n[Not kept, as dependencies, in a submodule or by .gitignore: dist/, node_modules/]",
        "[Exit code 0]",
      ]);
      expect(await filesOnMain(hub)).toEqual([".gitignore", "b é", "lib"]);
    });

    test("drops a file that is ignored only after it was made, and says so each time that one is written", async ({
      hub,
    }) => {
      const results = await textsOf(hub, [
        writes(".env", "SECRET=1"),
        writes(".gitignore", ".env"),
        writes(".env", "SECRET=2"),
      ]);
      expect(results.slice(1)).toEqual(Array(2).fill(expect.stringMatching(/Not kept.*: \.env\]$/)));
      expect(await filesOnMain(hub)).toEqual([".gitignore"]);
    });

    test("flattens a nested repository, and leaves none for the next task", async ({ hub }) => {
      const repository = (dir) =>
        `mkdir -p ${dir}/.git/objects ${dir}/.git/refs; echo 'ref: refs/heads/main' > ${dir}/.git/HEAD; echo 1 > ${dir}/file`;
      await textsOf(hub, [runs(`${repository("app")}; ${repository("app/inner")}`)]);
      expect(await filesOnMain(hub)).toEqual(["app/file", "app/inner/file"]);
      expect(await textsOf(hub, [runs("ls -A app")])).toEqual(["file\ninner\n[Exit code 0]"]);
    });

    test("starts each task from main, whatever the last one left in the sandbox", async ({ hub }) => {
      await textsOf(hub, [writes("merged", "1")]);
      hub.model.script("captain", [
        runs("echo 2 > merged; echo 1 > stray"),
        callsTool("block_task", { reason: "Stuck." }),
      ]);
      await fileTask(hub.api);
      await taskReaches(hub.api, "WEB-2", "blocked");
      expect(await textsOf(hub, [runs("ls; cat merged")])).toEqual(["merged\n1\n[Exit code 0]"]);
    });

    test("cannot read or write the host's files, by path or by link", async ({ hub, dataDir }) => {
      const [secret, planted] = [join(dataDir, "secret.txt"), join(dataDir, "planted.txt")];
      writeFileSync(secret, "HOST-ONLY");
      const results = await textsOf(hub, [
        runs(
          `cat ${secret} ../../../secret.txt; echo 1 > ${planted}; echo 1 > ../../../planted.txt; ln -s ${dataDir} out; cat out/secret.txt`,
        ),
        ...[secret, "../../../secret.txt", "out/secret.txt"].map((path) => callsTool("read_file", { path })),
        ...[planted, "../../../planted.txt", ".git/config"].map((path) => writes(path, "1")),
      ]);
      expect(results.join()).not.toContain("HOST-ONLY");
      expect(results.slice(4)).toEqual(
        [/not in the workspace/, /not in the workspace/, /inside .git/].map((words) => expect.stringMatching(words)),
      );
      expect(existsSync(planted)).toBe(false);
    });

    test("cannot reach a server on the host's loopback", async ({ hub }) => {
      const [result] = await textsOf(hub, [runs(`curl -sS --max-time 3 ${hub.url}/healthz`)]);
      expect(result).toMatch(/Failed to connect|command not found/);
    });

    test("keeps one person's chat apart from the project's runs", async ({ hub }) => {
      hub.model.script("ceo", [
        runs("mkdir node_modules; echo private > node_modules/note; echo private > /tmp/note", { project: "WEB" }),
        says("Done."),
      ]);
      await (await hub.openChat()).ask("Note this");
      const [result] = await textsOf(hub, [runs("cat node_modules/note /tmp/note"), writes("a", "1")]);
      expect([result.includes("private"), await readFile(hub.api, "a")]).toEqual([false, "1"]);
    });
  });
}
