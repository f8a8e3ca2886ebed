import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { renameSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { test } from "../support/fixtures.ts";
import { docx, png, postFile, textPdf, upload, wav, xlsx } from "../support/sample-files.ts";
import { onDisk } from "./support.ts";

const download = (api, id: string, more = {}) =>
  fetch(`${api.url}/api/files/${id}`, { headers: { ...api.headers, ...more } });
const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());
const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

/** An upload whose content the test sends itself. */
function beginUpload(api, more = {}) {
  const headers = { ...api.headers, "content-type": "multipart/form-data; boundary=edge", ...more };
  const sending = request(`${api.url}/api/files`, { method: "POST", headers }).on("error", () => {});
  sending.write('--edge\r\nContent-Disposition: form-data; name="file"; filename="a.bin"\r\n\r\nsome bytes');
  return sending;
}

test("a file of exactly the limit comes back byte for byte, and is private on disk", async ({ hub, dataDir }) => {
  const bytes = randomBytes(limits.attachment.bytes);
  const file = await upload(hub.api, "large.bin", bytes);

  expect(file).toMatchObject({ name: "large.bin", size: 100 * 2 ** 20 });
  expect((await bytesOf(await download(hub.api, file.id))).equals(bytes)).toBe(true);
  expect(onDisk(dataDir)).toEqual([file.id, `${file.id}/original`]);
  expect(onDisk(dataDir).map((name) => statSync(join(dataDir, "files", name)).mode & 0o777)).toEqual([0o700, 0o600]);
});

test.for([1, 2 ** 24])(
  "a file %i bytes over the limit is refused and leaves nothing",
  async (over, { hub, dataDir }) => {
    const response = await postFile(hub.api, "large.bin", Buffer.alloc(limits.attachment.bytes + over));

    expect(response.status).toBe(413);
    expect((await response.json()).error.message).toContain("100 MiB");
    expect(onDisk(dataDir)).toEqual([]);
  },
);

test("a declared length over the limit is refused before the content is sent", async ({ hub }) => {
  const sending = beginUpload(hub.api, { "content-length": 2 ** 32 });
  expect((await once(sending, "response"))[0].statusCode).toBe(413);
  sending.destroy();
});

test("with no declared length, the refusal comes at the limit", async ({ hub, dataDir }) => {
  const sending = beginUpload(hub.api);
  sending.write(Buffer.alloc(limits.attachment.bytes + 2 ** 20));
  expect((await once(sending, "response"))[0].statusCode).toBe(413);
  expect(onDisk(dataDir)).toEqual([]);
  sending.destroy();
});

test("a dropped connection leaves nothing", async ({ hub, dataDir }) => {
  const sending = beginUpload(hub.api);
  await eventually(() => expect(onDisk(dataDir)).toHaveLength(2));
  sending.destroy();
  await eventually(() => expect(onDisk(dataDir)).toEqual([]));
  expect(await hub.store.read.file.count()).toBe(0);
});

test.for([
  ["has no closing boundary", ""],
  [
    "holds two files",
    '\r\n--edge\r\nContent-Disposition: form-data; name="file"; filename="b"\r\n\r\nb\r\n--edge--\r\n',
  ],
])("a form that %s is refused and leaves nothing", async ([, rest], { hub, dataDir }) => {
  const [response] = await once(beginUpload(hub.api).end(rest), "response");
  expect(response.statusCode).toBe(400);
  expect(onDisk(dataDir)).toEqual([]);
});

test("a body that is no form is told what to send", async ({ hub }) => {
  const { status, body } = await hub.api.call("POST", "/api/files", { file: "x" });
  expect([status, body.error.message]).toEqual([400, expect.stringContaining("the field `file`")]);
});

test("a hub that is killed keeps what it acknowledged and clears the rest", async ({ hubProcess, dataDir }) => {
  const hub = await (await hubProcess()).start();
  const api = await hub.ownerApi();
  const kept = await upload(api, "kept.txt", "kept");
  await eventually(() => expect(onDisk(dataDir)).toContain(`${kept.id}/reading.json`));
  beginUpload(api);
  await eventually(() => expect(onDisk(dataDir).join()).toMatch(/incoming.*original/));
  await hub.kill("SIGKILL");

  await hub.start();
  expect(await (await download(api, kept.id)).text()).toBe("kept");
  expect(onDisk(dataDir).filter((name) => !name.startsWith(kept.id))).toEqual([]);
});

