import { execFileSync } from "node:child_process";
import { describe, expect } from "vitest";
import { repositoryPath } from "../../src/workspace/repositories.ts";
import { test } from "../support/fixtures.ts";
import { held, says } from "../support/model/replies.ts";
import { workspace } from "../support/thread-files.ts";
import { filesOf, openThread } from "../support/threads.ts";
import {
  approves,
  blocks,
  createProject,
  openRun,
  readFile,
  runs,
  setPolicy,
  taskReaches,
  writes,
} from "../support/work.ts";

const poem = (first = "one", last = "nine") => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

async function begin(api) {
  const thread = await openThread(api);
  return { thread, files: workspace(api, thread) };
}

/** Puts files on WEB's main, through a thread of their own. */
async function land(api, contents) {
  const { files } = await begin(api);
  await files.upload(contents);
  await taskReaches(api, (await files.keep()).taskKey, "done");
}

async function gitOf(hub, dataDir) {
  const { id } = await hub.store.read.project.findUnique({ where: { key: "WEB" } });
  return (...args) => execFileSync("git", ["-C", repositoryPath(dataDir, id), ...args], { encoding: "utf8" }).trim();
}

test("changes are counted in lines, with no diff for a binary or a file over 2 MB", async ({ hub: { api } }) => {
  await createProject(api);
  const big = (size, last) => `${"a line of text\n".repeat(size / 15)}${last}\n`;
  await land(api, { "a.txt": poem(), "big.txt": big(2.1e6, "x"), "fair.txt": big(1.5e6, "x") });
  const { files } = await begin(api);
  expect(await files.changed()).toEqual([]);
  await files.upload({
    "a.txt": `${poem("uno")}ten\n`,
    "b.bin": Buffer.from([0, 1, 2]),
    "big.txt": big(2.1e6, "y"),
    "fair.txt": big(1.5e6, "y"),
  });
  expect((await files.changes("?patches=true")).files).toMatchObject([
    { path: "a.txt", added: 2, removed: 1, patch: expect.stringContaining("-one\n+uno") },
    { path: "b.bin", binary: true, patch: null },
    { path: "big.txt", added: 1, removed: 1, patch: null },
    { path: "fair.txt", patch: expect.stringContaining("-x\n+y") },
  ]);
});

test("a rename, a deletion and a mode are each undone or kept alone", async ({ hub, model, dataDir }) => {
  const { api } = hub;
  await createProject(api);
  await land(api, { "a.txt": poem(), "b.txt": "B", "run.sh": "true", notes: "a file" });
  const git = await gitOf(hub, dataDir);
  const { thread, files } = await begin(api);
  const command = "mv a.txt c.txt; rm b.txt notes; chmod +x run.sh; mkdir notes; echo other > notes/n.txt";
  model.script("captain", [runs(command), says("Done."), runs("ls"), says("Seen.")]);
  await thread.ask("Tidy up");

  await files.undo({ paths: ["c.txt"] });
  await files.undo({ paths: ["notes/n.txt"] });
  expect(await files.changed()).toEqual(["deleted b.txt", "modified run.sh"]);
  await taskReaches(api, (await files.keep({ paths: ["run.sh"] })).taskKey, "done");
  expect(git("ls-tree", "main")).toMatch(/a\.txt\n.*b\.txt\n.*notes\n100755 .*run\.sh$/);
  await files.undo();
  expect(await files.changed()).toEqual([]);

  await thread.ask("Look");
  expect(thread.results().at(-1).text).toMatch(/a\.txt\s+b\.txt\s+notes\s+run\.sh/);
  expect(JSON.stringify(model.requestsOf("captain").at(-1).messages)).toContain("undid the changes to c.txt");
});

test("one file is never kept or undone at the cost of its neighbours", async ({ hub: { api }, model }) => {
  await createProject(api);
  await land(api, { notes: "a file", "old/a.txt": "A", "old/b.txt": "B" });
  const { thread, files } = await begin(api);
  const command = "rm -r notes old; mkdir notes; echo 1 > notes/1.txt; echo 2 > notes/2.txt; echo now > old";
  model.script("captain", [runs(command), says("Done.")]);
  await thread.ask("Swap them");

  await expect(files.undo({ paths: ["notes/1.txt"] })).rejects.toThrow(/409.*would also remove notes\/2\.txt/);
  await expect(files.keep({ paths: ["old/a.txt"] })).rejects.toThrow(/409.*would also remove old\/b\.txt/);
  await files.undo({ paths: ["notes", "old"] });
  expect(await files.changed()).toEqual([]);
});

