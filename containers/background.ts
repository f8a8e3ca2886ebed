import { EventEmitter, once } from "node:events";
import { backgroundLimits, type CommandEnd, type ProcessState, type RunnerOperations } from "../src/protocol/runner.ts";

export type Run = (options: { stop: AbortSignal; print(text: string): void }) => Promise<CommandEnd>;

type Job = ProcessState & { stop: AbortController; changes: EventEmitter; unread: string; droppedChars: number };

/** Dev servers and watchers, by name. Their output waits here until it is read, so a noisy one costs the hub nothing. */
export class Background {
  readonly #jobs = new Map<string, Job>();

  start({ name, timeoutMs }: RunnerOperations["start"]["args"], run: Run): void {
    const running = this.#running();
    if (running.includes(name)) throw new Error(`${name} is already running. Stop it first, or use another name.`);
    if (running.length >= backgroundLimits.atOnce)
      throw new Error(`At most ${backgroundLimits.atOnce} may run at once. Stop one of these: ${running.join(", ")}.`);

    const [stop, changes] = [new AbortController(), new EventEmitter()];
    const job: Job = { timeoutMs, end: null, stop, changes, unread: "", droppedChars: 0 };
    this.#jobs.set(name, job);
    const print = (text: string): void => {
      job.unread += text;
      if (job.unread.length > 2 * backgroundLimits.unreadChars) dropOldest(job);
      changes.emit("change");
    };
    void run({ stop: stop.signal, print })
      .catch((error: Error): CommandEnd => {
        print(`${error.message}\n`);
        return { ending: "exited", exitCode: 1 };
      })
      .then((end) => {
        job.end = end;
        changes.emit("change");
      });
  }

  /** What it has printed since the last read. One that has ended is forgotten once that has been told. */
  async read(args: RunnerOperations["output"]["args"]): Promise<ProcessState & { output: string }> {
    const { name, waitMs, until, stop } = args;
    const job = this.#jobs.get(name);
    if (!job) throw new Error(`No process is called ${name}. Running: ${this.#running().join(", ") || "none"}.`);
    if (stop) job.stop.abort();
    const signal = AbortSignal.timeout(waitMs);
    while (!job.end && !signal.aborted && !(until && job.unread.includes(until)))
      await once(job.changes, "change", { signal }).catch(() => {});

    dropOldest(job);
    const output = (job.droppedChars > 0 ? `[… ${job.droppedChars} characters not kept …]\n` : "") + job.unread;
    Object.assign(job, { unread: "", droppedChars: 0 });
    if (job.end && this.#jobs.get(name) === job) this.#jobs.delete(name);
    return { output, end: job.end, timeoutMs: job.timeoutMs };
  }

  /** For when their processes have been ended. */
  forget(): void {
    this.#jobs.clear();
  }

  #running(): string[] {
    return [...this.#jobs].flatMap(([name, { end }]) => (end ? [] : name));
  }
}

function dropOldest(job: Job): void {
  const kept = job.unread.slice(-backgroundLimits.unreadChars);
  job.droppedChars += job.unread.length - kept.length;
  job.unread = kept;
}
