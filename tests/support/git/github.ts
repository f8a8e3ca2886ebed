import { hash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { GitServer, ServedRepository } from "./server.ts";

type Answer = { status?: number; body?: unknown; headers?: Record<string, string> };

const failure = (status: number, message: string, more = {}): Answer => ({ status, body: { message, ...more } });
const invalid = (message: string) => failure(422, "Validation Failed", { errors: [{ code: "custom", message }] });
const userNamed = (login: string) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" });

/** GitHub's REST API for one repository of a `GitServer`, with a second host for job logs. */
export class FakeGitHub extends EventEmitter {
  readonly pulls = [];
  readonly requests: { method: string; path: string; status: number }[] = [];
  /** Requests that GitHub would refuse as malformed, and tokens that reached the log host. */
  readonly faults: string[] = [];
  readonly permissions = { maintainer: "write", reader: "read", "coverage[bot]": "write" };
  /** A fine-grained token cannot read check runs. */
  isFineGrained = false;
  mayPush = true;
  /** Given in place of any other answer. */
  outage: Answer | undefined;
  readonly #checks = [];
  readonly #statuses = [];
  readonly #api = createServer((request, response) => this.#serve(request, response));
  readonly #logs = createServer(({ url, headers }, response) => {
    if (headers.authorization) this.faults.push("a token reached the log host");
    response.end(this.#checks.find(({ id }) => url === `/${id}`).log);
  });
  #lastId = 5_000_000_000;

  constructor(
    readonly server: GitServer,
    readonly repository: ServedRepository,
  ) {
    super();
  }

  async start() {
    await Promise.all([this.#api, this.#logs].map((each) => once(each.listen(0, "127.0.0.1"), "listening")));
    return this;
  }

  stop(): void {
    for (const each of [this.#api, this.#logs]) each.close().closeAllConnections();
  }

  get apiUrl() {
    return `http://127.0.0.1:${this.#api.address().port}/api/v3`;
  }

  get env() {
    const hosts = [this.#api, this.#logs].map((each) => `127.0.0.1:${each.address().port}`);
    return { CADRE_ALLOW_PRIVATE: [this.server.host, ...hosts].join(",") };
  }

  /** The newest pull request, on which the methods below act. */
  get pull() {
    return this.pulls.at(-1);
  }

  async until(condition: () => unknown): Promise<void> {
    while (!condition()) await once(this, "answered");
  }

  comment(login: string, body: string): void {
    this.pull.general.push({ id: ++this.#lastId, body, user: userNamed(login), author_association: "MEMBER" });
  }

  review(login: string, state: string, body: string, lines: { path: string; line: number; body: string }[] = []) {
    const review = { id: ++this.#lastId, state, body, user: userNamed(login) };
    this.pull.reviews.push(review);
    for (const comment of lines) {
      const code = this.repository.read(comment.path, this.pull.branch).split("\n")[comment.line - 1];
      const place = { side: "RIGHT", original_line: comment.line, diff_hunk: `@@ -0,0 +1 @@\n+${code}` };
      const { id, user } = review;
      this.pull.onLines.push({ id: ++this.#lastId, pull_request_review_id: id, user, ...place, ...comment });
    }
    return review;
  }

  endJob(name: string, conclusion: string, log = ""): void {
    const output = { title: null, summary: null, text: null };
    const sha = this.repository.tip(this.pull.branch);
    this.#checks.push({ id: ++this.#lastId, sha, name, conclusion, log, output, app: { slug: "github-actions" } });
  }

  setStatus(context: string, state: string, description: string): void {
    this.#statuses.push({
      id: ++this.#lastId,
      sha: this.repository.tip(this.pull.branch),
      context,
      state,
      description,
    });
  }

  close(pull = this.pull): void {
    Object.assign(pull, { state: "closed", lastHead: this.repository.tip(pull.branch) });
  }

  /** Squashes it, and deletes its branch. */
  merge(pull = this.pull): string {
    const { git, tip } = this.repository;
    const tree = git("merge-tree", "--write-tree", pull.base, pull.branch);
    const commit = git("commit-tree", tree, "-p", tip(pull.base), "-m", `${pull.title} (#${pull.number})`);
    this.close(pull);
    Object.assign(pull, { mergeCommit: commit, commits: this.#commitsOf(pull) });
    git("update-ref", `refs/heads/${pull.base}`, commit);
    git("update-ref", "-d", `refs/heads/${pull.branch}`);
    return commit;
  }

  #commitsOf = ({ base, branch }) => Number(this.repository.git("rev-list", "--count", `${base}..${branch}`));

  #isMergeable({ base, branch }): boolean {
    try {
      return Boolean(this.repository.git("merge-tree", "--write-tree", base, branch));
    } catch {
      return false;
    }
  }

  #listed = (pull) => ({
    number: pull.number,
    html_url: `https://github.example/acme/site/pull/${pull.number}`,
    state: pull.state,
    merged_at: pull.mergeCommit ? "2027-01-01T00:00:00Z" : null,
    merge_commit_sha: pull.mergeCommit ?? null,
    head: { ref: pull.branch, sha: pull.lastHead ?? this.repository.tip(pull.branch) },
    base: { ref: pull.base },
  });

  #whole = (pull) => ({
    ...this.#listed(pull),
    commits: pull.commits ?? this.#commitsOf(pull),
    mergeable: pull.state === "open" ? this.#isMergeable(pull) : null,
  });

  #open({ title, body, head: branch, base }): Answer {
    if (!title || title.length > 256 || body?.length > 65_536) return invalid("The title or body is invalid");
    if (![branch, base].every((name) => this.repository.branches().includes(name))) return invalid("No such branch");
    if (this.pulls.some((pull) => pull.branch === branch && pull.state === "open"))
      return invalid(`A pull request already exists for acme:${branch}.`);
    if (this.#commitsOf({ base, branch }) === 0) return invalid(`No commits between ${base} and ${branch}`);
    const number = this.pulls.length + 1;
    this.pulls.push({ number, title, body, branch, base, state: "open", reviews: [], onLines: [], general: [] });
    return { status: 201, body: this.#whole(this.pull) };
  }

  #answer(method: string, { pathname, searchParams: query }: URL, sent): Answer {
    const size = Math.min(100, Number(query.get("per_page") ?? 30));
    const page = (items) => items.slice((Number(query.get("page") ?? 1) - 1) * size).slice(0, size);
    const wrapped = (field, items) => ({ body: { total_count: items.length, [field]: page(items) } });
    const checksAt = (commit) => this.#checks.filter(({ sha }) => sha === commit).map(({ log, ...check }) => check);
    const pullAt = (number) => this.pulls[number - 1];
    const routes: Record<string, (part: string) => Answer> = {
      "GET ": () => ({ body: { permissions: { pull: true, push: this.mayPush } } }),
      "GET /pulls": () => {
        // A head with no owner is ignored.
        const head = query.get("head")?.includes(":") ? query.get("head") : undefined;
        const found = this.pulls
          .filter(({ branch }) => !head || head === `acme:${branch}`)
          .filter(({ state }) => ["all", state].includes(query.get("state") ?? "open"));
        return { body: page(found.reverse()).map(this.#listed) };
      },
      "POST /pulls": () => this.#open(sent),
      "GET /pulls/(\\d+)": (number) => ({ body: this.#whole(pullAt(number)) }),
      "PATCH /pulls/(\\d+)": (number) => {
        if (sent.state === "closed") this.close(pullAt(number));
        return { body: this.#whole(pullAt(number)) };
      },
      "GET /pulls/(\\d+)/reviews": (number) => ({ body: page(pullAt(number).reviews) }),
      "GET /pulls/(\\d+)/comments": (number) => ({ body: page(pullAt(number).onLines) }),
      "GET /issues/(\\d+)/comments": (number) => ({ body: page(pullAt(number).general) }),
      "GET /collaborators/([^/]+)/permission": (login) => ({
        body: { permission: this.permissions[decodeURIComponent(login)] ?? "none" },
      }),
      "GET /commits/(\\w+)/check-runs": (sha) =>
        this.isFineGrained
          ? failure(403, "Resource not accessible by personal access token")
          : wrapped("check_runs", checksAt(sha)),
      "GET /commits/(\\w+)/status": (commit) =>
        wrapped(
          "statuses",
          this.#statuses.filter(({ sha }) => sha === commit),
        ),
      "GET /actions/runs": () => wrapped("workflow_runs", checksAt(query.get("head_sha"))),
      "GET /actions/runs/(\\d+)/jobs": (run) =>
        wrapped(
          "jobs",
          this.#checks.filter(({ id }) => id === Number(run)),
        ),
      "GET /actions/jobs/(\\d+)/logs": (id) => ({
        status: 302,
        headers: { location: `http://127.0.0.1:${this.#logs.address().port}/${id}` },
      }),
    };
    for (const [route, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${route.replace(" ", " /api/v3/repos/acme/site")}$`).exec(`${method} ${pathname}`);
      if (match) return answer(match[1]);
    }
    return failure(404, "Not Found");
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url, headers } = request;
    const sent = await text(request);
    if (!headers["user-agent"] || headers["x-github-api-version"] !== "2022-11-28")
      this.faults.push(`headers of ${url}`);
    const answer =
      this.outage ??
      (headers.authorization === `Bearer ${this.server.token}`
        ? this.#answer(method, new URL(url, "http://api"), sent && JSON.parse(sent))
        : failure(401, "Bad credentials"));
    const body = JSON.stringify(answer.body) ?? "";
    const etag = `W/"${hash("sha1", body)}"`;
    const status = answer.status ?? (method === "GET" && headers["if-none-match"] === etag ? 304 : 200);
    if (status === 422 && !this.outage) this.faults.push(body);
    this.requests.push({ method, path: url, status });
    response.writeHead(status, { "content-type": "application/json", etag, ...answer.headers });
    response.end(status === 304 ? undefined : body);
    this.emit("answered");
  }
}
