import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { type ApiCall, GitHubRefusal } from "./github-call.ts";
import { GitHubRepository } from "./github-repository.ts";
import type { Guard, GuardedRequest, GuardedResponse } from "./guarded-client.ts";
import { unreachable } from "./unreachable.ts";

export type GitHubAccess = { location: string; apiUrl: string; token: string };

const timeoutMs = 30_000;
const maxBytes = 16 * 2 ** 20;
const mostRedirects = 3;
/** What GitHub asks for when it names no time. */
const defaultHoldMs = 60_000;

/** GitHub's REST API, used politely: answers are asked for by their ETag, and a rate limit is sat out. */
export class GitHub {
  readonly #guard: Guard;
  readonly #signal: AbortSignal;
  readonly #answers = new LRUCache<string, { etag: string; text: string }>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: ({ text }) => text.length + 200,
  });
  /** For each token, the time before which it must not be used. */
  readonly #holds = new Map<string, number>();

  constructor(guard: Guard, signal: AbortSignal) {
    this.#guard = guard;
    this.#signal = signal;
  }

  repository(access: GitHubAccess): GitHubRepository {
    return new GitHubRepository(access.location, (call) => this.#call(access, call));
  }

  /** Gives the answer's text. */
  async #call({ apiUrl, token }: GitHubAccess, { method, path, body }: ApiCall): Promise<string> {
    const account = hash("sha256", `${apiUrl} ${token}`);
    this.#requireNoHold(account);
    const known = method ? undefined : this.#answers.get(account + path);
    const headers = {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${token}`,
      "user-agent": "cadre",
      "x-github-api-version": "2022-11-28",
      ...(body && { "content-type": "application/json" }),
      ...(known && { "if-none-match": known.etag }),
    };
    const request = {
      url: apiUrl + path,
      method: method ?? "GET",
      headers,
      body: body && Buffer.from(JSON.stringify(body)),
    } as const;
    const { status, headers: said, body: bytes } = await this.#send(request);
    const text = bytes.toString().replaceAll(token, "[token]");

    const isLimited = status === 429 || (status === 403 && (said["retry-after"] || /rate limit/i.test(text)));
    if (said["retry-after"])
      this.#holds.set(account, Date.now() + (Number(said["retry-after"]) * 1000 || defaultHoldMs));
    else if (said["x-ratelimit-remaining"] === "0") this.#holds.set(account, Number(said["x-ratelimit-reset"]) * 1000);
    else if (isLimited) this.#holds.set(account, Date.now() + defaultHoldMs);
    if (isLimited) throw rateLimited(this.#holds.get(account) || Date.now());

    if (status === 304 && known) return known.text;
    if (status >= 500) throw new CadreError("provider_failed", `GitHub is not answering just now (${status}).`);
    if (status >= 300) throw new GitHubRefusal(status, explain(status, text));
    if (!method && said.etag) this.#answers.set(account + path, { etag: said.etag, text });
    return text;
  }

  #requireNoHold(account: string): void {
    const until = this.#holds.get(account) ?? 0;
    if (until > Date.now()) throw rateLimited(until);
  }

  /** A renamed repository redirects within the API. A log is on another host, which gets no token. */
  async #send(request: Omit<GuardedRequest, "timeoutMs" | "maxBytes">, redirects = 0): Promise<GuardedResponse> {
    const { requestGuarded } = await import("./guarded-client.ts");
    const response = await requestGuarded(this.#guard, { ...request, timeoutMs, maxBytes, signal: this.#signal }).catch(
      (error) => {
        throw error instanceof CadreError ? error : unreachable(new URL(request.url).host, error);
      },
    );
    const { location } = response.headers;
    if (![301, 302, 307, 308].includes(response.status) || !location || redirects >= mostRedirects) return response;
    const target = new URL(location, request.url);
    const isSameHost = target.origin === new URL(request.url).origin;
    if (!isSameHost && request.method !== "GET") return response;
    return this.#send({ ...request, url: target.href, headers: isSameHost ? request.headers : {} }, redirects + 1);
  }
}

const rateLimited = (until: number): CadreError =>
  new CadreError(
    "limit_reached",
    `The token has reached GitHub's rate limit, until ${new Date(until).toISOString().slice(11, 16)} UTC.`,
  );

function explain(status: number, text: string): string {
  if (status === 401) return "GitHub refused the token. It may be mistyped, expired or revoked: replace it.";
  if (status === 404)
    return "GitHub's API shows this token no such repository or pull request. Check what the token may read. A host that is not GitHub needs another delivery.";
  const messages = [...text.matchAll(/"message": ?"((?:[^"\\]|\\.){1,300})"/g)].map(([, message]) => message);
  const remedy = status === 403 ? " The token needs to read and write both contents and pull requests." : "";
  return `GitHub answered ${status}: ${maskKeys(messages.slice(0, 3).join(". ")) || "no reason given"}.${remedy}`;
}
