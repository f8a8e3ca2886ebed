import { appendFile, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { findKeys, maskKeys } from "../protocol/keys.ts";
import { clip } from "../store/text.ts";
import { keepOutput, outputFile } from "./outputs.ts";

const blockChars = 64 * 1024;
/** More than any key takes. This much waits for the next block, so that no key is cut in two. */
const marginChars = 24_000;
/** What comes before a key can be what gives it away. */
const contextChars = 300;
const roomForMark = 48;

type Call = { dataDir: string; conversationId: string; callId: string };

/** A command's output, masked. A long one goes to its file block by block, so that a flood is never in memory whole. */
export class OutputSpool {
  readonly #call: Call;
  readonly #shownBytes: number;
  /** The first `#doneChars` have been passed on, and stay as context. */
  #held = "";
  #doneChars = 0;
  #spilt: { head: Buffer; tail: Buffer; bytes: number } | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(call: Call, shownBytes: number) {
    this.#call = call;
    this.#shownBytes = shownBytes;
  }

  add(text: string): void {
    this.#held += text;
    if (this.#held.length > blockChars + marginChars) this.#spill(this.#held.length - marginChars);
  }

  /** What the model is shown. When that is only the head and the tail, all of it has been kept for people. */
  async end(): Promise<{ shown: string; hasFullOutput?: true }> {
    if (!this.#spilt) {
      const output = maskKeys(this.#held);
      const shown = clip(output, this.#shownBytes);
      if (shown === output) return { shown };
      await keepOutput(this.#call.dataDir, this.#call.conversationId, this.#call.callId, output);
      return { shown, hasFullOutput: true };
    }
    this.#spill(this.#held.length);
    await this.#writing;
    const { head, tail, bytes } = this.#spilt;
    const [first, last] = [head.toString().replace(/\uFFFD$/, ""), tail.toString().replace(/^\uFFFD+/, "")];
    return {
      shown: `${first}\n[… ${bytes - head.length - tail.length} bytes left out …]\n${last}`,
      hasFullOutput: true,
    };
  }

  #spill(upTo: number): void {
    const [held, from] = [this.#held, this.#doneChars];
    const keys = findKeys(held).filter(({ index }) => index >= from && index < upTo);
    const last = keys.at(-1);
    const isHalfCharacter = /[\uDC00-\uDFFF]/.test(held.charAt(upTo));
    const to = Math.max(upTo + Number(isHalfCharacter), last ? last.index + last.value.length : 0);
    const shifted = keys.map((key) => ({ ...key, index: key.index - from }));
    this.#keep(Buffer.from(maskKeys(held.slice(from, to), shifted)));
    this.#held = held.slice(to - contextChars);
    this.#doneChars = contextChars;
  }

  #keep(block: Buffer): void {
    const { dataDir, conversationId, callId } = this.#call;
    const file = outputFile(dataDir, conversationId, callId);
    if (!this.#spilt) this.#writing = mkdir(dirname(file), { recursive: true, mode: 0o700 });
    this.#writing = this.#writing.then(() => appendFile(file, block));
    // `end` reports a failure, but a command that is stopped never gets there.
    this.#writing.catch(() => {});

    const half = Math.max(1, Math.floor((this.#shownBytes - roomForMark) / 2));
    const { head, tail, bytes } = this.#spilt ?? { head: Buffer.alloc(0), tail: Buffer.alloc(0), bytes: 0 };
    const rest = block.subarray(half - head.length);
    this.#spilt = {
      head: head.length < half ? Buffer.concat([head, block.subarray(0, half - head.length)]) : head,
      tail: Buffer.concat([tail, rest.subarray(-half)]).subarray(-half),
      bytes: bytes + block.length,
    };
  }
}
