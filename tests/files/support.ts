import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { constants, deflateRawSync } from "node:zlib";
import { Files } from "../../src/files/files.ts";
import { test as base, silentLog } from "../support/fixtures.ts";

export const actor = { id: "ada", name: "Ada", role: "member" };

export const test = base.extend({
  files: async ({ store, dataDir }, use) => {
    const files = new Files({ store, dataDir, log: silentLog });
    await use(files);
    await files.close();
  },

  save: async ({ files }, use) => {
    await use((bytes: Uint8Array | string) => files.save(actor, "sample", Readable.from([Buffer.from(bytes)])));
  },

  /** Stores some bytes and has the real reader read them. A text comes with its lines, and with them joined. */
  read: async ({ files, save }, use) => {
    await use(async (bytes: Uint8Array | string) => {
      const file = await save(bytes);
      const reading = await files.read(file);
      if (reading.kind === "image") return { ...reading, ...(await files.image(file.id)) };
      if (reading.kind !== "text") return reading;
      const lines = [];
      for await (const line of files.lines(file.id)) lines.push(line);
      return { ...reading, lines, text: lines.join("") };
    });
  },
});

/** Everything under the data folder's `files`. */
export const onDisk = (dataDir: string) =>
  readdirSync(join(dataDir, "files"), { recursive: true }).filter((name) => name !== "incoming");

/** A raw deflate stream of so many mebibytes of spaces, made without ever holding them. */
export function deflatedSpaces(mebibytes: number) {
  const block = deflateRawSync(Buffer.alloc(2 ** 20, " "), { finishFlush: constants.Z_FULL_FLUSH });
  return Buffer.concat([...Array(mebibytes).fill(block), deflateRawSync("")]);
}
