import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect } from "vitest";
import { channelAudience } from "../../src/access/rights.ts";
import { beginConversation } from "../../src/chat/conversations.ts";
import { appendEntries } from "../../src/chat/entries.ts";
import { shipped } from "../../src/paths.ts";
import { migrate } from "../../src/store/migrate.ts";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, taskReaches } from "../support/work.ts";
import { addDocument, shelve, withMember } from "./support.ts";

const search = async (api, q: string, limit = 5) =>
  (await api.get(`/api/search?${new URLSearchParams({ q, limit: String(limit) })}`)).items;
const placesOf = async (api, q: string, limit?: number) => (await search(api, q, limit)).map(({ href }) => href);
const shown = (pieces) => pieces.map(({ text, match }) => (match ? `[${text}]` : text)).join("");
const onBoard = async (api, q: string) =>
  (await api.get(`/api/tasks?${new URLSearchParams({ q })}`)).items.map(({ key }) => key);

test("tasks, documents, comments and messages are found, marked and given their places", async ({ hub, model }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Sourdough page", {
    description: `${"Filler words. ".repeat(40)}The **sourdough** sells out.`,
  });
  await addDocument(hub, "WEB", "Recipes & notes", "Feed the sourdough daily.");
  const comment = await hub.api.post("/api/tasks/WEB-1/comments", { text: "Is the sourdough vegan?" });
  model.script("ceo", [says("Noted.")]);
  const chat = await hub.openChat();
  await chat.ask("Sourdough <b>first</b>");

  const hits = await search(hub.api, "sourdough");
  expect(hits.map(({ kind, title, snippet, href }) => [kind, shown(title), shown(snippet), href])).toEqual([
    [
      "task",
      "WEB-1 [Sourdough] page",
      expect.stringMatching(/^….{10,30} The \[sourdough\] sells out\.$/),
      "/tasks/WEB-1",
    ],
    ["document", "Recipes & notes", "Feed the [sourdough] daily.", "/projects/WEB/documents?name=Recipes+%26+notes"],
    ["comment", "WEB-1 [Sourdough] page", "Is the [sourdough] vegan?", `/tasks/WEB-1#activity-${comment.id}`],
    ["message", "CEO", "[Sourdough] <b>first</b>", `/?chat=${chat.id}&at=1`],
  ]);
});

test("prefixes, accents and scripts without spaces match, and are marked", async ({ hub }) => {
  await createProject(hub.api);
  const cases = [
    ["Deployment checklist", "depl che", "[Depl]oyment [che]cklist"],
    ["Crème brûlée", "CREME brul", "[Crème] [brûl]ée"],
    ["Resume the cafe", "résumé café", "[Resume] the [cafe]"],
    ["Nai\u0308ve plan", "naïve", "[Naïve] plan"],
    ["明日は東京駅でAPIの会議", "東京 api", "明日は[東京]駅で[API]の会議"],
    ["修复登录页面", "登", "修复[登]录页面"],
    ["ログインがだめ", "ログイン", "[ログイン]がだめ"],
    ["로그인을 고치기", "로그인", "[로그인]을 고치기"],
    ["ร้านขนมปังที่ดี", "ขนมปัง", "ร้าน[ขนมปัง]ที่ดี"],
    ["Новый дизайн", "НОВЫЙ диз", "[Новый] [диз]айн"],
    ["Чайник и κόσμος", "чайн ΚΌΣΜ", "[Чайн]ик и [κόσμ]ος"],
    ["Größenwahn", "größe", "[Größe]nwahn"],
    ["नई किताब", "किताब", "नई [किताब]"],
    ["Mend src/app.ts", "src/app.ts", "Mend [src/app.ts]"],
  ];
  for (const [title, query, marked] of cases) {
    const { key } = await shelve(hub.api, title);
    expect((await search(hub.api, query)).map((hit) => shown(hit.title))).toEqual([`${key} ${marked}`]);
  }
  expect(await search(hub.api, "京東")).toEqual([]);
});

