import { randomUUID } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { addAbortSignal, type Duplex, pipeline } from "node:stream";
import { spellHost, type Target, targetOf } from "../../protocol/egress.ts";
import { CadreError } from "../../protocol/errors.ts";
import { webLimits } from "../../protocol/web.ts";

/** Where a browser's connections lead. */
export type Routes = {
  /** A refusal is a CadreError that says why. */
  dial(target: Target, signal: AbortSignal): Promise<Duplex>;
  /** Answers a plain request itself, if it returns true. */
  serve?(url: URL, response: ServerResponse): boolean;
};

const ignore = (): void => {};
const challenge = 'Basic realm="Cadre"';
const mostFailures = 5;

/**
 * One browser's only way out. It wants a password, which keeps out other programs on the machine,
 * and whatever Chromium would fetch of its own accord.
 */
export class BrowserProxy {
  /** Why each host that failed did so. */
  readonly failures = new Map<string, string>();
  readonly #routes: Routes;
  readonly #password = randomUUID();
  readonly #closing = new AbortController();
  readonly #server = createServer((asked, response) => this.#passOn(asked, response).catch(() => response.destroy()));
  #loadedBytes = 0;

  private constructor(routes: Routes) {
    this.#routes = routes;
    setMaxListeners(0, this.#closing.signal);
    this.#server.on("connection", (client) => addAbortSignal(this.#closing.signal, client.on("error", ignore)));
    this.#server.on("connect", (asked, client) => this.#tunnel(asked, client).catch(() => client.destroy()));
  }

  static async open(routes: Routes): Promise<BrowserProxy> {
    const proxy = new BrowserProxy(routes);
    await once(proxy.#server.listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  get settings(): { server: string; username: string; password: string } {
    const { port } = this.#server.address() as AddressInfo;
    return { server: `http://127.0.0.1:${port}`, username: "cadre", password: this.#password };
  }

  get isOverloaded(): boolean {
    return this.#loadedBytes > webLimits.screenshot.loadedBytes;
  }

  close(): void {
    this.#closing.abort();
    this.#server.close();
  }

  #isOurs({ headers }: IncomingMessage): boolean {
    return headers["proxy-authorization"] === `Basic ${btoa(`cadre:${this.#password}`)}`;
  }

  async #dial(url: URL): Promise<Duplex> {
    const { signal } = this.#closing;
    const target = targetOf(url);
    if (!target || this.isOverloaded) throw new Error("Not dialled");
    try {
      return addAbortSignal(signal, (await this.#routes.dial(target, signal)).on("error", ignore));
    } catch (error) {
      const { host, port } = target;
      if (error instanceof CadreError && this.failures.size < mostFailures)
        this.failures.set(spellHost({ host, port: port === 443 || port === 80 ? undefined : port }), error.message);
      throw error;
    }
  }

  #count(from: Duplex | IncomingMessage): void {
    from.on("data", ({ length }: Buffer) => {
      this.#loadedBytes += length;
      if (this.isOverloaded) from.destroy();
    });
  }

  /** HTTPS and WebSockets come this way. */
  async #tunnel(asked: IncomingMessage, client: Duplex): Promise<void> {
    if (!this.#isOurs(asked))
      return void client.end(
        `HTTP/1.1 407 Who are you\r\nProxy-Authenticate: ${challenge}\r\nConnection: close\r\n\r\n`,
      );
    const far = await this.#dial(new URL(`http://${asked.url}`));
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    pipeline(client, far, client, () => far.destroy());
    this.#count(far);
  }

  async #passOn(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!this.#isOurs(asked)) return void response.writeHead(407, { "proxy-authenticate": challenge }).end();
    const url = new URL(asked.url ?? "");
    if (this.#routes.serve?.(url, response)) return;
    const far = await this.#dial(url);
    if (response.destroyed) return void far.destroy();
    response.once("close", () => far.destroy());

    const headers = Object.fromEntries(Object.entries(asked.headers).filter(([name]) => !name.startsWith("proxy-")));
    const onward = request({
      createConnection: () => far,
      method: asked.method,
      path: url.pathname + url.search,
      headers,
    });
    asked.pipe(onward.on("error", ignore));
    const [answer] = (await once(onward, "response")) as [IncomingMessage];
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), ignore);
    this.#count(answer);
  }
}
