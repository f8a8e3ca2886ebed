import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A server on loopback for the length of the test, which counts the connections that it is offered. */
export async function serve(listener: RequestListener = (_, response) => response.end("hello\n"), tls?: object) {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  const host = `127.0.0.1:${port}`;
  const served = { server, port, host, url: `${tls ? "https" : "http"}://${host}`, connections: 0 };
  server.on("connection", () => served.connections++);
  return served;
}

/** For `localhost`, and signed by nobody else. */
export function selfSigned(dir: string) {
  const options = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=server -addext subjectAltName=DNS:localhost";
  execFileSync("sh", ["-c", `openssl req -x509 -nodes -keyout key -out cert ${options}`], { cwd: dir, stdio: "pipe" });
  return { cert: readFileSync(join(dir, "cert"), "utf8"), key: readFileSync(join(dir, "key")) };
}

/** An npm registry over TLS, with the one package `greet`. */
export async function serveRegistry(dir: string) {
  const run = (command: string) => execFileSync("sh", ["-c", command], { cwd: dir, stdio: "pipe" });
  const manifest = { name: "greet", version: "1.0.0" };
  mkdirSync(join(dir, "package"), { recursive: true });
  writeFileSync(join(dir, "package/package.json"), JSON.stringify(manifest));
  writeFileSync(join(dir, "package/index.js"), "console.log('greetings')");
  const tarball = run("tar cz package");
  const { cert, key } = selfSigned(dir);

  const served = await serve(
    ({ url }, response) => {
      if (url === "/greet.tgz") return response.end(tarball);
      if (url !== "/greet") return response.writeHead(404).end();
      const dist = { tarball: `${served.url}/greet.tgz`, integrity: `sha512-${hash("sha512", tarball, "base64")}` };
      const versions = { "1.0.0": { ...manifest, dist } };
      response.end(JSON.stringify({ name: "greet", "dist-tags": { latest: "1.0.0" }, versions }));
    },
    { cert, key },
  );
  const host = `localhost:${served.port}`;
  return Object.assign(served, { cert, host, url: `https://${host}` });
}

/** Programs skip the proxy for loopback, where every server of these tests lives, unless told not to. */
export const proxied = (command: string) => `export no_proxy= NO_PROXY=; ${command}`;

export const setEgress = (api, change: object) => api.put("/api/projects/WEB/egress", change);
