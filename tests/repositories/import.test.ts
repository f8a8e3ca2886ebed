import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { expect, onTestFinished, vi } from "vitest";
import { Imports } from "../../src/flows/import-project.ts";
import { createProject as makeProject } from "../../src/org/projects.ts";
import { repositoryLimits } from "../../src/protocol/repositories.ts";
import { decide, nthCard } from "../org/support.ts";
import { GitServer } from "../support/git/server.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, readFile } from "../support/work.ts";
import { doTask, importProject, settings, test, tryImport } from "./fixtures.ts";

const filesIn = (dir: string) =>
  existsSync(dir)
    ? readdirSync(dir, { recursive: true, withFileTypes: true })
        .filter((item) => item.isFile())
        .map(({ parentPath, name }) => join(parentPath, name))
    : [];

test("a pasted page with credentials in it is imported, and the token is stored only sealed", async ({
  hub,
  dataDir,
  server,
  site,
}) => {
  const page = site.url.replace("//", `//ana:${server.token}@`).replace(".git", "/tree/trunk/src");
  expect(await importProject(hub.api, { url: page })).toMatchObject({ key: "WEB" });
  expect(await readFile(hub.api, "README.md")).toBe("Hello\n");
  const { text, body } = await hub.api.call("GET", settings);
  expect(body.remote).toMatchObject({
    url: site.url.replace(".git", ""),
    branch: "trunk",
    delivery: "main",
    hasToken: true,
  });
  expect(text).not.toContain(server.token);
  expect(filesIn(dataDir).filter((file) => readFileSync(file).includes(server.token))).toEqual([]);
});

test.runIf(existsSync("/proc/self"))("git itself is never given the token", async ({ hub, dataDir, server, site }) => {
  const seen = [];
  server.intercept = () => {
    const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").split(" ").filter(Boolean);
    for (const pid of children)
      seen.push(["cmdline", "environ"].map((part) => readFileSync(`/proc/${pid}/${part}`)).join());
  };
  await importProject(hub.api, { url: site.url, token: server.token });
  expect(seen.join()).toContain(dataDir);
  for (const secret of [server.token, server.requests[0].authorization.slice(6)])
    expect(seen.join()).not.toContain(secret);
});

test("a bad address or credential says what is wrong and leaves nothing behind", async ({
  hub,
  dataDir,
  server,
  site,
}) => {
  const { url } = site;
  const { token } = server;
  server.intercept = (request, response) => {
    if (request.url.startsWith("/page")) response.writeHead(200, { "content-type": "text/html" }).end("<p>Sign in");
    else if (request.url.startsWith("/drops")) response.destroy();
    else return false;
    return true;
  };
  for (const [repository, status, message] of [
    [{}, 400, "Give the repository's url"],
    [{ url, path: "/srv/site" }, 400, "not both"],
    [{ url }, 400, "if it is private, add an access token"],
    [{ url, token: "wrong" }, 400, "refused the token"],
    [{ url, token: "Bearer abc" }, 400, "Paste the token alone"],
    [{ url: url.replace("site", "other"), token }, 400, "shows this token no repository"],
    [{ url: `http://${server.host}/page`, token }, 400, "did not answer as a git server"],
    [{ url: `http://${server.host}/drops`, token }, 502, "could not be reached"],
    [{ url, token, branch: "main" }, 400, "no branch main. Its default is trunk"],
    [{ url, delivery: "pull_request" }, 400, "need an access token"],
    [{ url, token, delivery: "pull_request" }, 400, "GitHub"],
  ]) {
    const { status: got, body } = await tryImport(hub.api, repository);
    expect([got, body.error.message]).toEqual([status, expect.stringContaining(message)]);
  }
  expect((await hub.api.call("GET", "/api/projects/WEB")).status).toBe(404);
  expect(filesIn(join(dataDir, "repositories"))).toEqual([]);
  expect((await tryImport(hub.api, { url, token })).status).toBe(201);
  expect((await tryImport(hub.api, { url, token })).status).toBe(409);
});

test("a private address is not dialled unless an admin allows it", async ({ launch, server, site }) => {
  const { api } = await launch();
  const secure = site.url.replace("http", "https");
  for (const url of [secure, secure.replace("127.0.0.1", "localhost")])
    expect((await tryImport(api, { url })).body.error.message).toContain("CADRE_ALLOW_PRIVATE");
  expect((await tryImport(api, { url: site.url })).body.error.message).toContain("https://");
  expect(server.requests).toEqual([]);
});

