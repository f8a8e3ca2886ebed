import { readdirSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { expect } from "vitest";
import { test } from "../repositories/fixtures.ts";
import { createProject } from "../support/work.ts";
import { addSkill, fileOf, install, namesIn, skillText, upload } from "./support.ts";

const main = strToU8(skillText("pdf"));

test("the org's skills are for admins to change, and a project's for its members", async ({ hub }) => {
  await createProject(hub.api);
  const [member, viewer, stranger] = await Promise.all([
    hub.addPerson("member", ["WEB"]),
    hub.addPerson("viewer", ["WEB"]),
    hub.addPerson("member"),
  ]);
  const ofOrg = await addSkill(hub.api, "tone");
  const own = await addSkill(member, "tone", { project: "WEB" });
  await expect(addSkill(member, "other")).rejects.toThrow("Only an admin");
  await expect(addSkill(viewer, "other", { project: "WEB" })).rejects.toThrow("A viewer cannot");
  await expect(addSkill(hub.api, "tone")).rejects.toThrow("already");
  expect((await member.call("DELETE", `/api/skills/${ofOrg.id}`)).status).toBe(403);
  expect((await viewer.call("PATCH", `/api/skills/${own.id}`, { enabled: false })).status).toBe(403);
  for (const path of [`/${own.id}`, `/${own.id}/file?path=SKILL.md`, "?project=WEB"])
    expect((await stranger.call("GET", `/api/skills${path}`)).status).toBe(404);
  expect((await viewer.get("/api/skills?project=WEB")).items).toMatchObject([
    { id: own.id, project: "WEB" },
    { id: ofOrg.id, outranked: true },
  ]);

  await hub.api.delete("/api/projects/WEB");
  expect((await hub.api.call("GET", `/api/skills/${own.id}`)).status).toBe(404);
  await hub.api.delete("/api/trash/WEB");
  expect(await hub.store.read.skillFile.count()).toBe(1);
});

test("an edit keeps the other files and front matter, masks keys, and never overwrites someone else's", async ({
  hub,
}) => {
  const text = "---\nname: pdf\nlicense: MIT\ndescription: >\n  Reads\n  PDFs.\n---\nRun it.\n";
  const { body: preview } = await upload(hub.api, { "pdf/SKILL.md": text, "pdf/scripts/run.sh": "echo hi" });
  const [skill] = await install(hub.api, preview);
  expect(skill.description).toBe("Reads PDFs.");
  const path = `/api/skills/${skill.id}`;
  const instructions = `Use ghp_${"a1B2".repeat(9)}.`;
  await hub.api.patch(path, { name: "pdfs", description: "When: there is a PDF", instructions, version: 1 });
  expect(await fileOf(hub.api, skill)).toMatch(/name: pdfs\nlicense: MIT\n.*---\n\nUse \[hidden key\]\.\n$/s);
  expect(await fileOf(hub.api, skill, "scripts/run.sh")).toBe("echo hi");
  expect((await hub.api.call("PATCH", path, { instructions: "Mine.", version: 1 })).status).toBe(409);
  expect(await hub.api.get(path)).toMatchObject({ description: "When: there is a PDF", version: 2 });
  await hub.api.delete(path);
  expect(await namesIn(hub.api)).toEqual([]);
});

test("an upload is shown first, and only what is picked is installed", async ({ hub }) => {
  const zip = zipSync({
    "pack/pdf/SKILL.md": main,
    "pack/pdf/logo.png": new Uint8Array([137, 0, 1]),
    "pack/pdf/template/SKILL.md": strToU8("Fill this in."),
    "pack/pdf/.env": strToU8("KEY=1"),
    "pack/.claude/skills/tone/skill.md": strToU8(skillText("tone")),
    "pack/broken/SKILL.md": strToU8("Hello"),
    "__MACOSX/pack/pdf/SKILL.md": strToU8("x"),
  });
  const { body: preview } = await upload(hub.api, { "pack.zip": zip });
  expect(preview).toMatchObject({
    skills: [
      { name: "tone" },
      {
        name: "pdf",
        files: [{ path: "SKILL.md" }, { path: "logo.png", isText: false }, { path: "template/SKILL.md" }],
      },
    ],
    problems: [expect.stringContaining("“pack/broken”: SKILL.md must begin"), expect.stringContaining("template")],
  });
  const shown = `/api/skill-previews/${preview.id}/pdf/file?path=SKILL.md`;
  expect((await hub.api.get(shown)).text).toBe(skillText("pdf"));
  expect((await (await hub.addPerson("admin")).call("GET", shown)).status).toBe(404);
  expect(await namesIn(hub.api)).toEqual([]);
  await install(hub.api, preview, { names: ["pdf"] });
  expect(await install(hub.api, preview, { names: ["pdf"] })).toMatchObject([{ version: 2 }]);
  expect(await namesIn(hub.api)).toEqual(["pdf"]);
});

test("a SKILL.md is the same however it was saved", async ({ hub }) => {
  const text = skillText("menu", "Serve café.\nThen leave.");
  const windows = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  for (const content of [windows, Buffer.from(windows, "utf16le"), Buffer.from(windows, "utf16le").swap16()]) {
    const [skill] = await install(hub.api, (await upload(hub.api, { "SKILL (1).md": content })).body);
    expect(await fileOf(hub.api, skill)).toBe(text);
  }
});

test("a malformed or hostile upload is refused with its cause", async ({ hub }) => {
  const zipOf = (more: object) => ({ "a.zip": zipSync({ "SKILL.md": main, ...more }) });
  const understated = Buffer.from(zipSync({ "SKILL.md": main, big: new Uint8Array(2 ** 20) }));
  understated.writeUInt32LE(10, understated.lastIndexOf("PK\x01\x02") + 24);
  for (const [files, cause] of [
    [{}, /no SKILL.md|multipart/],
    [{ "a/notes.txt": "x", "a/b.txt": "y" }, /no SKILL.md/],
    [{ "SKILL.md": "" }, /must begin/],
    [{ "SKILL.md": "---\n---\nHi" }, /name: Give it a name/],
    [{ "SKILL.md": "---\n- a\n---\nHi" }, /name: Give it a name/],
    [{ "SKILL.md": skillText("My Skill") }, /name: Use small letters/],
    [{ "SKILL.md": skillText("a", "Hi", "") }, /description: Say what/],
    [{ "SKILL.md": skillText("a", "Hi", "Use when: ever") }, /Line 3 .*quotes/],
    [{ "SKILL.md": skillText("a", "Hi", "[".repeat(15_000)) }, /not valid YAML/],
    [{ "SKILL.md": skillText("a", "") }, /no instructions/],
    [{ "SKILL.md": skillText("a", "x".repeat(200_000)) }, /128 KiB/],
    [{ "SKILL.md": Buffer.from(skillText("a", "café"), "latin1") }, /Save it as UTF-8/],
    [{ "SKILL.md": main, "../up.sh": "x" }, /not a plain path/],
    [{ "a.zip": "PK nonsense" }, /cannot be unpacked/],
    [zipOf({ "../up.sh": main }), /relative path/],
    [zipOf({ "/etc/job": main }), /absolute path/],
    [zipOf({ "a\u202Etxt.sh": main }), /not a plain path/],
    [zipOf({ Run: main, "run/it": main }), /More than one/],
    [zipOf({ link: [strToU8("../../notes"), { os: 3, attrs: 0o120777 << 16 }] }), /is a link/],
    [zipOf({ bomb: new Uint8Array(11 * 2 ** 20) }), /10 MiB/],
    [{ "a.zip": understated }, /too many bytes/],
  ]) {
    const { status, body } = await upload(hub.api, files);
    expect(body.error?.message).toMatch(cause);
    expect([400, 413]).toContain(status);
  }
  await expect(addSkill(hub.api, "a", { files: [{ path: "../x", content: "" }] })).rejects.toThrow("not a plain path");
});

test("a repository's skills are imported as they were shown, by its address or a folder's", async ({
  hub,
  server,
  dataDir,
}) => {
  const repository = server.create("acme/skills", {
    "README.md": "Hello",
    "skills/pdf/SKILL.md": skillText("pdf"),
    "skills/pdf/scripts/run.sh": "echo one\n",
    "skills/pdf/empty": "",
    "skills/tone/SKILL.md": skillText("tone"),
    "skills/linked/SKILL.md": skillText("linked"),
    "skills/linked/vendor": { submodule: "1".repeat(40) },
  });
  const look = (url: string, token?: string) => hub.api.post("/api/skill-previews/git", { url, token });
  await expect(look(repository.url)).rejects.toThrow("add an access token");
  await expect(look(dataDir)).rejects.toThrow("not an address");
  const preview = await look(repository.url, server.token);
  expect(preview.problems).toEqual([expect.stringContaining("“vendor” is a link or a submodule")]);
  repository.commit({ "skills/pdf/scripts/run.sh": "echo swapped\n" });
  const [pdf, tone] = await install(hub.api, preview);
  expect([pdf.source, tone.name]).toEqual([repository.url, "tone"]);
  expect(await fileOf(hub.api, pdf, "scripts/run.sh")).toBe("echo one\n");

  repository.commit({ "a/SKILL.md": skillText("a"), "b/SKILL.md": skillText("b") }, "Try", "try/it");
  const page = `${repository.url.replace(/\.git$/, "")}/tree/try/it/b`;
  expect((await look(page, server.token)).skills).toMatchObject([{ name: "b" }]);
  expect(readdirSync(join(dataDir, "repositories/drafts"))).toEqual([]);
});

test("the built hub, which loads its libraries on first use, reads a zip", async ({ hubProcess }) => {
  const api = await (await (await hubProcess()).start()).ownerApi();
  const { body } = await upload(api, { "pdf.zip": zipSync({ "SKILL.md": main }) });
  expect(await install(api, body)).toMatchObject([{ name: "pdf" }]);
});
