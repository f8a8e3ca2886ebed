import { setMaxListeners } from "node:events";
import type { ClientHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { addAbortSignal, type Duplex } from "node:stream";
import { type EgressPolicy, egressLimits, parseHost, spellHost, type Target } from "../protocol/egress.ts";
import { CadreError } from "../protocol/errors.ts";
import { type Forwarded, type ProxyRefusal, targetPattern } from "../protocol/runner.ts";
import { type EgressContext, egressOf } from "./egress-policy.ts";
import type { Sandbox } from "./sandbox.ts";
import { TrafficLog } from "./traffic-log.ts";
import type { Dialler } from "./walls.ts";

const longestLine = 300;
const ownLoopback: Record<string, string> = { localhost: "127.0.0.1", "127.0.0.1": "127.0.0.1", "::1": "::1" };

const closeOf = (stream: Duplex): Promise<unknown> => new Promise((resolve) => stream.once("close", resolve));

/** Until it is closed, the sandbox's commands get a proxy, under the project's policy as it stands at each connection. */
export const openEgress = ({ store, walls }: EgressContext, sandbox: Sandbox, projectId: string): Egress =>
  new Egress(sandbox, walls.dialler, () => egressOf(store.read, projectId));

/** Gives egress to the commands that `work` runs in the sandbox. `egress.takeReport()` says what was refused, and why. */
export async function withEgress<T>(
  ctx: EgressContext,
  sandbox: Sandbox,
  projectId: string,
  work: (egress: Egress) => Promise<T>,
): Promise<T> {
  const egress = openEgress(ctx, sandbox, projectId);
  try {
    await egress.forwardLoopback();
    return await work(egress);
  } finally {
    egress.close();
  }
}

/** The hub's end of a runner's proxy. The runner only asks: whether there is egress, and to where, is decided here. */
export class Egress {
  readonly #sandbox: Sandbox;
  readonly #dialler: Dialler;
  readonly #policy: () => Promise<EgressPolicy>;
  readonly #asks: ClientHttp2Stream;
  readonly #closing = new AbortController();
  readonly #log = new TrafficLog();
  readonly #sockets = new Map<Socket, Target>();
  #forwarded = "[]";
  #refusalOf: (target: Target) => string | undefined = () => undefined;

  constructor(sandbox: Sandbox, dialler: Dialler, policy: () => Promise<EgressPolicy>) {
    this.#sandbox = sandbox;
    this.#dialler = dialler;
    this.#policy = policy;
    setMaxListeners(0, this.#closing.signal);
    this.#asks = sandbox.open("proxy", {}).once("close", () => this.close());
    this.#listen().catch(() => this.close());
  }

  /** Cuts the connections that are open, too. */
  close(): void {
    this.#closing.abort();
    this.#asks.destroy();
  }

  /** Refuses more than the project's policy does, and cuts the open connections that it would refuse. */
  narrow(refusalOf: (target: Target) => string | undefined): void {
    this.#refusalOf = refusalOf;
    for (const [socket, target] of this.#sockets) if (refusalOf(target)) socket.destroy();
  }

  /** Lines for the agent on what was reached and refused since the last report. Empty when nothing was. */
  takeReport(): string {
    return this.#log.take();
  }

  /** Makes the ports that an admin has named on the hub's loopback answer on the sandbox's. Call it before a command. */
  async forwardLoopback(): Promise<void> {
    const { mode, privateHosts } = await this.#policy();
    const named = { none: [], hosts: privateHosts, public: [...privateHosts, ...this.#dialler.allowPrivate] }[mode];
    const targets = named.flatMap((target): Forwarded[] => {
      const { host = "", port } = parseHost(target) ?? {};
      const address = Object.hasOwn(ownLoopback, host) && ownLoopback[host];
      return address && port ? [{ address, port, target }] : [];
    });
    if (JSON.stringify(targets) === this.#forwarded) return;
    await this.#sandbox.call("forward", { targets });
    this.#forwarded = JSON.stringify(targets);
  }

  /** At the limit of connections it stops reading, so those that wait take up the sandbox's memory and not the hub's. */
  async #listen(): Promise<void> {
    let open = 0;
    let onVacancy = (): void => {};
    let unfinished = "";
    for await (const text of this.#asks.setEncoding("latin1")) {
      const lines = `${unfinished}${text}`.split("\n");
      unfinished = lines.pop() ?? "";
      if (unfinished.length > longestLine) return this.#sandbox.close();
      for (const line of lines) {
        const [, id, target = ""] = /^(\d{1,15}) (.*)$/.exec(line) ?? [];
        if (!targetPattern.test(target)) return this.#sandbox.close();
        if (open >= egressLimits.connections) {
          await new Promise<void>((resolve) => {
            onVacancy = resolve;
          });
        }
        this.#closing.signal.throwIfAborted();
        open++;
        // The program that asked sees its connection break.
        void this.#serve(Number(id), target)
          .catch(() => {})
          .then(() => {
            open--;
            onVacancy();
          });
      }
    }
  }

  /** It counts as open until the runner has let go of it, or one that never listens could pile them up. */
  async #serve(id: number, asked: string): Promise<void> {
    const { signal } = this.#closing;
    const dialled = await this.#dial(asked);
    const refusal = "status" in dialled ? dialled : undefined;
    if (!("status" in dialled)) addAbortSignal(signal, dialled);
    signal.throwIfAborted();
    const tunnel = addAbortSignal(signal, this.#sandbox.open("tunnel", { id, refusal }));
    await ("status" in dialled ? closeOf(tunnel.resume().end()) : this.#join(id, dialled, tunnel));
  }

  async #join(id: number, socket: Socket, tunnel: ClientHttp2Stream): Promise<void> {
    const drop = (): unknown => socket.destroy();
    socket.setTimeout(egressLimits.idleMs, drop).pipe(tunnel).pipe(socket);
    tunnel.once("aborted", drop).once("close", () => (tunnel.readableEnded && socket.readableEnded) || drop());
    socket.once("close", () => {
      tunnel.resume();
      if (tunnel.closed || (socket.readableEnded && socket.writableFinished)) return;
      // The runner is asked to reset the stream, since an HTTP/2 server hangs up on a client that resets many itself.
      if (this.#asks.writable && !this.#asks.writableNeedDrain) this.#asks.write(`${id}\n`);
      else tunnel.destroy();
    });
    await Promise.all([closeOf(socket), closeOf(tunnel)]);
  }

  async #dial(asked: string): Promise<Socket | ProxyRefusal> {
    const { host, port } = parseHost(asked) ?? {};
    if (!host || !port) return { status: 400, text: "That is not a host and a port." };
    const target: Target = { host, port };
    const name = spellHost({ host, port: port === 443 || port === 80 ? undefined : port });
    try {
      const refusal = this.#refusalOf(target);
      if (refusal) throw new CadreError("forbidden", refusal);
      const socket = await this.#dialler.dial(await this.#policy(), target, this.#closing.signal);
      if (this.#refusalOf(target)) {
        // It was narrowed meanwhile.
        socket.destroy();
        return this.#dial(asked);
      }
      this.#sockets.set(socket, target);
      socket.once("close", () => this.#sockets.delete(socket));
      this.#log.reached(name);
      return socket;
    } catch (error) {
      const why = error instanceof CadreError ? error.message : "Cadre failed to make the connection.";
      const isRefusal = error instanceof CadreError && error.code === "forbidden";
      const text = `${isRefusal ? "Cadre refused a connection to" : "Could not reach"} ${name}. ${why}`;
      this.#log.failed(text);
      return { status: isRefusal ? 403 : 502, text };
    }
  }
}