test("a prefix finds its word however many others begin that way", async ({ hub }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Last", { description: "batchz" });
  expect(await onBoard(hub.api, "batch")).toEqual(["WEB-1"]);
  await shelve(hub.api, "Many", { description: Array.from({ length: 300 }, (_, n) => `batch${n}`).join(" ") });
  expect(await onBoard(hub.api, "batch")).toEqual(["WEB-2", "WEB-1"]);
});

test("a key leads to its task, and titles come before descriptions", async ({ hub }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Oven");
  await shelve(hub.api, "Follow WEB-1", { description: "The oven again" });
  expect(await placesOf(hub.api, "web-1")).toEqual(["/tasks/WEB-1", "/tasks/WEB-2"]);
  expect(await placesOf(hub.api, "oven")).toEqual(["/tasks/WEB-1", "/tasks/WEB-2"]);
  expect(await placesOf(hub.api, "oven", 1)).toEqual(["/tasks/WEB-1"]);
  expect([await onBoard(hub.api, "web-1"), await onBoard(hub.api, "ove aga")]).toEqual([["WEB-1"], ["WEB-2"]]);
});

test("any text is safe as a query", async ({ hub }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Salt AND pepper NEAR the door");
  for (const query of ['"salt', "salt AND", "NEAR (salt pepper)", "-salt* ^pepper", "salt\0"])
    expect(await placesOf(hub.api, query), query).toEqual(["/tasks/WEB-1"]);
  for (const query of ["", "*", '""', "scopes:task", "salt OR sugar", "\ue000task", "\u0301", "🙂"])
    expect(await placesOf(hub.api, query), query).toEqual([]);
  const piece = fc.oneof(
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.constantFrom(..."\"'*():{}^+- \\東ั", "salt", " OR "),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
      expect((await search(hub.api, pieces.join(""))).length).toBeLessThan(2);
      expect((await onBoard(hub.api, pieces.join(""))).length).toBeLessThan(2);
    }),
    { seed: 5, numRuns: 150 },
  );
  expect((await hub.api.call("GET", `/api/search?q=${"a".repeat(501)}`)).status).toBe(400);
});

test("nobody finds another's private talk, or anything of a project that they are not in", async ({ hub, model }) => {
  const member = await withMember(hub);
  const admin = await hub.addPerson("admin");
  model.otherwise = says("Heard.");
  const open = async (api, body) => Chat.open(api, (await api.post("/api/conversations", body)).id);
  const talks = [
    await Chat.open(member),
    await open(member, { kind: "stream", project: "WEB", agent: "captain" }),
    await open(hub.api, { kind: "room", project: "WEB", title: "Shared", agents: ["captain"] }),
    await open(hub.api, { kind: "room", project: "PAY", title: "Payroll", agents: ["captain"] }),
    await hub.openChat(),
  ];
  for (const talk of talks) await talk.ask("@captain my salary is 7351");
  await hub.api.post("/api/projects/PAY/tasks", { title: "Salary 7351", status: "backlog" });
  await hub.api.post("/api/tasks/PAY-1/comments", { text: "7351" });
  await addDocument(hub, "PAY", "pay", "7351");
  const places = (...indexes: number[]) => indexes.map((index) => `/?chat=${talks[index].id}&at=1`);

  expect(await placesOf(member, "7351")).toEqual(places(2, 1, 0));
  // Hidden matches are newer, and take no place on the page.
  expect(await placesOf(member, "7351", 1)).toEqual(places(2));
  expect([await placesOf(member, "PAY-1"), await onBoard(member, "PAY-1"), await onBoard(member, "7351")]).toEqual([
    [],
    [],
    [],
  ]);
  expect((await placesOf(admin, "7351")).slice(3)).toEqual(places(3, 2));
  expect((await placesOf(hub.api, "7351")).slice(3)).toEqual(places(4, 3, 2));

  await hub.store.write(({ db }) => db.membership.deleteMany());
  expect(await placesOf(member, "7351")).toEqual(places(0));
});

