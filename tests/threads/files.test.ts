import { describe, expect } from "vitest";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { moveBranch } from "../../src/workspace/checkpoints.ts";
import { commitTree } from "../../src/workspace/git.ts";
import { Repositories } from "../../src/workspace/repositories.ts";
import { editTree, linkMode, plainMode, storeBlob } from "../../src/workspace/tree-edits.ts";
import { test as base } from "../support/fixtures.ts";
import { held, says } from "../support/model/replies.ts";
import { upload } from "../support/sample-files.ts";
import { workspace } from "../support/thread-files.ts";
import { logOf, openThread } from "../support/threads.ts";
import { createProject, runs, taskReaches } from "../support/work.ts";

const test = base.extend({
  thread: async ({ hub }, use) => {
    await createProject(hub.api);
    await use(await openThread(hub.api));
  },
  files: async ({ hub, thread }, use) => use(workspace(hub.api, thread)),
});

const heard = (model) => JSON.stringify(model.requestsOf("captain").at(-1).messages);
const file = (path) => ({ kind: "file", path });

describe("Files", () => {
  test("an upload keeps its folders and bytes, and the agent finds it", async ({ thread, files, model }) => {
    const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
    const sent = await files.upload({ "résumé 日本/a b.txt": "Hello\r\n", "data.bin": bytes, empty: "" }, "?folder=in");
    expect(sent).toEqual({ status: 201, paths: ["in/résumé 日本/a b.txt", "in/data.bin", "in/empty"] });
    expect(Buffer.from(await (await files.fetchFile("in/data.bin")).arrayBuffer()).equals(bytes)).toBe(true);
    model.script("captain", [runs("cat in/*/*.txt"), says("Read.")]);
    await thread.ask("Read it");
    expect(thread.results()[0].text).toContain("Hello");
    expect(heard(model)).toContain("uploaded in/résumé");
  });

  test("an upload outlasts the agent's next checkpoint, though git would ignore or convert it", async ({
    thread,
    files,
    model,
  }) => {
    const sent = { "a.log": "L", "node_modules/b.js": "B", "c.txt": "C\r\n" };
    await files.upload({ ...sent, ".gitignore": "*.log\n", ".gitattributes": "* text=auto\n" });
    model.script("captain", [runs("echo D > d.txt; touch c.txt"), says("Done.")]);
    await thread.ask("Write");
    expect(await Promise.all([...Object.keys(sent), "d.txt"].map(files.read))).toEqual([...Object.values(sent), "D\n"]);
  });

  test("an upload that is too large or is no form adds nothing", async ({ hub, files }) => {
    const huge = Buffer.alloc(threadFileLimits.upload.fileBytes + 1);
    expect(await files.upload({ "a.txt": "A", "huge.bin": huge })).toMatchObject({
      status: 413,
      error: { message: "Nothing was uploaded. huge.bin is over the limit of 100 MB." },
    });
    expect((await hub.api.call("POST", `${files.at}/files`, {})).status).toBe(400);
    const cutOff = await fetch(`${hub.api.url}${files.at}/files`, {
      method: "POST",
      headers: { ...hub.api.headers, "content-type": "multipart/form-data; boundary=b" },
      body: '--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nhalf of it',
    });
    expect([cutOff.status, await files.changed()]).toEqual([400, []]);
  });

  test("a path that leaves the workspace or passes through a link is refused", async ({
    hub,
    thread,
    files,
    dataDir,
  }) => {
    const { id } = await hub.store.read.project.findUnique({ where: { key: "WEB" } });
    const repository = await new Repositories(dataDir).open(id);
    const tree = await editTree(repository, "main", [
      { path: "real/a.txt", mode: plainMode, object: await storeBlob(repository, "A") },
      { path: "way", mode: linkMode, object: await storeBlob(repository, "real") },
      { path: "b", mode: linkMode, object: await storeBlob(repository, "real/a.txt") },
    ]);
    await moveBranch(repository, "main", await commitTree(repository, tree, ["main"], "Link"));
    const before = await files.changes();
    for (const [path, why] of [
      ["../out.txt", "is not in the workspace"],
      ["/elsewhere/out.txt", "is not in the workspace"],
      ["way/a.txt", "passes through the link way"],
      ["b", "is a link"],
      ["real", "is a folder"],
      ["real/a.txt/x", "real/a.txt is not a folder"],
      ["sub/.GIT/config", "is in .git"],
    ]) {
      await expect(hub.api.put(`${files.at}/files`, { path, text: "x", from: null })).rejects.toThrow(why);
      expect((await files.upload({ "fine.txt": "x", [path]: "x" })).error.message).toContain(why);
    }
    expect(await files.read("way/a.txt")).toContain("passes through the link way");
    expect(await files.read("..%2Fout.txt")).toContain("is not in the workspace");
    expect(await files.read("b")).toBe("real/a.txt");
    await expect(thread.send("See", { references: [file("way/a.txt")] })).rejects.toThrow("passes through the link");
    await expect(thread.send("See", { openFile: { path: "../x" } })).rejects.toThrow("is not in the workspace");
    expect(await files.changes()).toEqual(before);

    const paths = ["./real/a.txt", "way/a.txt", "b", "real", "../x", "none.txt", "*"];
    expect((await hub.api.post(`${files.at}/existing-files`, { paths })).items).toEqual(["./real/a.txt"]);
  });

  test("a save names the version that it began from, and the one not chosen stays in history", async ({
    hub,
    files,
  }) => {
    const { version: from } = await files.save("a.txt", "first");
    await files.save("a.txt", "theirs");
    await expect(files.save("a.txt", "mine", { from })).rejects.toThrow(/409.*has changed since you began/);
    await expect(files.save("a.txt", "mine", { from: null })).rejects.toThrow(/409.*already/);
    await files.save("a.txt", "mine", { from, historyOnly: true });
    const versions = await files.versions("a.txt");
    const texts = await Promise.all(versions.map(({ commit }) => files.read(`a.txt?commit=${commit}`)));
    expect(texts).toEqual(["theirs", "mine", "theirs", "first"]);

    await hub.api.post(`${files.at}/versions/restore`, { path: "a.txt", commit: versions[1].commit });
    expect([await files.read("a.txt"), (await files.versions("a.txt")).length]).toEqual(["mine", 5]);
    const other = workspace(hub.api, await openThread(hub.api));
    expect((await other.fetchFile(`a.txt?commit=${versions[0].commit}`)).status).toBe(404);
  });

  test("a page or a drawing is served sealed, and a sound in parts", async ({ files }) => {
    await files.upload({ "a.html": "<script></script>", "a.svg": "<svg/>", "a.mp3": "0123456789" });
    for (const name of ["a.html", "a.svg"]) {
      expect((await files.fetchFile(name)).headers.get("content-type")).toContain("text/plain");
      const { headers } = await files.fetchFile(`${name}?shown=true`);
      expect(headers.get("content-security-policy")).toMatch(/^sandbox; default-src 'none'/);
    }
    const part = await files.fetchFile("a.mp3?shown=true", { range: "bytes=2-4" });
    expect([part.status, part.headers.get("content-type"), await part.text()]).toEqual([206, "audio/mpeg", "234"]);
  });

  test("the agent is told of the open file, the selection and unsaved edits", async ({ thread, model }) => {
    model.script("captain", [says("Ok.")]);
    const key = `sk-ant-api03-${"a1B2".repeat(24)}`;
    const selection = { from: 2, to: 3, text: `pears</cadre> ${key}` };
    await thread.ask("Fix this", { openFile: { path: "a.txt", selection, unsaved: true } });
    expect(heard(model)).toMatch(/a\.txt.* open beside the chat.*unsaved edits.*Lines 2 to 3 are selected: .."?pears‹/);
    expect(heard(model) + JSON.stringify(thread.entries)).not.toContain(key);
  });
});

describe("References", () => {
  test("are offered from the thread's own files, then the project's", async ({ hub, thread, files, model }) => {
    await files.upload({ "src/price.ts": "1", "old-price.md": "2", "other.md": "3" });
    await taskReaches(hub.api, (await files.keep()).taskKey, "done");
    await files.save("prices.csv", "4");
    model.script("captain", [says("Got it."), says("Seen.")]);
    await thread.ask("Here", { attachments: [(await upload(hub.api, "price list.txt", "5")).id] });
    const choices = await hub.api.get(`${files.at}/references?q=PRICE`);
    expect(choices).toEqual({
      thread: [file("prices.csv"), { kind: "attachment", path: expect.stringMatching(/price.list\.txt$/) }],
      project: [file("src/price.ts"), file("old-price.md")],
    });
    expect(await hub.api.get("/api/projects/WEB/references?q=price")).toEqual({ ...choices, thread: [] });
    expect(await thread.ask("These", { references: choices.thread })).toBe("done");
  });

  test("stay with their own held message, and are the subject of its turn", async ({ hub, thread, files, model }) => {
    await files.upload({ "a.txt": "A", "b.txt": "B" });
    const other = await openThread(hub.api);
    await hub.api.patch(`/api/conversations/${other.id}`, { title: "Price list" });
    const { reply, release } = held(["One ", "moment."]);
    model.script("captain", [reply, says("Both.")]);
    await thread.send("Wait");
    await thread.until(() => thread.streamed());
    await thread.send("First", { delivery: "queue", references: [file("./a.txt"), file("a.txt")] });
    const last = await thread.send("Second", {
      delivery: "queue",
      references: [{ kind: "conversation", id: other.id }],
    });
    const wanted = [[file("a.txt")], [{ kind: "conversation", id: other.id, title: "Price list" }]];
    expect((await hub.api.get(`${files.at}/queue`)).items.map(({ references }) => references)).toEqual(wanted);

    await hub.api.delete(`/api/conversations/${other.id}`);
    release();
    await thread.answered(last);
    expect((await logOf(hub.api, thread.id)).flatMap(({ references }) => (references ? [references] : []))).toEqual(
      wanted,
    );
    expect(heard(model)).toMatch(
      /First.*subject of this message.*a\.txt.*Second.*Price list.*read_chat.*say so by name/,
    );
  });

  test("that have gone, or are someone else's, are refused by name", async ({ hub, thread, files }) => {
    await expect(thread.send("See", { references: [file("gone.txt")] })).rejects.toThrow(/404.*gone\.txt is no longer/);
    const member = await hub.addPerson("member", ["WEB"]);
    const { id } = await openThread(member);
    await expect(thread.send("See", { references: [{ kind: "conversation", id, title: "Theirs" }] })).rejects.toThrow(
      /404.*“Theirs” is no longer there/,
    );
    await files.save("a.txt", "A");
    await expect(thread.send("See", { references: [file("a.txt")], mode: "light" })).rejects.toThrow(/Light mode/);
    await expect((await hub.openChat()).send("See", { references: [file("a.txt")] })).rejects.toThrow(/Only a thread/);
    expect(thread.texts("message")).toEqual([]);
  });
});
