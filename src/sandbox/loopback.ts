import { Duplex, PassThrough } from "node:stream";
import { CadreError } from "../protocol/errors.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Sandbox } from "./sandbox.ts";

const windUpMs = 10_000;

export const nothingListens = (port: number): CadreError =>
  new CadreError(
    "not_found",
    `Nothing listens on port ${port} in the sandbox. Start the server with start_process, in this turn.`,
  );

/** A connection to a server in the sandbox. */
export async function dialLoopback(sandbox: Sandbox, port: number, signal: AbortSignal): Promise<Duplex> {
  const stream = sandbox.open("loopback", { port });
  // These pass on no empty write, which Node's HTTP client makes and after which its HTTP/2 frees bytes that it has not sent.
  const [readable, writable] = [new PassThrough(), new PassThrough()];
  writable.pipe(stream).pipe(readable);
  // The stream is ended in good order, since an HTTP/2 server hangs up on a client that resets many.
  const socket = Duplex.from({ readable, writable }).once("close", () => {
    stream.unpipe().resume().end();
    setTimeout(() => stream.destroy(), windUpMs).unref();
  });
  stream.once("close", () => stream.readableEnded || socket.destroy());
  socket.on("error", () => {});

  const heard = new Promise((resolve) => socket.once("readable", resolve).once("close", resolve));
  await unlessAborted(heard, signal).catch(() => {});
  if (socket.read(1)) return socket;
  socket.destroy();
  throw nothingListens(port);
}