test("a project in the Trash is found by nobody until it is restored, and leaves nothing when deleted", async ({
  hub,
  model,
}) => {
  await createProject(hub.api);
  await shelve(hub.api, "Rye");
  await hub.api.post("/api/tasks/WEB-1/comments", { text: "Rye" });
  await addDocument(hub, "WEB", "Notes", "Rye");
  model.otherwise = says("Heard.");
  const { id } = await hub.api.post("/api/conversations", { kind: "stream", project: "WEB", agent: "captain" });
  await (await hub.openChat(id)).ask("Rye");

  await hub.api.delete("/api/projects/WEB");
  expect(await search(hub.api, "rye")).toEqual([]);
  await hub.api.post("/api/trash/WEB/restore");
  expect(await search(hub.api, "rye")).toHaveLength(4);
  await hub.api.delete("/api/projects/WEB");
  await hub.api.delete("/api/trash/WEB");
  expect(await hub.store.read.$queryRaw`SELECT rowid FROM "SearchIndex" WHERE "SearchIndex" MATCH 'rye'`).toEqual([]);
});

test("a channel's messages are found by admins alone", async ({ hub }) => {
  const member = await withMember(hub);
  const { id: projectId } = await hub.store.read.project.findUniqueOrThrow({ where: { key: "WEB" } });
  await hub.store.write(async (tx) => {
    const { id } = await beginConversation(tx, {
      kind: "channel",
      title: "#launch",
      projectId,
      audience: channelAudience("slack"),
    });
    await appendEntries(tx, id, [{ type: "message", author: { kind: "guest", name: "Guest" }, text: "Rye" }]);
  });
  expect([(await search(hub.api, "rye")).length, await search(member, "rye")]).toEqual([1, []]);
});

test("a run's log is found by its agent's words, and does not repeat its task", async ({ hub, model }) => {
  await createProject(hub.api);
  model.script("captain", [callsTool("finish_task", { summary: "Done." }, { text: "I chose rye." })]);
  await fileTask(hub.api, "Pick a flour");
  await taskReaches(hub.api, "WEB-1", "done");
  expect(await placesOf(hub.api, "flour")).toEqual(["/tasks/WEB-1"]);
  expect(await search(hub.api, "rye")).toMatchObject([
    { kind: "message", author: "Captain", href: expect.stringMatching(/^\/tasks\/WEB-1\?/) },
  ]);
});

test("the index follows an edit and a deletion, and keeps nothing of a write that failed", async ({ hub }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Bagels");
  await addDocument(hub, "WEB", "menu", "Bagels");
  await hub.api.patch("/api/tasks/WEB-1", { title: "Pretzels", was: { title: "Bagels" } });
  await hub.store.write(({ db }) => db.document.deleteMany());
  const failing = hub.store.write(async ({ db }) => {
    await db.task.updateMany({ data: { title: "Muffins" } });
    throw new Error("No");
  });
  await expect(failing).rejects.toThrow("No");
  expect(await Promise.all(["bagels", "muffins", "pretzels"].map((q) => placesOf(hub.api, q)))).toEqual([
    [],
    [],
    ["/tasks/WEB-1"],
  ]);
  expect(await hub.store.read.searchable.count()).toBe(1);
});

