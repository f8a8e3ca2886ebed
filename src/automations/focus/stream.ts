import { setImmediate as yieldToOthers } from "node:timers/promises";
import { describeEnd } from "../../workspace/commands.ts";
import { isTrouble, linesOf, NewLines } from "./lines.ts";
import { LogFile } from "./log-file.ts";
import { Process } from "./process.ts";
import type { Change, Sight, Source } from "./source.ts";
import type { Workbench } from "./workbench.ts";

const linesAtOnce = 2000;
const lastWordsChars = 2000;
const longestUnfinished = 16 * 1024;

/** The new lines of a log file or, without one, of a command that keeps running. */
export class Stream implements Source {
  readonly everySeconds = 2;
  readonly #bench: Workbench;
  readonly #log: LogFile | undefined;
  readonly #process: Process | undefined;
  readonly #lines = new NewLines();
  #unfinished = "";
  /** The end of what a log's writer has printed, which matters only if it ends. */
  #lastWords = "";
  #ending: string | undefined;
  #revision = 0;
  #looks = 0;

  constructor(bench: Workbench, { path, command }: { path?: string; command?: string }) {
    this.#bench = bench;
    this.#log = path ? new LogFile(bench, path) : undefined;
    this.#process = command ? new Process(bench, command) : undefined;
  }

  get note(): string | undefined {
    if (this.#process?.isOver) return "The command has ended. Resume runs it again.";
    return this.#log?.isMissing ? "The file is not there yet." : undefined;
  }

  async look(): Promise<Sight> {
    if (this.#revision !== this.#bench.revision) this.#lines.forgetLastTaken();
    this.#revision = this.#bench.revision;

    let isMoving = this.#log ? await this.#add(await this.#log.read()) : false;
    if (this.#process) {
      const { output, end, timeoutMs = 0 } = await this.#process.read();
      if (this.#log) this.#lastWords = (this.#lastWords + output).slice(-longestUnfinished);
      else isMoving = await this.#add(output, Boolean(end));
      if (end) {
        const said = linesOf(this.#lastWords).join("\n").slice(-lastWordsChars);
        this.#ending = `${said}\n${describeEnd(end, timeoutMs)}`.trim();
        this.#lastWords = "";
        isMoving = true;
      }
    }
    this.#looks++;
    if (this.#ending || this.#lines.count > 0) return isMoving ? "moving" : "settled";
    return this.#process?.isOver ? "over" : "same";
  }

  take(): Change | undefined {
    const { count } = this.#lines;
    const ending = this.#ending;
    if (count === 0 && !ending) return undefined;
    this.#ending = undefined;
    const source = this.#log ? "the log" : "the command";
    const news = `${count.toLocaleString("en")} new ${count === 1 ? "line" : "lines"} from ${source}`;
    const text = `${this.#lines.take()}\n${ending ?? ""}`.trim();
    return { headline: ending ? "The command has ended" : news, outside: { source, text } };
  }

  /** A line with no end waits for one, until the text stops coming. Says whether any was new. */
  async #add(text: string, isLast = false): Promise<boolean> {
    const all = this.#unfinished + text;
    const isWhole = isLast || !text || all.length - all.lastIndexOf("\n") > longestUnfinished;
    const cut = isWhole ? all.length : all.lastIndexOf("\n") + 1;
    this.#unfinished = all.slice(cut);
    const lines = linesOf(all.slice(0, cut));
    const before = this.#lines.count;
    for (let at = 0; at < lines.length; at += linesAtOnce) {
      if (at > 0) await yieldToOthers();
      this.#lines.add(lines.slice(at, at + linesAtOnce), Date.now());
    }
    // What a program says as it starts is how things stand, unless it is trouble.
    const isGreeting = this.#process && this.#looks === 1 && !isLast && !lines.some(isTrouble);
    if (isGreeting) this.#lines.dismiss();
    return this.#lines.count > before;
  }
}