test("a redirect is followed on the same host only", async ({ launch, server, site }) => {
  const other = await GitServer.start();
  onTestFinished(() => other.stop());
  const { api } = await launch({ env: { CADRE_ALLOW_PRIVATE: `${server.host},${other.host}` } });
  const moves = { "/old.git": "/acme/site.git", "/away.git": `http://${other.host}/acme/site.git` };
  server.intercept = ({ url }, response) => {
    const from = Object.keys(moves).find((path) => url.startsWith(path));
    return Boolean(from && response.writeHead(301, { location: url.replace(from, moves[from]) }).end());
  };
  const { body } = await tryImport(api, { url: `http://${server.host}/away.git`, token: server.token });
  expect(body.error.message).toContain(`use its address: ${moves["/away.git"]}`);
  expect(other.requests).toEqual([]);

  await importProject(api, { url: `http://${server.host}/old.git`, token: server.token });
  expect(await readFile(api, "README.md")).toBe(site.read("README.md"));
});

test("a repository past the size or time limit is refused", async ({ hub, server, site }) => {
  onTestFinished(() => vi.restoreAllMocks());
  const source = { url: site.url, token: server.token };
  const size = vi.spyOn(repositoryLimits.transfer, "bytes", "get").mockReturnValue(400);
  expect((await tryImport(hub.api, source)).status).toBe(413);
  expect((await tryImport(hub.api, { path: site.dir })).status).toBe(413);
  size.mockRestore();

  vi.spyOn(repositoryLimits.transfer, "timeoutMs", "get").mockReturnValue(300);
  server.intercept = () => true;
  expect((await tryImport(hub.api, source)).body.error.message).toContain("ran past the limit");
});

test("an import shows its progress to its owner, and ends when they stop waiting", async ({ hub, server, site }) => {
  const stalled = new Promise((resolve) => {
    server.intercept = ({ method }, response) => method === "POST" && new Promise(() => resolve(response));
  });
  const caller = new AbortController();
  fetch(`${hub.url}/api/projects`, {
    method: "POST",
    headers: { ...hub.api.headers, "content-type": "application/json" },
    body: JSON.stringify({ name: "Website", key: "WEB", repository: { url: site.url, token: server.token } }),
    signal: caller.signal,
  }).catch(() => {});
  const response = await stalled;
  expect((await hub.api.get("/api/imports/WEB")).receivedBytes).toBeGreaterThan(0);
  expect((await (await hub.addPerson("admin")).call("GET", "/api/imports/WEB")).status).toBe(404);

  const hungUp = new Promise((resolve) => response.once("close", resolve));
  caller.abort();
  await hungUp;
  expect((await hub.api.call("GET", "/api/projects/WEB")).status).toBe(404);
});

test("an empty repository is named as such, and the first task begins its default branch", async ({ hub, server }) => {
  const empty = server.create("acme/new", {}, "develop");
  await importProject(hub.api, { url: empty.url, token: server.token });
  expect((await hub.api.get(settings)).remote).toMatchObject({ branch: "develop", findings: [{ kind: "empty" }] });
  await doTask(hub, "a.txt", "A");
  expect([empty.branches(), empty.read("a.txt")]).toEqual([["develop"], "A"]);
  expect((await hub.api.post(`${settings}/fetch`)).remote.findings).toEqual([]);
});

test("an empty repository that someone fills while a task works keeps both", async ({ hub, server }) => {
  const empty = server.create("acme/new");
  await importProject(hub.api, { url: empty.url, token: server.token });
  await doTask(hub, "a.txt", "A", () => empty.commit({ "README.md": "Hello" }));
  expect(empty.files()).toEqual(["README.md", "a.txt"]);
});

test("a remote that is connected later gets the earlier work, and keeps its own", async ({ hub, server, site }) => {
  await createProject(hub.api);
  await doTask(hub, "a.txt", "A");
  const clashing = server.create("acme/clash", { "a.txt": "Other" });
  await expect(hub.api.patch(settings, { url: clashing.url, token: server.token })).rejects.toThrow(
    "both changed a.txt",
  );
  expect((await hub.api.get(settings)).remote).toBeNull();

  await hub.api.patch(settings, { url: site.url, token: server.token });
  expect(site.files()).toEqual(["README.md", "a.txt"]);
  const unrelated = server.create("acme/unrelated", { "b.txt": "B" });
  await expect(hub.api.patch(settings, { url: unrelated.url })).rejects.toThrow("no history in common");
  await expect(hub.api.patch(settings, { token: "wrong" })).rejects.toThrow("refused the token");
  expect((await hub.api.post(`${settings}/fetch`)).remote).toMatchObject({ url: site.url, error: null });

  await hub.api.delete(settings);
  await doTask(hub, "c.txt", "C");
  expect([site.files(), await readFile(hub.api, "README.md")]).toEqual([["README.md", "a.txt"], "Hello\n"]);
  expect(await hub.store.read.secret.count({ where: { name: { startsWith: "remote:" } } })).toBe(0);
});

