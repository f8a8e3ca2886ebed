import type { ServerHttp2Stream } from "node:http2";
import { connect } from "node:net";
import type { RunnerStreams } from "../src/protocol/runner.ts";

/** A server may listen on either. */
const addresses = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

/** Joins the hub to a server in this container. The first byte says that there is one. */
export function joinLoopback({ port }: RunnerStreams["loopback"], hub: ServerHttp2Stream): void {
  const server = connect({
    host: "localhost",
    port,
    lookup: (_name, _options, done) => process.nextTick(done, null, addresses),
    autoSelectFamily: true,
  });
  const hangUp = (): unknown => server.destroy();
  hub.once("end", hangUp).once("close", hangUp);
  server.on("error", () => {}).once("close", () => hub.unpipe().resume().end());
  server.once("connect", () => {
    hub.write("+");
    hub.pipe(server).pipe(hub);
  });
}