test("nothing is kept, undone, saved or uploaded during a reply", async ({ hub: { api }, model }) => {
  await createProject(api);
  const { thread, files } = await begin(api);
  const { reply, release } = held(["Nearly ", "done."]);
  model.script("captain", [writes("a.txt", "A"), reply]);
  const sent = await thread.send("Write");
  await thread.until(() => thread.streamed());
  for (const attempt of [files.keep, files.undo, files.update, () => files.save("a.txt", "mine")])
    await expect(attempt()).rejects.toThrow(/409.*The agent is at work/);
  expect((await files.upload({ "b.txt": "B" })).status).toBe(409);
  release();
  await thread.answered(sent);
  expect(await filesOf(api, thread.id)).toEqual({ "a.txt": "A" });
});

describe("Keep", () => {
  test("passes review, and publishes only the kept files", async ({ hub, model, dataDir }) => {
    const { api } = hub;
    await createProject(api, "WEB", "software");
    const { thread, files } = await begin(api);
    await api.patch(files.at, { title: "Private plans" });
    model.script("captain", [writes("a.txt", "A"), writes("diary.txt", "secret"), says("Done.")]);
    model.script("qa", [approves()]);
    await thread.ask("Private words");

    expect(await files.keep({ paths: ["a.txt"] })).toEqual({ taskKey: "WEB-1" });
    await thread.waitFor("WEB-1 completed");
    expect(thread.receipts()).toEqual(["Created WEB-1", "WEB-1 completed"]);
    expect(model.requestsOf("qa")).toHaveLength(1);
    const task = await (await hub.addPerson("member", ["WEB"])).get("/api/tasks/WEB-1");
    const shared = (await gitOf(hub, dataDir))("log", "-p", "main", task.submitted);
    expect(shared).toContain("WEB-1: Add a.txt");
    expect(shared + JSON.stringify([task, model.requestsOf("qa")])).not.toMatch(/Private (plans|words)|diary/);
    expect([await readFile(api, "a.txt"), await files.changed()]).toEqual(["A", ["added diary.txt"]]);

    const { setAside } = await api.post(`${files.at}/restore`, { entryId: null });
    expect(setAside.lasting).toEqual(["Kept a.txt as WEB-1"]);
  });

  test("that fails the project's check goes to an agent, and not to main as it is", async ({ hub: { api }, model }) => {
    await createProject(api);
    await land(api, { "a.txt": "good" });
    await setPolicy(api, { check: "grep -q good a.txt" });
    const { thread, files } = await begin(api);
    await files.save("a.txt", "broken");
    model.script("WEB-2", [runs("cat a.txt"), blocks("The check wants other words.")]);
    await files.keep();
    await thread.waitFor("WEB-2 blocked");
    expect((await openRun(api, "WEB-2")).results()[0].text).toContain("broken");
    expect(await readFile(api, "a.txt")).toBe("good");
  });

  test("pressed twice, keeps once; and refuses files that changed since they were shown", async ({ hub: { api } }) => {
    await createProject(api);
    const { files } = await begin(api);
    await files.save("a.txt", "A");
    const { head } = await files.changes();
    await files.save("a.txt", "B");
    await expect(files.keep({ head })).rejects.toThrow(/409.*changed since you looked/);
    const presses = await Promise.allSettled([files.keep(), files.keep()]);
    expect(presses.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    await expect(files.keep()).rejects.toThrow(/409.*no changes/);
    expect((await api.get("/api/projects/WEB/tasks")).items).toHaveLength(1);
  });

  test("of the same file again waits for the first to land, and then works", async ({ hub: { api } }) => {
    await createProject(api);
    await setPolicy(api, { review: "person" });
    const approve = async (key) => {
      const { submitted } = await taskReaches(api, key, "person_review");
      await api.post(`/api/tasks/${key}/review`, { verdict: "approve", commit: submitted });
      await taskReaches(api, key, "done");
    };
    const { files } = await begin(api);
    await files.save("a.txt", "first");
    await files.keep();
    await files.upload({ "a.txt": "second", "b.txt": "B" });
    await expect(files.keep()).rejects.toThrow(/409.*a\.txt is still on its way to main, as WEB-1/);
    await expect(files.update()).rejects.toThrow(/409.*WEB-1 is still on its way/);
    await files.keep({ paths: ["b.txt"] });
    await approve("WEB-2");
    await expect(readFile(api, "a.txt")).rejects.toThrow(/404/);
    await approve("WEB-1");
    await approve((await files.keep()).taskKey);
    expect([await readFile(api, "a.txt"), await files.changes()]).toMatchObject(["second", { files: [], keeps: [] }]);
  });

  test("whose task is cancelled shows its files as changes again", async ({ hub: { api } }) => {
    await createProject(api);
    await setPolicy(api, { review: "person" });
    const { files } = await begin(api);
    await files.upload({ "a.txt": "A", "b.txt": "B" });
    await files.keep();
    expect(await files.changes()).toMatchObject({ files: [], keeps: [{ taskKey: "WEB-1", state: "open" }] });
    await api.post("/api/tasks/WEB-1/cancel");
    expect((await files.changes()).keeps).toMatchObject([{ taskKey: "WEB-1", state: "cancelled" }]);
    expect(await files.changed()).toEqual(["added a.txt", "added b.txt"]);

    await setPolicy(api, { review: "none" });
    await taskReaches(api, (await files.keep({ paths: ["a.txt"] })).taskKey, "done");
    expect(await files.changed()).toEqual(["added b.txt"]);
    await files.update();
    expect([await files.changed(), await files.read("b.txt")]).toEqual([["added b.txt"], "B"]);
  });

  test("that conflicts with main is refused by name, until the thread is updated and mended", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    await createProject(api);
    await land(api, { "a.txt": poem(), "b.txt": poem() });
    const { thread, files } = await begin(api);
    await files.upload({ "a.txt": poem("mine"), "b.txt": poem("mine") });
    await land(api, { "a.txt": poem("theirs"), "b.txt": poem("one", "theirs"), "c.txt": "C" });

    await expect(files.keep()).rejects.toThrow(/409.*main has changed a\.txt in the same places.*Update from main/);
    await taskReaches(api, (await files.keep({ paths: ["b.txt"] })).taskKey, "done");
    expect(await readFile(api, "b.txt")).toBe(poem("mine", "theirs"));

    expect(await files.update()).toEqual({ conflicts: ["a.txt"] });
    expect([await files.changed(), await files.read("c.txt")]).toEqual([["modified a.txt"], "C"]);
    await expect(files.keep()).rejects.toThrow(/409.*a\.txt still has conflict markers/);
    model.script("captain", [runs("cat a.txt"), writes("a.txt", poem("both")), says("Settled.")]);
    await thread.ask("Settle it");
    expect(thread.results()[0].text).toMatch(/<{7}.*\nmine\n={7}\ntheirs/);
    await taskReaches(api, (await files.keep()).taskKey, "done");
    expect(await readFile(api, "a.txt")).toBe(poem("both"));
  });

  test("is refused to a member at HQ, and a thread's files to everyone else", async ({ hub }) => {
    await createProject(hub.api);
    const member = await hub.addPerson("member", ["WEB"]);
    const files = workspace(member, await openThread(member, {}));
    await files.save("a.txt", "A");
    expect((await files.changes()).cannotKeep).toContain("Only an admin can keep changes into HQ");
    await expect(files.keep()).rejects.toThrow(/403.*into HQ/);
    await expect(files.update()).rejects.toThrow(/403/);
    for (const route of ["changes", "files/a.txt", "versions?path=a.txt", "references"])
      expect((await hub.api.call("GET", `${files.at}/${route}`)).status).toBe(404);

    const viewer = await hub.addPerson("viewer", ["WEB"]);
    const seen = workspace(viewer, await openThread(viewer));
    await expect(seen.save("a.txt", "A")).rejects.toThrow(/403/);
    expect((await seen.upload({ "a.txt": "A" })).status).toBe(403);
  });
});