test("only an admin or whoever connected it changes a remote, and only an admin names a path", async ({
  hub,
  server,
  site,
}) => {
  const source = { url: site.url, token: server.token };
  const importer = await hub.addPerson("member");
  expect((await tryImport(await hub.addPerson("viewer"), source)).status).toBe(403);
  expect((await tryImport(importer, { path: site.dir })).status).toBe(403);
  expect(server.requests).toEqual([]);

  await importProject(importer, source);
  const statuses = async (api) => [
    (await api.call("GET", settings)).status,
    (await api.call("POST", `${settings}/fetch`)).status,
    (await api.call("PATCH", settings, { delivery: "branch" })).status,
    (await api.call("PATCH", settings, { path: site.dir })).status,
    (await api.call("DELETE", settings)).status,
  ];
  expect(await statuses(await hub.addPerson("member"))).toEqual([404, 404, 404, 404, 404]);
  expect(await statuses(await hub.addPerson("viewer", ["WEB"]))).toEqual([200, 403, 403, 403, 403]);
  expect(await statuses(await hub.addPerson("member", ["WEB"]))).toEqual([200, 200, 403, 403, 403]);
  expect(await statuses(importer)).toEqual([200, 200, 200, 403, 204]);
});

test("over HTTPS, a certificate must be one that the hub trusts", async ({ hubProcess, server, site }) => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(server.root, name));
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const front = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
    pipeline(socket, connect(Number(new URL(site.url).port), "127.0.0.1"), socket, () => {}),
  );
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  const host = `localhost:${front.address().port}`;
  const source = { url: `https://${host}/acme/site.git`, token: server.token };

  const hub = await (await hubProcess("builtin", { CADRE_ALLOW_PRIVATE: host })).start();
  const api = await hub.ownerApi();
  expect((await tryImport(api, source)).body.error.message).toContain("NODE_EXTRA_CA_CERTS");
  expect(server.requests).toEqual([]);

  await hub.kill();
  hub.env.NODE_EXTRA_CA_CERTS = cert;
  await hub.start();
  await importProject(api, source);
  expect(await readFile(api, "README.md")).toBe("Hello\n");

  server.token = "the-next-token";
  await api.call("POST", `${settings}/fetch`);
  expect((await hub.run("doctor")).stdout).toMatch(/Remote https:.*refused the token/);
});

test("a project that is deleted for good takes its token with it", async ({ hub, server, site }) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  const tokens = () => hub.store.read.secret.count({ where: { name: { startsWith: "remote:" } } });
  await hub.api.delete("/api/projects/WEB");
  expect(await tokens()).toBe(1);
  await hub.api.delete("/api/trash/WEB");
  expect(await tokens()).toBe(0);
  expect(site.files()).toEqual(["README.md"]);
});

test("the CEO starts a project from a public repository once the person agrees, and takes no token", async ({
  hub,
  server,
  site,
}) => {
  const { api, model } = hub;
  server.isPublic = true;
  site.commit({ vendor: { submodule: site.tip() } });
  const creates = (url) => callsTool("create_project", { name: "Website", key: "WEB", template: "solo", url });
  model.script("ceo", [creates(site.url.replace("//", "//ana:hunter2@")), creates(site.url), says("It is set up.")]);
  const chat = await hub.openChat();
  await chat.ask(`Start a project from ${site.url}`);
  const asked = await nthCard(chat);
  expect([asked.card.consequence, server.requests]).toEqual([expect.stringContaining(site.url), []]);
  await decide(api, chat, asked, "once");
  await chat.waitFor("It is set up.");

  expect(chat.results().map(({ text }) => text)).toEqual([
    expect.stringContaining("Give no credentials"),
    expect.stringMatching(/WEB is ready.*1 submodule.*stays in Cadre/),
  ]);
  expect(await readFile(api, "README.md")).toBe("Hello\n");
  expect((await api.get(settings)).remote).toMatchObject({ delivery: "none", hasToken: false });
});

test("an import that is made again after a crash gives the project that it had made", async ({ store }) => {
  const owner = await store.write(({ db }) => db.person.create({ data: { id: "ana", name: "Ana", role: "owner" } }));
  const project = { name: "Website", key: "WEB" };
  const made = await makeProject(store, owner, project, { once: "call" });
  // With no remotes or repositories, it could not fetch again.
  const again = new Imports({ store }).start(owner, project, { url: "http://127.0.0.1:1/a/b" }, { once: "call" });
  expect(await again).toEqual(made);
});
