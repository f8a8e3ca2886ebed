import { CadreError } from "../../protocol/errors.ts";
import { focusLimits } from "../../protocol/focus-limits.ts";
import type { ProcessState } from "../../protocol/runner.ts";
import type { Checkout } from "../../workspace/checkout.ts";
import { watchedName } from "./source.ts";
import type { Workbench } from "./workbench.ts";

/** An hour longer than the focus itself may keep a sandbox, so that it is the focus that ends first. */
const timeoutMs = (focusLimits.sandboxHours + 1) * 3_600_000;

/** A command that keeps running. It is started again in a new sandbox, and after a fix if it has failed. */
export class Process {
  /** It is not running, and nothing calls for starting it again. */
  isOver = false;
  readonly #bench: Workbench;
  readonly #command: string;
  #startedIn: Checkout | undefined;
  #revision = 0;
  #hasFinished = false;

  constructor(bench: Workbench, command: string) {
    this.#bench = bench;
    this.#command = command;
  }

  /** What it has printed since the last call, and how it ended if it just has. */
  async read(): Promise<Partial<ProcessState> & { output: string }> {
    const { checkout, revision } = this.#bench;
    const isStarted = this.#startedIn === checkout && checkout.holdsSandbox;
    const state = isStarted ? await this.#readFrom(checkout) : undefined;
    if (state) {
      this.#hasFinished = state.end?.ending === "exited" && state.end.exitCode === 0;
      this.isOver = false;
      if (!state.end) this.#revision = revision;
      return state;
    }
    this.isOver = this.#hasFinished || (isStarted && revision === this.#revision);
    if (!this.isOver) {
      await checkout.startProcess(watchedName, this.#command, timeoutMs);
      this.#startedIn = checkout;
      this.#revision = revision;
    }
    return { output: "" };
  }

  /** The runner forgets a process once its end has been read, here or by the agent. */
  #readFrom(checkout: Checkout): Promise<(ProcessState & { output: string }) | undefined> {
    return checkout.readProcess({ name: watchedName, waitMs: 0 }).catch((error) => {
      if (error instanceof CadreError && error.code === "invalid") return undefined;
      throw error;
    });
  }
}
