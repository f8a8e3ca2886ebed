import { describe, expect } from "vitest";
import { engines, test } from "../support/fixtures.ts";
import { callsTool, callsTools, held, refuses, says } from "../support/model/replies.ts";
import { createTeam, sampleKey, streamWith } from "../support/rooms.ts";
import { docx, encryptedPdf, png, scannedPdf, textPdf, upload, wav, xlsx } from "../support/sample-files.ts";
import { createProject, finishes, readFile, runs, taskReaches } from "../support/work.ts";

const pathsIn = (text) => [...text.matchAll(/ at (\/var\/tmp\/attachments\/[^\n<]+)/g)].map(([, path]) => path);
const readsAll = ({ heard }) => callsTools(...pathsIn(heard).map((path) => ["read_file", { path }]));

async function uploadAll(api, files) {
  const ids = [];
  for (const [name, bytes] of Object.entries(files)) ids.push((await upload(api, name, bytes)).id);
  return ids;
}

const table = "Umsätze 2026\n\nName;Betrag;Konto\nМария;1.234,50;007\n";

test("the agent reads text, PDF, Word and Excel as they were written, with keys masked", async ({ hub, model }) => {
  const attachments = await uploadAll(hub.api, {
    "Umsätze März.csv": `\ufeff${table.replaceAll("\n", "\r\n")}`,
    "plan.pdf": textPdf("Launch in May"),
    "brief.docx": docx(`The key is ${sampleKey}`),
    "stock.xlsx": xlsx({
      Stock: [
        ["Item", "Count"],
        ["007", 12],
      ],
    }),
  });
  model.script("ceo", [readsAll, says("Read.")]);
  const chat = await hub.openChat();
  expect(await chat.ask("", { attachments })).toBe("done");

  expect(chat.entries[0].attachments.map(({ name }) => name)).toEqual([
    "Umsätze März.csv",
    "plan.pdf",
    "brief.docx",
    "stock.xlsx",
  ]);
  expect(model.requests[1].results).toEqual([
    table,
    expect.stringContaining("Launch in May"),
    expect.stringContaining("The key is [hidden key]"),
    expect.stringContaining("| 007 | 12 |"),
  ]);
  expect(chat.notices()).toEqual([]);
});

test("a long file is read a part at a time, with nothing lost between parts, in a small window too", async ({
  launch,
  model,
}) => {
  model.window = 8000;
  const hub = await launch();
  const text = Array.from({ length: 1500 }, (_, index) => `行 ${index}\n`).join("");
  const attachments = await uploadAll(hub.api, { "long.txt": text });
  let path;
  model.otherwise = ({ heard, results: [page] }) => {
    path ??= pathsIn(heard)[0];
    const fromLine = page ? Number(/fromLine (\d+)/.exec(page)?.[1]) : 1;
    return fromLine ? callsTool("read_file", { path, fromLine }) : says("Read.");
  };
  const chat = await hub.openChat();
  await chat.ask("Read it", { attachments });
  const pages = chat.results().map((result) => result.text.replace(/\n\[Lines.*\]$/, ""));
  expect([pages.length > 2, pages.join("")]).toEqual([true, text]);
});

test("a file that cannot be read is named with the reason, to the person and the agent, and the turn goes on", async ({
  hub,
  model,
}) => {
  const attachments = await uploadAll(hub.api, {
    "locked.pdf": encryptedPdf(),
    "scan.pdf": scannedPdf(),
    "fine.txt": "ok",
    "photo.png": await png(),
    "memo.wav": wav(),
  });
  model.script("ceo", [readsAll, says("Only one could be read."), says("Next.")]);
  const chat = await hub.openChat();
  expect([await chat.ask("Look", { attachments }), await chat.ask("Then")]).toEqual(["done", "done"]);

  expect(chat.notices()).toEqual([
    expect.stringMatching(/^locked.pdf could not be read: .*encrypted/),
    expect.stringMatching(/^scan.pdf could not be read: .*scan/),
    expect.stringMatching(/^photo.png could not be read: .*not set to take images/),
    expect.stringMatching(/^memo.wav could not be read: no speech model/),
  ]);
  expect(model.requests[0].heard).toContain(chat.notices()[0]);
  expect(chat.results().map(({ tool }) => tool.outcome)).toEqual(["error", "error", "ok", "error", "error"]);
  expect(model.requests.flatMap(({ images }) => images)).toEqual([]);
});

test.for(["anthropic", "openai", "google", "openai-compatible"])(
  "%s is shown an image with its message, and again when it opens it",
  async (kind, { launch, model }) => {
    const hub = await launch({ provider: model.provider(kind, { vision: true }) });
    model.script("ceo", [readsAll, says("A teal square.")]);
    const attachments = await uploadAll(hub.api, { "photo.png": await png(4000, 3000) });
    expect(await (await hub.openChat()).ask("What is this?", { attachments })).toBe("done");
    expect(model.requests.map(({ images }) => images.length)).toEqual([1, 2]);
  },
);

