import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { shipped } from "../paths.ts";
import { limits } from "../protocol/limits.ts";
import { atMost } from "../store/patience.ts";
import type { ReaderJob, Reading } from "./reading.ts";

const { atOnce, timeoutMs } = limits.attachment.reader;

/** Runs a process for each file, a few at a time. A thread would not do: Buffers and native code escape its limits. */
export class Readers {
  readonly #closing = new AbortController();
  readonly #inTurn = atMost(atOnce);

  /** Rejects only when the fault is not the file's. */
  run(job: ReaderJob): Promise<Reading> {
    return this.#inTurn(() => runReader(job, this.#closing.signal));
  }

  get isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  close(): void {
    this.#closing.abort();
  }
}

async function runReader(job: ReaderJob, closing: AbortSignal): Promise<Reading> {
  closing.throwIfAborted();
  // It gets none of the hub's environment, which may hold keys. Detached, it misses a terminal's Ctrl-C,
  // which would look like a failure; it ends when its stdin closes.
  const child = spawn(process.execPath, [shipped.reader, JSON.stringify(job)], { env: {}, detached: true });
  const kill = (): boolean => child.kill("SIGKILL");
  const deadline = setTimeout(kill, timeoutMs);
  closing.addEventListener("abort", kill);
  try {
    const [[code, signal], answer, errors] = await Promise.all([
      once(child, "close"),
      text(child.stdout),
      text(child.stderr),
    ]);
    if (answer) return JSON.parse(answer);
    closing.throwIfAborted();
    if (!child.killed) throw new Error(`The reader ended with ${signal ?? code}. ${errors.slice(-2000)}`);
    return {
      kind: "unreadable",
      reason: `reading it took more than ${timeoutMs / 1000} seconds. Split it into smaller files.`,
    };
  } finally {
    clearTimeout(deadline);
    closing.removeEventListener("abort", kill);
  }
}
