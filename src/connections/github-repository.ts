import { z } from "zod";
import { CadreError } from "../protocol/errors.ts";
import { type ApiCall, GitHubRefusal } from "./github-call.ts";

const Sha = z.string().regex(/^[0-9a-f]{40}$/);
const Words = z.string().nullish();

const Pull = z.object({
  number: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.enum(["open", "closed"]),
  merged_at: Words,
  merge_commit_sha: Sha.nullish(),
  /** Null while GitHub works it out. Like `commits`, it is left out of lists. */
  mergeable: z.boolean().nullish(),
  commits: z.number().optional(),
  head: z.object({ sha: Sha }),
  base: z.object({ ref: z.string() }),
});
export type Pull = z.infer<typeof Pull>;

/** `user` is null once the account has been deleted. */
const Comment = z.object({
  id: z.number(),
  body: Words,
  user: z.object({ login: z.string(), type: z.string() }).nullable(),
});
const Review = Comment.extend({ state: z.string() });
const LineComment = Comment.extend({
  pull_request_review_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  side: Words,
  diff_hunk: Words,
});
export type Comments = {
  reviews: z.infer<typeof Review>[];
  onLines: z.infer<typeof LineComment>[];
  general: z.infer<typeof Comment>[];
};

const Job = z.object({ id: z.number(), name: z.string(), conclusion: Words });
const CheckRun = Job.extend({
  app: z.object({ slug: Words }).nullish(),
  output: z.object({ title: Words, summary: Words, text: Words }),
});
const Status = z.object({ id: z.number(), state: z.string(), context: z.string(), description: Words });

/** With a `jobId` it ran in GitHub Actions, and has a log. */
export type FailedCheck = { key: string; name: string; text: string; jobId?: number };

const pageSize = 100;
const mostPages = 10;

const hasFailed = ({ conclusion }: { conclusion?: string | null }): boolean =>
  ["failure", "timed_out", "startup_failure"].includes(conclusion ?? "");

/** For what a token may be unable to read, or a server may not have. */
async function ifPermitted<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => {
    if (error instanceof GitHubRefusal && [403, 404, 410].includes(error.status)) return undefined;
    throw error;
  });
}

/** One repository's pull requests. Its calls are made one at a time, as GitHub asks. */
export class GitHubRepository {
  readonly #owner: string;
  readonly #call: (call: ApiCall) => Promise<string>;

  constructor(location: string, call: (call: ApiCall) => Promise<string>) {
    const [owner = "", name = ""] = location
      .replace(/\.git$/, "")
      .split("/")
      .slice(-2);
    this.#owner = owner;
    this.#call = (request) => call({ ...request, path: `/repos/${owner}/${name}${request.path}` });
  }

  async requireAccess(): Promise<void> {
    const Access = z.object({ permissions: z.object({ push: z.boolean() }).optional() });
    if ((await this.#read(Access, { path: "" })).permissions?.push === false) {
      throw new CadreError(
        "invalid",
        "The token's account may not push to this repository, so it cannot open pull requests. Use your own fork, or keep the work in Cadre.",
      );
    }
  }

  pull(number: number): Promise<Pull> {
    return this.#read(Pull, { path: `/pulls/${number}` });
  }

  /** The newest from this branch, open or not. */
  async pullFrom(branch: string): Promise<Pull | undefined> {
    const query = new URLSearchParams({ head: `${this.#owner}:${branch}`, state: "all", per_page: "1" });
    return (await this.#read(z.array(Pull), { path: `/pulls?${query}` }))[0];
  }

  open(body: { title: string; body: string; head: string; base: string }): Promise<Pull> {
    return this.#read(Pull, { method: "POST", path: "/pulls", body });
  }

  close(number: number): Promise<Pull> {
    return this.#read(Pull, { method: "PATCH", path: `/pulls/${number}`, body: { state: "closed" } });
  }

  async comments(number: number): Promise<Comments> {
    return {
      reviews: await this.#list(Review, `/pulls/${number}/reviews`),
      onLines: await this.#list(LineComment, `/pulls/${number}/comments`),
      general: await this.#list(Comment, `/issues/${number}/comments`),
    };
  }

  /** A comment's `author_association` does not tell: a member or a collaborator may have read access only. */
  async mayWrite(login: string): Promise<boolean> {
    const path = `/collaborators/${encodeURIComponent(login)}/permission`;
    const { permission } = await this.#read(z.object({ permission: z.string() }), { path }).catch((error) => {
      if (error instanceof GitHubRefusal && error.status === 404) return { permission: "none" };
      throw error;
    });
    return permission === "admin" || permission === "write";
  }

  async failedChecks(sha: string): Promise<FailedCheck[]> {
    const runs = await ifPermitted(this.#list(CheckRun, `/commits/${sha}/check-runs`, "check_runs"));
    const checks = runs?.filter(hasFailed).map(({ id, name, app, output }) => ({
      key: `check:${id}`,
      name,
      text: [output.title, output.summary, output.text].filter(Boolean).join("\n"),
      jobId: app?.slug === "github-actions" ? id : undefined,
    }));
    const statuses = (await ifPermitted(this.#list(Status, `/commits/${sha}/status`, "statuses"))) ?? [];
    return [
      ...(checks ?? (await ifPermitted(this.#failedJobs(sha))) ?? []),
      ...statuses
        .filter(({ state }) => state === "failure" || state === "error")
        .map(({ id, context, description }) => ({ key: `status:${id}`, name: context, text: description ?? "" })),
    ];
  }

  /** A fine-grained token cannot read a private repository's check runs, but it can read its Actions. */
  async #failedJobs(sha: string): Promise<FailedCheck[]> {
    const failed: FailedCheck[] = [];
    const runs = await this.#list(Job.omit({ name: true }), `/actions/runs?head_sha=${sha}`, "workflow_runs");
    for (const run of runs.filter(hasFailed)) {
      const jobs = await this.#list(Job, `/actions/runs/${run.id}/jobs`, "jobs");
      failed.push(...jobs.filter(hasFailed).map(({ id, name }) => ({ key: `check:${id}`, name, text: "", jobId: id })));
    }
    return failed;
  }

  /** Up to its last error, since what follows is cleaning up. The failure is worth telling even with no log. */
  async logOf(jobId: number): Promise<string> {
    const log = await this.#call({ path: `/actions/jobs/${jobId}/logs` }).catch(() => "");
    const lines = log.split(/\r?\n/).map((line) => line.replace(/^\uFEFF?\d{4}-\S+Z /, ""));
    return lines.slice(0, lines.findLastIndex((line) => line.startsWith("##[error]")) + 1 || undefined).join("\n");
  }

  /** `field` names the list, where the answer wraps it. */
  async #list<Item extends z.ZodType>(item: Item, path: string, field?: string): Promise<z.infer<Item>[]> {
    const Page = z.preprocess((answer) => (field ? Object(answer)[field] : answer), z.array(item));
    const items: z.infer<Item>[] = [];
    for (let page = 1; page <= mostPages && items.length === (page - 1) * pageSize; page++) {
      const query = `${path.includes("?") ? "&" : "?"}per_page=${pageSize}&page=${page}`;
      items.push(...(await this.#read(Page, { path: path + query })));
    }
    return items;
  }

  async #read<Shape extends z.ZodType>(shape: Shape, call: ApiCall): Promise<z.infer<Shape>> {
    const text = await this.#call(call);
    try {
      return shape.parse(JSON.parse(text));
    } catch {
      throw new CadreError(
        "provider_failed",
        "The answer was not one that GitHub's API gives. Check the API's address.",
      );
    }
  }
}
