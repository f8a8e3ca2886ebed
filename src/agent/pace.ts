import { hash } from "node:crypto";
import { type Draft, notice } from "../chat/entries.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { resultsByCall } from "../protocol/tool-results.ts";
import { clip } from "../store/text.ts";
import { type Checked, isFailure } from "./calls.ts";
import type { Logged } from "./history.ts";
import type { Step } from "./step.ts";

const mostProds = 3;
/** A model that cannot form a call after this many tries in a row is only spending money. */
const mostFumbles = 5;

/** Keeps a turn moving, and ends one that is getting nowhere. */
export class Pace {
  #steps: number;
  #nudges = 0;
  #window = { endsAt: performance.now() + limits.window.ms, renewals: 0, hasProgress: false };
  /** What has happened since the model last made a sound call. */
  #streak = { continuations: 0, nudged: false, fumbles: 0 };
  #lastCalls: Checked[] = [];
  readonly #succeeded = new Set<string>();
  /** How often each call has failed since the turn last got anywhere. */
  readonly #failed = new Map<string, number>();

  constructor(stepsTaken: number) {
    this.#steps = stepsTaken;
  }

  /** Throws if the turn may not take another step. `entries` holds the results of the last one. */
  beginStep(entries: Logged[]): void {
    if (this.#streak.fumbles >= mostFumbles) {
      throw new CadreError(
        "provider_failed",
        "The model keeps sending tool calls that are malformed or cut off. Send again, or pick a more capable model in Settings → Models.",
      );
    }
    this.#weighResults(entries);
    const { steps, ms, renewals } = limits.window;
    if (this.#steps++ >= steps) throw usedUp(`The work has used its window of ${steps.toLocaleString("en")} steps.`);

    const window = this.#window;
    if (performance.now() <= window.endsAt) return;
    const hours = `${ms / 3_600_000} hours`;
    if (!window.hasProgress) throw usedUp(`The work has used its window of ${hours} with nothing new to show.`);
    if (window.renewals >= renewals)
      throw usedUp(`The work has used its window of ${hours} and all ${renewals} renewals.`);
    this.#window = { endsAt: performance.now() + ms, renewals: window.renewals + 1, hasProgress: false };
  }

  noteCalls(calls: Checked[]): void {
    this.#lastCalls = calls;
    if (calls.some(({ tool }) => tool)) this.#streak = { continuations: 0, nudged: false, fumbles: 0 };
    else this.#streak.fumbles++;
  }

  /** What to tell a model whose step called no tool, if the turn should go on all the same. */
  prodAfter(step: Step, nudge?: string): Draft | undefined {
    if (step.cutShort && this.#streak.continuations++ < mostProds) {
      return notice("info", "continue", "The reply reached its length limit. Go on from where it stopped.");
    }
    if (!nudge || this.#streak.nudged || this.#nudges++ >= mostProds) return undefined;
    this.#streak.nudged = true;
    return notice("info", "nudge", nudge);
  }

  /** Progress is a changed file, or a call that succeeds and has not been made before. */
  #weighResults(entries: Logged[]): void {
    const calls = this.#lastCalls.splice(0);
    if (calls.length === 0) return;
    const results = resultsByCall(entries.slice(entries.findLastIndex(({ step }) => step)));
    for (const { call, label } of calls) {
      const result = results.get(call.id);
      if (!result) continue;
      const print = hash("sha1", JSON.stringify([call.name, call.input]));
      const hasFailed = isFailure(result);
      if (hasFailed ? result.commit && call.name !== "finish_task" : result.commit || !this.#succeeded.has(print)) {
        this.#window.hasProgress = true;
        this.#failed.clear();
      }
      if (!hasFailed) {
        this.#succeeded.add(print);
        this.#failed.delete(print);
        continue;
      }
      const times = (this.#failed.get(print) ?? 0) + 1;
      this.#failed.set(print, times);
      if (times >= limits.window.sameFailures)
        throw new CadreError(
          "conflict",
          `The same call has failed ${times} times with nothing new between: ${label}.\n\n${clip(result.text, 1000)}`,
        );
    }
  }
}

const usedUp = (what: string): CadreError =>
  new CadreError("limit_reached", `${what} Resume it, or send a message, to open a new one.`);
