import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";

export const gitEnvironment = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_TERMINAL_PROMPT: "0",
  GIT_AUTHOR_NAME: "Tester",
  GIT_AUTHOR_EMAIL: "tester@example.org",
  GIT_COMMITTER_NAME: "Tester",
  GIT_COMMITTER_EMAIL: "tester@example.org",
};

export const gitIn = (cwd: string, args: string[], input = "") =>
  execFileSync("git", args, { cwd, env: gitEnvironment, input, encoding: "utf8", stdio: "pipe" });

/** A file's text, a submodule's commit, or null to delete it. */
export type Files = Record<string, string | { submodule: string } | null>;

/** A bare repository on the server, which a test changes and reads directly, as other people would. */
export class ServedRepository {
  constructor(
    readonly dir: string,
    readonly url: string,
    readonly branch: string,
  ) {}

  git = (...args: string[]) => gitIn(this.dir, args).trim();
  read = (path: string, ref = this.branch) => gitIn(this.dir, ["show", `${ref}:${path}`]);
  tip = (ref = this.branch) => this.git("rev-parse", ref);
  branches = () => this.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n").filter(Boolean);
  files = (ref = this.branch) => this.git("ls-tree", "-r", "--name-only", ref).split("\n").filter(Boolean);
  /** The commits' subjects, newest first. */
  log = (ref = this.branch) => this.git("log", "--topo-order", "--format=%s", ref).split("\n");

  commit(files: Files, message = "Change files", branch = this.branch): string {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}`;
    const changes = Object.entries(files).map(([path, content]) => {
      if (content === null) return `D ${path}`;
      return content.submodule ? `M 160000 ${content.submodule} ${path}` : `M 100644 inline ${path}\n${data(content)}`;
    });
    const from = this.branches().includes(branch) ? [`from ${this.tip(branch)}`] : [];
    const head = [`commit refs/heads/${branch}`, "committer Tester <tester@example.org> now", data(message), ...from];
    gitIn(
      this.dir,
      ["-c", "core.hooksPath=/dev/null", "fast-import", "--quiet", "--date-format=now"],
      `${[...head, ...changes].join("\n")}\n`,
    );
    return this.tip(branch);
  }

  /** Refuses pushes to the default branch with these words, as a protected branch does. Null lifts it. */
  rejectPushes(message: string | null = "protected branch hook declined"): void {
    const hook = join(this.dir, "hooks/pre-receive");
    rmSync(hook, { force: true });
    if (message === null) return;
    mkdirSync(dirname(hook), { recursive: true });
    writeFileSync(`${hook}.txt`, `${message}\n`);
    const script = `#!/bin/sh\ngrep -q ' refs/heads/${this.branch}$' || exit 0\ncat "$0.txt" >&2\nexit 1\n`;
    writeFileSync(hook, script, { mode: 0o755 });
  }
}

/** Answers in the server's place by returning true. It may also just wait, or change a repository. */
export type Interceptor = (request: IncomingMessage, response: ServerResponse) => unknown;

/**
 * The real `git http-backend` on loopback, behind token authentication.
 *
 *     const server = await GitServer.start();
 *     const repository = server.create("acme/site", { "README.md": "Hello" });
 *     const hub = await launch({ env: server.env });
 *     await hub.api.post("/api/projects", { name, key, repository: { url: repository.url, token: server.token } });
 */
export class GitServer {
  readonly root = mkdtempSync(join(tmpdir(), "cadre-git-"));
  /** Assign another to revoke it. */
  token = "s3cret-of-the-git-server";
  readonly readOnlyToken = "s3cret-that-only-reads";
  /** Whether reading needs no token. */
  isPublic = false;
  readonly requests: { method: string; url: string; authorization?: string }[] = [];
  intercept: Interceptor | undefined;
  /** Runs once a push has taken effect, before it is answered. */
  afterPush: (() => unknown) | undefined;
  host = "";
  readonly #server = createServer((request, response) =>
    this.#serve(request, response).catch(() => response.destroy()),
  );

  static async start(): Promise<GitServer> {
    const server = new GitServer();
    await once(server.#server.listen(0, "127.0.0.1"), "listening");
    server.host = `127.0.0.1:${server.#server.address().port}`;
    return server;
  }

  /** What a hub needs in order to reach it. */
  get env() {
    return { CADRE_ALLOW_PRIVATE: this.host };
  }

  /** With no files it is empty. */
  create(name = "acme/site", files: Files = {}, branch = "main"): ServedRepository {
    const dir = join(this.root, `${name}.git`);
    gitIn(this.root, ["init", "--quiet", "--bare", "--template=", `--initial-branch=${branch}`, dir]);
    const repository = new ServedRepository(dir, `http://${this.host}/${name}.git`, branch);
    if (Object.keys(files).length > 0) repository.commit(files, "First commit");
    return repository;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { method, url, headers } = request;
    this.requests.push({ method, url, authorization: headers.authorization });
    if ((await this.intercept?.(request, response)) === true) return;

    const { pathname, search } = new URL(url, "http://server");
    const isPush = url.endsWith("git-receive-pack");
    const password = Buffer.from(headers.authorization?.replace(/^Basic /, "") ?? "", "base64")
      .toString()
      .split(":")[1];
    const isKnown = password ? [this.token, this.readOnlyToken].includes(password) : this.isPublic && !isPush;
    if (!isKnown) return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    if (isPush && password !== this.token) return response.writeHead(403).end();
    const name = /^(.+\.git)\/(info\/refs|git-\w+-pack)$/.exec(pathname)?.[1];
    if (!name || !existsSync(join(this.root, name))) return response.writeHead(404).end();

    const backend = spawn("git", ["http-backend"], {
      stdio: ["pipe", "pipe", "ignore"],
      env: {
        ...gitEnvironment,
        GIT_PROJECT_ROOT: this.root,
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "tester",
        REQUEST_METHOD: method,
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        CONTENT_TYPE: headers["content-type"],
        HTTP_CONTENT_ENCODING: headers["content-encoding"],
        HTTP_GIT_PROTOCOL: headers["git-protocol"],
      },
    });
    request.pipe(backend.stdin.on("error", () => {}));
    const output = await buffer(backend.stdout);
    if (isPush && method === "POST") await this.afterPush?.();
    const end = output.indexOf("\r\n\r\n");
    const lines = output.toString("latin1", 0, end).split("\r\n");
    const { Status = "200", ...said } = Object.fromEntries(lines.map((line) => line.split(": ")));
    return response.writeHead(Number.parseInt(Status, 10), said).end(output.subarray(end + 4));
  }
}
