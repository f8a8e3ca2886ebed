import { limits } from "../../protocol/limits.ts";
import { describeEnd } from "../../workspace/commands.ts";
import { fingerprintOf, linesOf } from "./lines.ts";
import type { Change, Sight, Source } from "./source.ts";
import type { Workbench } from "./workbench.ts";

/** Of an output longer than twice this, only the two ends are compared. */
const endChars = 128 * 1024;

/** A command that is run again and again. Its first result is news only if it fails. */
export class Rerun implements Source {
  readonly everySeconds: number;
  readonly #bench: Workbench;
  readonly #command: string;
  #known: string | undefined;
  #change: Change | undefined;

  /** `known` is the fingerprint of the last result that had a round. */
  constructor(bench: Workbench, { command, everySeconds }: { command: string; everySeconds: number }, known?: string) {
    this.#bench = bench;
    this.#command = command;
    this.everySeconds = everySeconds;
    this.#known = known;
  }

  async look(): Promise<Sight> {
    let printed = "";
    const end = await this.#bench.run(this.#command, (text) => {
      printed += text;
    });
    const lines = [...linesOf(endsOf(printed)), describeEnd(end, limits.command.timeoutMs)];
    const fingerprint = fingerprintOf(lines);
    const hasPassed = end.ending === "exited" && end.exitCode === 0;
    if (hasPassed) this.#known ??= fingerprint;
    if (fingerprint === this.#known) this.#change = undefined;
    else {
      const headline = hasPassed ? "The command's output has changed" : "The command has failed";
      this.#change = { headline, outside: { source: "the command", text: lines.join("\n") }, fingerprint };
    }
    return this.#change ? "settled" : "same";
  }

  take(): Change | undefined {
    const change = this.#change;
    this.#known = change?.fingerprint ?? this.#known;
    this.#change = undefined;
    return change;
  }
}

/** It is cut between lines, or a longer duration would move the cut and pass for a change. */
function endsOf(text: string): string {
  if (text.length <= 2 * endChars) return text;
  const head = text.slice(0, text.lastIndexOf("\n", endChars) + 1 || endChars);
  const tail = text.slice(text.indexOf("\n", text.length - endChars) + 1 || -endChars);
  return `${head}\n[… the middle is left out …]\n${tail}`;
}
