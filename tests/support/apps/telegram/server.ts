import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createMethods } from "./methods.ts";
import { type Json, Malformed, Refusal, readParams } from "./wire.ts";
import { token, type World } from "./world.ts";

export async function serve(world: World): Promise<{ apiUrl: string; stop(): Promise<void> }> {
  const methods = createMethods(world);

  function serveFile(id: string, response: ServerResponse): void {
    const data = world.files.get(id)?.data;
    if (!data) throw new Refusal(404, "Not Found");
    response.writeHead(200, { "content-type": "application/octet-stream", "content-length": data.length });
    if (world.breaksDownloads) response.write(data.subarray(0, 1), () => response.destroy());
    else response.end(data);
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const reply = (status: number, body: Json): void => {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    };
    const [, isFile, given, name = ""] = /^(\/file)?\/bot(\d+:[^/]+)\/(.+)$/.exec(request.url ?? "") ?? [];
    try {
      const params = await readParams(request);
      if (!given) throw new Refusal(404, "Not Found");
      world.calls.push({ method: name, params });
      if (given !== token || world.isRevoked) throw new Refusal(401, "Unauthorized");
      if (isFile) return await world.downloadsWaitFor.then(() => serveFile(name.replace("documents/", ""), response));

      const staged = world.refusals.findIndex(({ method }) => method === name);
      if (staged >= 0) throw world.refusals.splice(staged, 1)[0]?.refusal;
      const method = world.unknownMethods.has(name) ? undefined : methods[name];
      if (!method) throw new Refusal(404, "Not Found: method not found");
      const result = method(params, response);
      world.changed();
      reply(200, { ok: true, result: await result });
    } catch (error) {
      // A client that is killed half way through a request has done nothing wrong.
      if (!request.complete) return void response.destroy();
      const refusal = error instanceof Refusal ? error : new Malformed(String(error));
      if (refusal instanceof Malformed) world.violations.push(`${name}: ${refusal.message}`);
      const { code, message, parameters } = refusal;
      reply(code, { ok: false, error_code: code, description: message, parameters });
    }
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    response.once("close", () => world.changed());
    void answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    apiUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
