import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { Readable } from "node:stream";
import { deflateSync } from "node:zlib";
import { expect, onTestFinished, vi } from "vitest";
import { Files } from "../../src/files/files.ts";
import { limits } from "../../src/protocol/limits.ts";
import { silentLog } from "../support/fixtures.ts";
import { pdf, pdfText, upload } from "../support/sample-files.ts";
import { actor, test } from "./support.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

/** The ids of the readers at work on this data folder. */
function readersOf(dataDir: string) {
  const rows = execFileSync("ps", ["-Aww", "-o", "pid=,args="], { encoding: "utf8" }).split("\n");
  return rows
    .filter((row) => row.includes("reader/main.js") && row.includes(dataDir))
    .map((row) => Number.parseInt(row, 10));
}

/** Minutes of work in little memory. */
const slowPdf = () => pdf(Array(400).fill(deflateSync(pdfText("a").repeat(30_000))));

test("files are given in the order asked for, or not at all", async ({ files, save }) => {
  const [a, b] = [await save("a"), await save("b")];
  expect(await files.require(actor, [b.id, a.id])).toEqual([b, a]);
  await expect(files.require(actor, [a.id, "none"])).rejects.toMatchObject({ code: "not_found" });
});

test("a stream that fails at once is refused with its own error", async ({ files }) => {
  const content = new Readable({ read() {} }).destroy(new Error("The download failed."));
  await expect(files.save(actor, "a", content)).rejects.toThrow("The download failed.");
});

test("a reading outlasts a restart", async ({ files, save, store, dataDir }) => {
  const file = await save("once");
  await files.read(file);
  await files.close();
  rmSync(files.pathOf(file.id));

  const restarted = new Files({ store, dataDir, log: silentLog });
  expect(await restarted.read(file)).toEqual({ kind: "text" });
  expect(await Readable.from(restarted.lines(file.id)).toArray()).toEqual(["once\n"]);
});

test("a caller that gives up does not end the parse for another", async ({ files, save }) => {
  const file = await save("shared");
  const stop = new AbortController();
  const [first, second] = [files.read(file, stop.signal), files.read(file)];
  stop.abort(new Error("Stopped."));

  await expect(first).rejects.toThrow("Stopped.");
  expect(await second).toEqual({ kind: "text" });
});

test("callers share a reader, only two run at once, and closing ends them", async ({ files, save, dataDir }) => {
  const slow = [await save(slowPdf()), await save(slowPdf()), await save(slowPdf())];
  const readings = Promise.allSettled([...slow, ...slow].map((file) => files.read(file)));
  await eventually(() => expect(readersOf(dataDir)).toHaveLength(2));

  await files.close();
  expect(readersOf(dataDir)).toEqual([]);
  expect((await readings).map(({ status }) => status)).toEqual(Array(6).fill("rejected"));
});

test("a reader is stopped at its deadline", async ({ files, save, dataDir }) => {
  const bytes = slowPdf();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const reading = files.read(await save(bytes));
  await eventually(() => expect(readersOf(dataDir)).toHaveLength(1));
  vi.advanceTimersByTime(limits.attachment.reader.timeoutMs);

  expect((await reading).reason).toContain("more than 60 seconds");
  expect(readersOf(dataDir)).toEqual([]);
});

test("a reader that dies is not held against the file", async ({ files, save, dataDir }) => {
  const file = await save(slowPdf());
  const reading = files.read(file);
  await eventually(() => expect(readersOf(dataDir)).toHaveLength(1));
  process.kill(readersOf(dataDir)[0], "SIGKILL");
  expect((await reading).reason).toContain("Try again");

  files.read(file).catch(() => {});
  await eventually(() => expect(readersOf(dataDir)).toHaveLength(1));
});

test("the hub answers while a reader is busy, and takes it along when it is killed", async ({
  hubProcess,
  dataDir,
}) => {
  const hub = await (await hubProcess()).start();
  const api = await hub.ownerApi();
  await upload(api, "slow.pdf", slowPdf());
  await eventually(() => expect(readersOf(dataDir)).toHaveLength(1));
  await api.get("/api/projects");
  expect(readersOf(dataDir)).toHaveLength(1);

  await hub.kill("SIGKILL");
  await eventually(() => expect(readersOf(dataDir)).toEqual([]));
});
