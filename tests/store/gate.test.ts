import { join } from "node:path";
import { expect } from "vitest";
import { connectSqlite } from "../../src/store/sqlite.ts";
import { test } from "../support/fixtures.ts";

const put = (db, key) => db.preference.create({ data: { key, value: "1" } });
const keys = async (db) => (await db.preference.findMany({ orderBy: { key: "asc" } })).map(({ key }) => key);
const changed = (id) => ({ type: "changed", resource: "budget", id });

test("without the gate, Prisma acknowledges a write and then loses it with someone else's transaction", async ({
  store: _,
  dataDir,
}) => {
  const { client: bare } = connectSqlite(join(dataDir, "cadre.db"), { readonly: false });
  const failing = bare.$transaction(async () => {
    await put(bare, "acknowledged");
    throw new Error("undo");
  });
  await expect(failing).rejects.toThrow("undo");
  expect(await keys(bare)).toEqual([]);
  await bare.$disconnect();
});

test("a write that fails undoes only itself, and its events, though it shares a commit", async ({ store }) => {
  const events = [];
  store.subscribe(({ id }) => events.push(id));
  const write = (key, fails) =>
    store.write(async (tx) => {
      await put(tx.db, key);
      tx.emit(changed(key));
      if (fails) throw new Error(key);
    });

  const results = await Promise.allSettled([write("a", true), write("b"), write("c", true), write("d")]);

  expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "rejected", "fulfilled"]);
  expect(await keys(store.read)).toEqual(["b", "d"]);
  expect(events).toEqual(["b", "d"]);
});

test("readers and listeners learn of a write only after its commit", async ({ store }) => {
  let seenByListener;
  store.subscribe(() => {
    seenByListener = keys(store.read);
  });
  await store.write(async (tx) => {
    await put(tx.db, "a");
    tx.emit(changed("a"));
    expect(await keys(store.read)).toEqual([]);
    expect(seenByListener).toBeUndefined();
  });
  expect(await seenByListener).toEqual(["a"]);
});

test("the reading client cannot write", async ({ store }) => {
  await expect(put(store.read, "a")).rejects.toThrow(/readonly/);
});

test("a write inside a write throws rather than waiting for ever", async ({ store }) => {
  const nested = store.write(async ({ db }) => {
    await put(db, "a");
    await store.write(async () => {});
  });
  await expect(nested).rejects.toThrow("inside another");
  expect(await keys(store.read)).toEqual([]);
});

test("a write with a once key happens once, and a replay gets its result", async ({ store }) => {
  const write = (key) => store.write(async ({ db }) => (await put(db, key)).key, { once: "call" });
  expect([...(await Promise.all([write("a"), write("b")])), await write("c")]).toEqual(["a", "a", "a"]);
  expect(await keys(store.read)).toEqual(["a"]);
});

test("200 read-then-write transactions at once all finish, with an exact total", async ({ store }) => {
  await store.write(({ db }) => put(db, "count"));
  const increment = async ({ db }) => {
    const { value } = await db.preference.findUnique({ where: { key: "count" } });
    await db.preference.update({ where: { key: "count" }, data: { value: String(Number(value) + 1) } });
  };
  await Promise.all(Array.from({ length: 200 }, () => store.write(increment)));
  expect((await store.read.preference.findFirst()).value).toBe("201");
});

test("commits are durable", async ({ store }) => {
  const pragmas = await store.write(({ db }) =>
    Promise.all([db.$queryRaw`PRAGMA synchronous`, db.$queryRaw`PRAGMA journal_mode`]),
  );
  expect(pragmas.flat().map((row) => String(Object.values(row)[0]))).toEqual(["2", "wal"]);
});
