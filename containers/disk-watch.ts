import { statfsSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";

const watchMs = 200;
/** Room that others free on the same disk hides growth, so a busy sandbox is measured this often anyway. */
const remeasureMs = 30_000;
const MiB = 2 ** 20;

/**
 * Holds a sandbox to its share of the disk, since most Docker storage has no quota. Adding up files is slow, so it waits
 * until the whole disk has lost as much room as the sandbox had left.
 */
export class DiskWatch {
  readonly #full = new AbortController();
  /** Aborted, with words for the agent, once the sandbox is past its limit. */
  readonly full = this.#full.signal;
  readonly #roots: string[];
  #limitBytes = Number.POSITIVE_INFINITY;
  #last: { usedBytes: number; freeBytes: number; at: number };
  #measuring: Promise<void> | undefined;
  #isInUse = false;

  /** `roots` are the folders that commands can write to. */
  constructor(roots: string[]) {
    this.#roots = roots;
    this.#last = { usedBytes: 0, freeBytes: this.#freeBytes(), at: performance.now() };
    setInterval(() => this.#isInUse && this.check(), watchMs).unref();
  }

  /** On a disk that is nearly full, the limit is half of what is left. */
  start(limitBytes: number): void {
    this.#limitBytes = Math.min(limitBytes, this.#last.usedBytes + this.#freeBytes() / 2);
    this.#isInUse = true;
  }

  rest(): void {
    this.#isInUse = false;
  }

  /** Waits only for a measure that the disk's loss of room calls for. */
  async check(): Promise<void> {
    const { usedBytes, freeBytes, at } = this.#last;
    const mayBeOver = usedBytes + freeBytes - this.#freeBytes() > this.#limitBytes;
    if (!this.#isInUse || !(mayBeOver || performance.now() - at > remeasureMs)) return;
    this.#measuring ??= this.#measure().finally(() => {
      this.#measuring = undefined;
    });
    if (mayBeOver) await this.#measuring;
  }

  async #measure(): Promise<void> {
    const freeBytes = this.#freeBytes();
    let usedBytes = 0;
    const waiting: Buffer[] = this.#roots.map((root) => Buffer.from(root));
    while (waiting.length > 0 && usedBytes <= this.#limitBytes) {
      const sizes = await Promise.all(waiting.splice(-64).map((path) => visit(path, waiting)));
      usedBytes += sizes.reduce((sum, size) => sum + size);
    }
    this.#last = { usedBytes, freeBytes, at: performance.now() };
    if (usedBytes > this.#limitBytes)
      this.#full.abort(`The sandbox was ended for filling its ${Math.round(this.#limitBytes / MiB)} MiB of disk`);
  }

  #freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.#roots[0] ?? "/");
    return bavail * bsize;
  }
}

/** The room that one file takes, shared among its hard links. A folder's contents are added to `waiting`. */
async function visit(path: Buffer, waiting: Buffer[]): Promise<number> {
  const info = await lstat(path).catch(() => null);
  if (!info?.isDirectory()) return info ? (info.blocks * 512) / Math.max(1, info.nlink) : 0;
  for (const name of await readdir(path, "buffer").catch(() => []))
    waiting.push(Buffer.concat([path, Buffer.from("/"), name]));
  return info.blocks * 512;
}
