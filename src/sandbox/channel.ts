import { Duplex } from "node:stream";
import { runnerWindowBytes } from "../protocol/runner.ts";

const prefaceBytes = 24;
const frameHeadBytes = 9;
const goAwayFrame = 7;

/**
 * Passes HTTP/2 through, and calls `onGarbage` when the runner has broken its rules. Node does not always tell: given a
 * frame that is too large, it sends GOAWAY, stops reading and raises no event, while what the runner writes piles up.
 */
export function watchChannel(channel: Duplex, onGarbage: () => void): Duplex {
  const frameTypes = frameReader();
  const watched = new Duplex({
    read() {},
    write(chunk: Buffer, _encoding, done) {
      if (frameTypes(chunk).includes(goAwayFrame)) setImmediate(onGarbage);
      channel.write(chunk, done);
    },
    final: (done) => channel.end(done),
    destroy(error, done) {
      channel.destroy();
      done(error);
    },
  });
  channel.on("data", (chunk: Buffer) => {
    // Flow control keeps a sound runner well under this.
    if (watched.readableLength > 2 * runnerWindowBytes) onGarbage();
    else watched.push(chunk);
  });
  channel.once("end", () => watched.push(null));
  channel.on("error", (error) => watched.destroy(error)).once("close", () => watched.destroy());
  return watched.on("error", () => {});
}

/** Given a client's bytes piece by piece, it returns the types of the frames that begin in each. */
function frameReader(): (chunk: Buffer) => number[] {
  const head = Buffer.alloc(frameHeadBytes);
  let [toSkip, filled] = [prefaceBytes, 0];
  return (chunk) => {
    const types: number[] = [];
    let at = toSkip;
    while (at < chunk.length) {
      const copied = chunk.copy(head, filled, at);
      at += copied;
      filled = (filled + copied) % frameHeadBytes;
      if (filled > 0) break;
      types.push(head.readUInt8(3));
      at += head.readUIntBE(0, 3);
    }
    toSkip = at - chunk.length;
    return types;
  };
}