test("a crash between a file's commit and its move loses nothing", async ({ launch, dataDir }) => {
  const first = await launch();
  const { id } = await upload(first.api, "a.txt", "committed");
  await first.stop();
  renameSync(join(dataDir, "files", id), join(dataDir, "files/incoming", id));

  expect(await (await download((await launch()).api, id)).text()).toBe("committed");
});

test("a name is made safe as a relative path", async ({ hub }) => {
  const names = {
    "docs/a.txt": "docs/a.txt",
    "../../etc/./passwd": "etc/passwd",
    "/abs//x.txt": "abs/x.txt",
    "C:\\Users\\me\\plan.pdf": "Users/me/plan.pdf",
    "bill\u202efdp.exe": "billfdp.exe",
    ".\u200e./a\u0007.txt": "a.txt",
    "..": "file",
    ".env": ".env",
    "app/.git/config": "app/_git/config",
    "Отчёт 報告 e\u0301.csv": "Отчёт 報告 é.csv",
    [`sk-ant-${"a1B2".repeat(8)}.txt`]: "[hidden key].txt",
    [`${"報".repeat(200)}.xlsx`]: `${"報".repeat(83)}.xlsx`,
    [`${"d/".repeat(900)}a.md`]: `${"d/".repeat(510)}a.md`,
  };
  for (const [claimed, safe] of Object.entries(names)) expect((await upload(hub.api, claimed, "")).name).toBe(safe);
});

test("the bytes decide the type, and only pictures and sound are shown in place", async ({ hub }) => {
  const office = "application/vnd.openxmlformats-officedocument";
  for (const [bytes, mediaType, isInline] of [
    [await png(), "image/png", true],
    [wav(), "audio/wav", true],
    [textPdf("Hi"), "application/pdf"],
    [docx("Hi"), `${office}.wordprocessingml.document`],
    [xlsx({ A: [[1]] }), `${office}.spreadsheetml.sheet`],
    ["<!doctype html><script>alert(1)</script>", "text/plain"],
    ['<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>', "text/plain"],
    ["GIF89a=1;alert(1)", "text/plain"],
    ["BMI,Age\n21,40\n", "text/plain"],
  ]) {
    const file = await upload(hub.api, "photo.jpg", bytes, "image/jpeg");
    const response = await download(hub.api, file.id);
    expect(file.mediaType).toBe(mediaType);
    expect(await bytesOf(response)).toEqual(Buffer.from(bytes));
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": isInline ? mediaType : "application/octet-stream",
      "content-disposition": `${isInline ? "inline" : "attachment"}; filename="photo.jpg"`,
      "content-security-policy": "sandbox; default-src 'none'",
      "x-content-type-options": "nosniff",
      "cache-control": expect.stringMatching(/^private/),
    });
  }
});

test("a download keeps its name in any script, and can be taken in ranges", async ({ hub }) => {
  const { id } = await upload(hub.api, "docs/報告 é😀.txt", "0123456789");
  const response = await download(hub.api, id, { range: "bytes=2-4" });

  expect([response.status, await response.text()]).toEqual([206, "234"]);
  expect(response.headers.get("content-disposition")).toBe(
    `attachment; filename="__ __.txt"; filename*=UTF-8''${encodeURIComponent("報告 é😀.txt")}`,
  );
});

test("a file is its uploader's alone until it is attached where others can see it", async ({ hub }) => {
  await hub.api.post("/api/projects", { name: "Website", key: "WEB", template: "solo" });
  const { id: projectId } = await hub.store.read.project.findUnique({ where: { key: "WEB" } });
  const [uploader, colleague, outsider] = [
    await hub.addPerson("member", ["WEB"]),
    await hub.addPerson("viewer", ["WEB"]),
    await hub.addPerson("member"),
  ];
  const { id } = await upload(uploader, "a.txt", "ours");
  const statuses = () =>
    Promise.all([uploader, colleague, outsider, hub.api].map(async (api) => (await download(api, id)).status));
  expect(await statuses()).toEqual([200, 404, 404, 404]);
  expect(await (await download(outsider, id)).text()).toBe(await (await download(outsider, "none")).text());

  const attachments = { create: { path: "a.txt", fileId: id, messageId: "m" } };
  const data = { id: "c", kind: "run", title: "", projectId, audience: `project:${projectId}`, attachments };
  await hub.store.write(({ db }) => db.conversation.create({ data }));
  expect(await statuses()).toEqual([200, 200, 404, 200]);
});