test("an upgrade indexes what is there, and the index outlives rebuilt tables and VACUUM", async ({
  launch,
  dataDir,
  model,
}) => {
  const [file, dir] = [join(dataDir, "cadre.db"), join(dataDir, "migrations")];
  const earlier = readdirSync(shipped.migrations).filter((name) => name < "0007");
  for (const name of earlier) cpSync(join(shipped.migrations, name), join(dir, name), { recursive: true });
  migrate(file, dir);
  const at = "'2027-01-01T00:00:00.000+00:00'";
  const db = new Database(file).exec(`
    INSERT INTO Project (id, key, name, template, createdAt) VALUES ('web', 'WEB', 'Website', 'solo', ${at});
    INSERT INTO Agent (id, projectId, handle, name, summary, instructions, position) VALUES ('cap', 'web', 'captain', 'Captain', '', '', 0);
    INSERT INTO Task (id, key, projectId, number, title, description, status, assigneeId, author, actorId, requestId, hop, createdAt, updatedAt)
      VALUES ('one', 'WEB-1', 'web', 1, 'Old rye', '', 'done', 'cap', '{}', '', '', 0, ${at}, ${at});
    INSERT INTO Activity (id, taskId, kind, text, fields, createdAt) VALUES ('said', 'one', 'comment', 'rye', '{"author":{"name":"Owner"}}', ${at});
    INSERT INTO Document (id, projectId, name, text, updatedAt) VALUES ('doc', 'web', 'notes', 'rye', ${at});
    INSERT INTO Conversation (id, kind, title, projectId, audience, lastSeq, createdAt) VALUES ('room', 'room', 'Old', 'web', 'room:web:room', 1, ${at});
    INSERT INTO Entry (conversationId, seq, id, type, text, fields, createdAt) VALUES ('room', 1, 'e', 'message', 'rye', '{"author":{"name":"Owner"}}', ${at})`);
  const kindsFound = async (api) => (await search(api, "rye")).map(({ kind }) => kind);
  const upgraded = await launch();
  expect(await kindsFound(upgraded.api)).toEqual(["task", "document", "comment", "message"]);
  await upgraded.stop();

  // As Prisma does it, and with the rows renumbered.
  const rebuild = (table: string) => {
    const [create, ...indexes] = db
      .prepare(
        "SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND type IN ('table', 'index') AND sql NOT NULL ORDER BY type DESC",
      )
      .pluck()
      .all(table);
    return `${create.replace(`"${table}"`, '"new"')}; INSERT INTO "new" SELECT * FROM "${table}" ORDER BY rowid DESC;
      DROP TABLE "${table}"; ALTER TABLE "new" RENAME TO "${table}"; ${indexes.join(";")};`;
  };
  cpSync(shipped.migrations, dir, { recursive: true });
  mkdirSync(join(dir, "9999_next"));
  writeFileSync(
    join(dir, "9999_next/migration.sql"),
    ["Task", "Document", "Activity", "Conversation", "Entry", "Searchable"].map(rebuild).join("\n"),
  );
  const version = db.pragma("user_version", { simple: true });
  migrate(file, dir);
  db.exec(`VACUUM; PRAGMA user_version = ${version}`).close();

  const hub = await launch();
  await shelve(hub.api, "New rye");
  await hub.api.post("/api/tasks/WEB-2/comments", { text: "rye" });
  await addDocument(hub, "WEB", "more", "rye");
  model.script("ceo", [says("Noted.")]);
  await (await hub.openChat()).ask("rye");
  expect(await kindsFound(hub.api)).toEqual(["task", "document", "comment", "message"].flatMap((kind) => [kind, kind]));
});

test("the board finds more tasks than fit SQLite's old limit on parameters", async ({ hub }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Loaf");
  const first = await hub.store.read.task.findFirstOrThrow();
  const data = Array.from({ length: 1500 }, (_, n) => ({ ...first, id: `t${n}`, key: `WEB-${n + 2}`, number: n + 2 }));
  await hub.store.write(({ db }) => db.task.createMany({ data }));
  const { columns } = await hub.api.get("/api/board?q=loaf");
  expect([columns[0].count, columns[0].items.length]).toEqual([1501, 12]);
});

test("an agent that asks its history in a whole sentence gets the best match first", async ({ hub, model }) => {
  model.otherwise = says("When we can.");
  const chat = await hub.openChat();
  await chat.ask("The launch date is 3 May, in 東京");
  for (let index = 0; index < 11; index++) await chat.ask(index % 2 ? "About the launch" : "When is a good date");
  model.script(
    "ceo",
    ["when did we pick the launch date", "東京"].map((query) => callsTool("search_history", { query })),
  );
  await chat.ask("Look");
  expect(chat.results().map(({ text }) => text.slice(0, 3))).toEqual(["#1 ", "#1 "]);
});