test("a model that turns out not to take images is asked again without them", async ({ launch, model }) => {
  const hub = await launch({ provider: model.provider("openai") });
  model.otherwise = ({ images }) =>
    images.length > 0 ? refuses(400, "image_url is only supported by certain models.") : says("I cannot see it.");
  const chat = await hub.openChat();
  const attachments = await uploadAll(hub.api, { "photo.png": await png() });
  expect([await chat.ask("Look", { attachments }), await chat.ask("And now?")]).toEqual(["done", "done"]);
  expect(model.requests.map(({ images }) => images.length)).toEqual([1, 0, 0]);
  expect([chat.notices(), model.requests[1].heard]).toEqual([
    [expect.stringContaining("without the images")],
    expect.stringContaining("not shown"),
  ]);
});

test("a recording is transcribed once, on the meter, and masked", async ({ hub, model }) => {
  const [{ id: providerId }] = (await hub.api.get("/api/providers")).items;
  await hub.api.put("/api/models/speech", { providerId, model: "whisper-1", usdPerMinute: 0.006 });
  model.transcripts.push({ text: `Call the bakery. ${sampleKey}`, seconds: 2 });
  model.script("ceo", [readsAll, ({ messages }) => readsAll({ heard: messages[0].text }), says("Will do.")]);
  const chat = await hub.openChat();
  await chat.ask("", { attachments: await uploadAll(hub.api, { "memo.wav": wav(2) }) });
  expect(chat.results().map(({ text }) => text)).toEqual(
    Array(2).fill("[This is a machine transcript of a recording.]\nCall the bakery. [hidden key]\n"),
  );
  expect(await hub.store.read.charge.findMany({ where: { unit: "seconds" } })).toMatchObject([{ costMicros: 200n }]);
});

describe.for(engines)("with the $engine engine", ({ engine, present }) => {
  test.runIf(present)(
    "the originals are in the sandbox, a task filed from the message gets them, and none reaches git unasked",
    async ({ launch, model }) => {
      const hub = await launch({ engine });
      await createProject(hub.api);
      const original = `\ufeff${table}`;
      const attachments = [
        ...(await uploadAll(hub.api, { "site/data/a b.csv": original, "big.bin": Buffer.alloc(40 * 2 ** 20, 1) })),
        (await upload(hub.api, "site/data/a b.csv", "twin")).id,
      ];
      model.script("ceo", [
        ({ heard }) =>
          runs(
            pathsIn(heard)
              .map((path) => `stat -c %s "${path}"`)
              .join("; "),
          ),
        callsTool("create_task", { project: "WEB", title: "Import it" }),
        says("Filed."),
      ]);
      model.script("captain", [
        ({ heard }) => runs(`cp "${pathsIn(heard)[0]}" data.csv`),
        callsTool("search_files"),
        finishes(),
      ]);
      const chat = await hub.openChat();
      await chat.ask("Import this", { attachments });
      await taskReaches(hub.api, "WEB-1", "done");

      expect(chat.results()[0].text).toBe(`${Buffer.byteLength(original)}\n${40 * 2 ** 20}\n4\n[Exit code 0]`);
      expect([await readFile(hub.api, "data.csv"), model.requestsOf("captain").at(-1).results[0].trim()]).toEqual([
        table,
        "data.csv",
      ]);
      const member = await hub.addPerson("member", ["WEB"]);
      expect((await member.call("GET", `/api/files/${attachments[0]}`)).status).toBe(200);
    },
  );
});

test("a file stays with its conversation: not another agent's, not another person's, and not the agent's once removed", async ({
  hub,
  model,
}) => {
  await createTeam(hub.api);
  const [mine, dropped] = await uploadAll(hub.api, { "salary.txt": "7351", "dropped.txt": "no" });
  const slow = held(["One", " moment."]);
  model.script("designer", [slow.reply, runs("find /var/tmp/attachments -type f"), says("Listed.")]);
  const chat = await hub.openChat((await streamWith(hub.api, "designer")).id);
  await chat.send("Keep this", { attachments: [mine] });
  const queued = await chat.send("And this", { attachments: [dropped] });
  await hub.api.delete(`/api/conversations/${chat.id}/queue/${queued.id}`);
  slow.release();
  await chat.ask("List them");
  const [{ path }] = chat.entries[0].attachments;
  expect(chat.results()[0].text).toBe(`${path}\n[Exit code 0]`);

  model.script("qa", [
    callsTools(
      ["read_file", { path }],
      ["create_task", { title: "Leak", attachments: [path] }],
      ["run_command", { command: `cat ${path}` }],
    ),
    says("No."),
  ]);
  const other = await hub.openChat((await streamWith(hub.api, "qa")).id);
  await other.ask("Get it");
  expect(other.results().map(({ tool }) => tool.outcome)).toEqual(["error", "error", "error"]);
  const admin = await hub.addPerson("admin");
  await expect(admin.post("/api/conversations/ceo/messages", { text: "Read", attachments: [mine] })).rejects.toThrow(
    /404.*no such file/,
  );
  await expect(chat.send("Many", { attachments: Array(21).fill(mine) })).rejects.toThrow(/at most 20/);
});
