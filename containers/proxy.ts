import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse, STATUS_CODES } from "node:http";
import type { ServerHttp2Stream } from "node:http2";
import { type AddressInfo, createServer as createTcpServer, type Server } from "node:net";
import { createInterface } from "node:readline";
import { Duplex, pipeline } from "node:stream";
import { type ProxyRefusal, type RunnerOperations, type RunnerStreams, targetPattern } from "../src/protocol/runner.ts";

const ownLoopback = "localhost,127.0.0.1,::1,0.0.0.0";
const hopByHop = /^(connection|keep-alive|proxy-.*|te|upgrade|expect)$/i;
const noEgress: ProxyRefusal = { status: 403, text: "Commands here have no network access." };
const notAnAddress: ProxyRefusal = {
  status: 400,
  text: "This is a proxy. Ask for a whole http:// address, or CONNECT.",
};
const ignore = (): void => {};

/** A container's only way out: an HTTP proxy that decides nothing, and asks the hub for every connection. */
export class LocalProxy {
  readonly #server = createServer({ requestTimeout: 0 }, (asked, response) => this.#passOn(asked, response));
  readonly #waiting = new Map<number, (answer: Duplex | ProxyRefusal) => void>();
  readonly #tunnels = new Map<number, Duplex>();
  readonly #forwarders: Server[] = [];
  /** Where connections are asked for. Without it, there is no egress. */
  #hub: ServerHttp2Stream | undefined;
  #asked = 0;

  static async listen(): Promise<LocalProxy> {
    const proxy = new LocalProxy();
    proxy.#server.on("connect", (asked, client, head) => proxy.#connect(asked, client, head));
    // Running out of descriptors costs only the connection that met it.
    await once(proxy.#server.on("error", ignore).listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  /** What points a command's programs at the proxy, while there is egress. */
  get environment(): Record<string, string> {
    if (!this.#hub) return {};
    const url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    const lower = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: ownLoopback });
    const upper = lower.map(([name, value]) => [name.toUpperCase(), value]);
    return { ...Object.fromEntries([...lower, ...upper]), NODE_USE_ENV_PROXY: "1" };
  }

  open(hub: ServerHttp2Stream): void {
    this.close();
    this.#hub = hub;
    createInterface(hub)
      .on("line", (id) => this.#tunnels.get(Number(id))?.destroy(new Error("the connection broke")))
      .on("error", ignore);
    hub.once("close", () => this.#hub === hub && this.close());
  }

  close(): void {
    this.#hub?.destroy();
    this.#hub = undefined;
    this.#stopForwarding();
    for (const answer of this.#waiting.values()) answer(noEgress);
    this.#waiting.clear();
  }

  takeTunnel({ id, refusal }: RunnerStreams["tunnel"], stream: ServerHttp2Stream): void {
    const answer = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (refusal || !answer) {
      stream.destroy();
      if (refusal) answer?.(refusal);
      return;
    }
    const tunnel = asSocket(stream).once("close", () => this.#tunnels.delete(id));
    this.#tunnels.set(id, tunnel);
    answer(tunnel);
  }

  /** Programs skip the proxy for loopback, so a port that is named there is listened on here. One that is taken stays its owner's. */
  async forward({ targets }: RunnerOperations["forward"]["args"]): Promise<void> {
    this.#stopForwarding();
    for (const { address, port, target } of targets) {
      const forwarder = createTcpServer({ allowHalfOpen: true }, async (client) => {
        client.on("error", ignore);
        const tunnel = await this.#ask(target);
        if (tunnel instanceof Duplex) join(client, tunnel);
        else client.destroy();
      });
      this.#forwarders.push(forwarder);
      await once(forwarder.on("error", ignore).listen(port, address), "listening").catch(ignore);
    }
  }

  #stopForwarding(): void {
    for (const forwarder of this.#forwarders.splice(0)) forwarder.close();
  }

  async #ask(target: string): Promise<Duplex | ProxyRefusal> {
    if (!this.#hub?.writable) return noEgress;
    if (!targetPattern.test(target)) return notAnAddress;
    const id = ++this.#asked;
    this.#hub.write(`${id} ${target}\n`);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  async #connect({ url = "" }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on("error", ignore);
    const tunnel = await this.#ask(url);
    if (tunnel instanceof Duplex) {
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      tunnel.write(head);
      return join(client, tunnel);
    }
    const body = `${tunnel.text}\n`;
    const fields = `Connection: close\r\nContent-Length: ${Buffer.byteLength(body)}`;
    client.resume().end(`HTTP/1.1 ${tunnel.status} ${STATUS_CODES[tunnel.status]}\r\n${fields}\r\n\r\n${body}`);
  }

  async #passOn(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = ({ status, text }: ProxyRefusal): void => {
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
    };
    // The path goes on as it was written, which `URL` would not leave it.
    const [, origin = "", path = ""] = /^(http:\/\/[^/?]+)(.*)$/i.exec(asked.url ?? "") ?? [];
    if (!URL.canParse(origin)) return refuse(notAnAddress);
    const { host, hostname, port } = new URL(origin);
    const tunnel = await this.#ask(`${hostname}:${port || 80}`);
    if (!(tunnel instanceof Duplex)) return refuse(tunnel);
    if (asked.socket.destroyed) return void tunnel.destroy();
    response.once("close", () => tunnel.destroy());

    try {
      const onward = request({
        createConnection: () => tunnel,
        method: asked.method,
        path: path.startsWith("/") ? path : `/${path}`,
        headers: {
          ...Object.fromEntries(Object.entries(asked.headers).filter(([name]) => !hopByHop.test(name))),
          host,
        },
      });
      asked.pipe(onward);
      const [answer] = (await once(onward.on("error", ignore), "response")) as [IncomingMessage];
      // Node frames the body afresh, as this client can take it.
      const isKept = (name = ""): boolean => !hopByHop.test(name) && name.toLowerCase() !== "transfer-encoding";
      const fields = answer.rawHeaders.filter((_, index, all) => isKept(all[index - (index % 2)]));
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, fields), ignore);
    } catch (error) {
      refuse({ status: 502, text: `${host} gave no answer (${(error as Error).message}).` });
    }
  }
}

function join(client: Duplex, tunnel: Duplex): void {
  const endBoth = (error: unknown): void => {
    if (error) for (const side of [client, tunnel]) side.destroy();
  };
  pipeline(client, tunnel, endBoth);
  pipeline(tunnel, client, endBoth);
}

/** Drops empty writes, which Node's HTTP client makes and after which its HTTP/2 frees bytes that it has not sent. */
function asSocket(stream: ServerHttp2Stream): Duplex {
  const socket = new Duplex({
    read: () => stream.resume(),
    write: (chunk: Buffer, _encoding, done) => (chunk.length > 0 ? stream.write(chunk, done) : done()),
    final: (done) => stream.end(done),
    destroy(error, done) {
      stream.destroy();
      done(error);
    },
  });
  stream.on("data", (chunk) => socket.push(chunk) || stream.pause());
  stream.once("end", () => socket.push(null));
  stream.once("error", (error) => socket.destroy(error));
  return socket.on("error", ignore);
}
