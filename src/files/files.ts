import { createWriteStream } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Logger } from "pino";
import { isInAudience } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { StoredFile } from "../protocol/files.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import { newId } from "../store/ids.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Store } from "../store/store.ts";
import { linesOf, sync, unlessMissing } from "./disk.ts";
import { broken } from "./long-lines.ts";
import { sniffMediaType } from "./media-type.ts";
import { safeName } from "./names.ts";
import { Readers } from "./readers.ts";
import { mebibytes, type Reading } from "./reading.ts";

export type { Reading };

export const fileTooLarge = (): CadreError =>
  new CadreError(
    "too_large",
    `The file is too large. An attachment can be up to ${mebibytes(limits.attachment.bytes)}.`,
  );

/**
 * Uploads, and what a model can be given of them. Each has a folder, `files/ID`, which holds `original` and, once that
 * is read, `reading.json` and `extract`. The folder is filled under `files/incoming` and moved after its row commits.
 */
export class Files {
  readonly #store: Store;
  readonly #log: Logger;
  readonly #root: string;
  readonly #incoming: string;
  readonly #recovered: Promise<void>;
  readonly #readers = new Readers();
  readonly #saves = new Map<Readable, Promise<StoredFile>>();
  readonly #readings = new Map<string, Promise<Reading>>();

  constructor({ store, dataDir, log }: { store: Store; dataDir: string; log: Logger }) {
    this.#store = store;
    this.#log = log;
    this.#root = join(dataDir, "files");
    this.#incoming = join(this.#root, "incoming");
    this.#recovered = this.#recover(dataDir).catch((err) => log.error({ err }, "could not clear unfinished uploads"));
  }

