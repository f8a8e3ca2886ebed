import { limits } from "../../protocol/limits.ts";
import type { CommandEnd } from "../../protocol/runner.ts";
import { Checkout, type CheckoutContext, type CheckoutOptions } from "../../workspace/checkout.ts";
import { headOfMain } from "../../workspace/checkpoints.ts";

/** A turn, as far as a workbench needs to know it. */
export type Borrower = {
  readonly checkpoint: string | null;
  readonly controls: { signal: AbortSignal };
  readonly stage: { doing(activity: string): void };
};

type Options = Omit<CheckoutOptions, "lane" | "egress">;

/**
 * The one sandbox of a focus, on its thread's files. The thread's turns borrow it, so that a fix acts on the very
 * process and log that are watched, and neither ever waits for a sandbox that the other holds.
 */
export class Workbench {
  /** Grows whenever the thread's files change. */
  revision = 0;
  readonly #ctx: CheckoutContext;
  readonly #options: Options;
  #checkpoint: string | null;
  #checkout: Checkout | undefined;
  #borrower: Borrower | undefined;
  #running: AbortController | undefined;
  /** A turn is running, and may borrow it at any moment. */
  #isWanted = false;
  #mayMainHaveMoved = false;

  constructor(ctx: CheckoutContext, options: Options) {
    this.#ctx = ctx;
    this.#options = options;
    this.#checkpoint = options.checkpoint;
  }

  /** It is another one once it has been cleared. */
  get checkout(): Checkout {
    const signal = (): AbortSignal => this.#borrower?.controls.signal ?? this.#running?.signal ?? this.#options.signal;
    this.#checkout ??= new Checkout(this.#ctx, {
      ...this.#options,
      checkpoint: this.#checkpoint,
      lane: "focus",
      egress: true,
      // Each call obeys whoever makes it.
      get signal() {
        return signal();
      },
      onProgress: (activity) => {
        this.#options.onProgress(activity);
        if (activity) this.#borrower?.stage.doing(activity);
      },
    });
    return this.#checkout;
  }

  /** Runs a command of the focus's own, which gives way to a turn. */
  async run(command: string, onOutput: (text: string) => void): Promise<CommandEnd> {
    this.#options.signal.throwIfAborted();
    this.#running = new AbortController();
    if (this.#isWanted) this.#running.abort();
    try {
      this.#running.signal.throwIfAborted();
      return await this.checkout.runCommand(command, limits.command.timeoutMs, onOutput);
    } finally {
      this.#running = undefined;
    }
  }

  giveWay(): void {
    this.#isWanted = true;
    this.#running?.abort();
  }

  lend(borrower: Borrower): Checkout {
    // A tool that ignored Stop may come by after its turn has ended.
    borrower.controls.signal.throwIfAborted();
    if (borrower !== this.#borrower) this.#moveTo(borrower.checkpoint);
    this.#borrower = borrower;
    return this.checkout;
  }

  /** What a turn saved is in the sandbox already. One that was stopped may have left changes that are not to be kept. */
  takeBack(): void {
    this.#isWanted = false;
    if (!this.#borrower) return;
    const { checkpoint, controls } = this.#borrower;
    if (checkpoint !== this.#checkpoint) this.revision++;
    this.#checkpoint = checkpoint;
    this.#borrower = undefined;
    if (controls.signal.aborted) this.clear();
  }

  noteFilesChanged(): void {
    this.#mayMainHaveMoved = true;
  }

  /** Takes up an edit, an undo or a restore. A thread with no changes of its own follows `main`. */
  async follow(checkpoint: string | null): Promise<void> {
    this.#moveTo(checkpoint);
    const checkout = this.#checkout;
    if (checkpoint || !checkout || !this.#mayMainHaveMoved) return;
    this.#mayMainHaveMoved = false;
    const main = await headOfMain(await this.#ctx.repositories.open(this.#options.projectId));
    if (main === (await checkout.commit()) || this.#borrower) return;
    this.revision++;
    this.clear();
  }

  /** Gives the sandbox back, which ends every process in it. */
  clear(): void {
    this.#running?.abort();
    this.#checkout?.leave();
    this.#checkout = undefined;
  }

  #moveTo(checkpoint: string | null): void {
    if (checkpoint === this.#checkpoint) return;
    this.#checkpoint = checkpoint;
    this.revision++;
    this.clear();
  }
}
