import { inflateSync } from "node:zlib";
import { limits } from "../../protocol/limits.ts";
import { allowedGrowth, unpacksPast } from "./unreadable.ts";

/**
 * PDF.js unpacks each page through the global `DecompressionStream`, with no limit. This puts a bounded one in its
 * place, and rejects when a file of `size` bytes passes the bound. Whatever is unpacked another way meets the memory cap.
 */
export function boundInflation(size: number): Promise<never> {
  const { mostBytes } = limits.attachment.unpacked;
  let reject: (reason: Error) => void;
  const refused = new Promise<never>((_, rejectWith) => {
    reject = rejectWith;
  });
  let total = 0;

  class BoundedStream extends TransformStream<Uint8Array, Uint8Array> {
    constructor() {
      super({
        // PDF.js writes a stream in one piece.
        async transform(packed, controller) {
          try {
            const bytes = inflateSync(packed, { maxOutputLength: allowedGrowth(size) });
            total += bytes.length;
            if (total <= mostBytes) return controller.enqueue(bytes);
            reject(unpacksPast(mostBytes));
          } catch (error) {
            if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE") throw error;
            reject(unpacksPast(allowedGrowth(size)));
          }
          // On an error PDF.js would unpack the stream by itself, so it is left waiting.
          await new Promise(() => {});
        },
      });
    }
  }
  Object.assign(globalThis, { DecompressionStream: BoundedStream });
  return refused;
}