  /** Resolves once the file is durable. If it rejects, nothing is kept. */
  async save(actor: Actor, name: string, content: Readable): Promise<StoredFile> {
    // A stream that fails before it is piped would throw at nobody. The pipeline still finds its error.
    content.on("error", () => {});
    const saving = this.#receive(actor, safeName(name), content);
    this.#saves.set(content, saving);
    const file = await saving.finally(() => this.#saves.delete(content));
    // Failures are logged, and met again by whoever needs the reading.
    if (file.size <= limits.attachment.readAheadBytes) this.read(file).catch(() => {});
    return file;
  }

  /** In the order given. A file is its uploader's, and that of the audience of each conversation it is attached to. */
  async require(actor: Actor, ids: string[]): Promise<StoredFile[]> {
    if (ids.length === 0) return [];
    await this.#recovered;
    const rows = await this.#store.read.file.findMany({ where: { id: { in: ids } } });
    const files: StoredFile[] = [];
    for (const id of ids) {
      const row = rows.find((each) => each.id === id);
      if (!row || (row.uploaderId !== actor.id && !(await this.#isSharedWith(actor, id))))
        throw new CadreError("not_found", "There is no such file. Upload it again.");
      files.push({ id, name: row.name, size: row.size, mediaType: row.mediaType });
    }
    return files;
  }

  pathOf(id: string): string {
    return join(this.#root, id, "original");
  }

  /** Parses a file once. A bad file is a reading, not an error. The signal ends only this caller's wait. */
  async read(file: StoredFile, signal?: AbortSignal): Promise<Reading> {
    signal?.throwIfAborted();
    const reading =
      this.#readings.get(file.id) ?? this.#recallOrParse(file).finally(() => this.#readings.delete(file.id));
    this.#readings.set(file.id, reading);
    return signal ? unlessAborted(reading, signal) : reading;
  }

  /** Reads bytes that are not to be kept. The text stops soon after `mostChars`. */
  async readInPassing(bytes: Buffer, mostChars: number): Promise<{ reading: Reading; text: string }> {
    await this.#recovered;
    const folder = join(this.#incoming, newId());
    const [original, output] = [join(folder, "original"), join(folder, "extract")];
    try {
      await mkdir(folder, { mode: 0o700 });
      await writeFile(original, bytes);
      const reading = await this.#readers.run({
        original,
        output,
        size: bytes.length,
        mediaType: await sniffMediaType(original),
      });
      let text = "";
      for await (const line of reading.kind === "text" ? linesOf(output) : []) {
        text += line;
        if (text.length > mostChars) break;
      }
      return { reading, text };
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  /** Makes a recording's reading "text" from now on, so that it is paid for once. */
  async keepTranscript(id: string, transcript: string): Promise<Reading & { kind: "text" }> {
    const reading = { kind: "text" as const, note: "This is a machine transcript of a recording." };
    const lines = maskKeys(transcript.trim() || "(No speech was heard.)")
      .split(/\r?\n/)
      .map((line) => `${broken(line)}\n`);
    await writeFile(this.#extractOf(id), lines.join(""), { mode: 0o600, flush: true });
    await this.#record(id, reading);
    return reading;
  }

  /** For a reading of "text": masked lines, each with its "\n" and within `limits.attachment.lineBytes`. */
  lines(id: string): AsyncIterable<string> {
    return linesOf(this.#extractOf(id));
  }

  /** For a reading of "image": upright, and small enough for every provider. */
  async image(id: string): Promise<{ data: Uint8Array; mediaType: string }> {
    const data = await readFile(this.#extractOf(id));
    return { data, mediaType: data.toString("latin1", 1, 4) === "PNG" ? "image/png" : "image/jpeg" };
  }

  /** Removes its bytes and its reading, once any reader has finished with them. Its rows are the caller's to delete. */
  async remove(id: string): Promise<void> {
    await Promise.allSettled([this.#readings.get(id)]);
    await rm(join(this.#root, id), { recursive: true, force: true, maxRetries: 3 });
  }

  /** For a file that was saved and never attached. */
  async discard(id: string): Promise<void> {
    await this.remove(id);
    await this.#store.write(({ db }) => db.file.deleteMany({ where: { id } }));
  }

  async close(): Promise<void> {
    this.#readers.close();
    for (const content of this.#saves.keys()) content.destroy();
    await Promise.allSettled([this.#recovered, ...this.#saves.values(), ...this.#readings.values()]);
  }

  #extractOf(id: string): string {
    return join(this.#root, id, "extract");
  }

  #recordOf(id: string): string {
    return join(this.#root, id, "reading.json");
  }

  /** The record vouches for the extract, so it is written last, and whole or not at all. */
  async #record(id: string, reading: Reading): Promise<void> {
    const draft = `${this.#recordOf(id)}.${newId()}`;
    await writeFile(draft, JSON.stringify(reading), { mode: 0o600, flush: true });
    await rename(draft, this.#recordOf(id));
  }

  /** Rows decide: what a crash left is moved into place if it has one, and removed if not. */
  async #recover(dataDir: string): Promise<void> {
    if (await mkdir(this.#incoming, { recursive: true, mode: 0o700 }))
      await Promise.all([dataDir, this.#root].map(sync));
    for (const id of await readdir(this.#incoming)) {
      const folder = join(this.#incoming, id);
      if (await this.#store.read.file.findUnique({ where: { id } })) await rename(folder, join(this.#root, id));
      else await rm(folder, { recursive: true, force: true });
    }
  }

  async #receive(actor: Actor, name: string, content: Readable): Promise<StoredFile> {
    await this.#recovered;
    const id = newId();
    const folder = join(this.#incoming, id);
    const original = join(folder, "original");
    let file: StoredFile;
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const sink = createWriteStream(original, { mode: 0o600 });
      await pipeline(content, withinLimit, sink);
      await Promise.all([original, folder, this.#incoming].map(sync));
      file = { id, name, size: sink.bytesWritten, mediaType: await sniffMediaType(original) };
      await this.#store.write(({ db }) => db.file.create({ data: { ...file, uploaderId: actor.id } }));
    } catch (error) {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      throw error;
    }
    await rename(folder, join(this.#root, id));
    return file;
  }

  async #isSharedWith(actor: Actor, fileId: string): Promise<boolean> {
    const { read } = this.#store;
    const attachments = await read.attachment.findMany({
      where: { fileId },
      select: { conversation: { select: { audience: true } } },
    });
    const shares = await read.fileShare.findMany({ where: { fileId } });
    const holders = [...attachments.map(({ conversation }) => conversation), ...shares];
    for (const audience of new Set(holders.map(({ audience }) => audience)))
      if (await isInAudience(read, actor, audience)) return true;
    return false;
  }

  async #recallOrParse({ id, size, mediaType }: StoredFile): Promise<Reading> {
    await this.#recovered;
    const output = this.#extractOf(id);
    try {
      const recalled = await readFile(this.#recordOf(id), "utf8").catch(unlessMissing);
      if (recalled) return JSON.parse(recalled);

      const reading = await this.#readers.run({ original: this.pathOf(id), output, size, mediaType });
      await (reading.kind === "text" || reading.kind === "image" ? sync(output) : rm(output, { force: true }));
      await this.#record(id, reading);
      return reading;
    } catch (err) {
      if (this.#readers.isClosed) throw err;
      // Not the file's fault, so it is not recorded and the next call tries again.
      this.#log.error({ err, fileId: id }, "could not read a file");
      return { kind: "unreadable", reason: "Cadre's reader failed, and the hub's log has the cause. Try again." };
    }
  }
}

async function* withinLimit(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > limits.attachment.bytes) throw fileTooLarge();
    yield chunk;
  }
}
