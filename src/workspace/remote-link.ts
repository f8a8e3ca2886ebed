import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { type Relay, type RelayRequest, repositoryLimits } from "../protocol/repositories.ts";
import { clip } from "../store/text.ts";
import { commitAt, GitError, git } from "./git.ts";

export type OpenRelay = (request: RelayRequest) => Promise<Relay>;

export type LinkOptions = Omit<RelayRequest, "url"> & { location: string; openRelay: OpenRelay; signal: AbortSignal };

export const isLocal = (location: string): boolean => location.startsWith("/");

/** Flaws that old, honest repositories are full of. Every other check of a fetched object holds. */
const harmlessFlaws = `badDate badDateOverflow badEmail badName badTimezone missingEmail missingNameBeforeEmail
  missingSpaceBeforeDate missingSpaceBeforeEmail zeroPaddedDate zeroPaddedFilemode`.split(/\s+/);

const asFlags = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

const fetchSettings = asFlags(["fetch.fsckObjects=true", ...harmlessFlaws.map((flaw) => `fetch.fsck.${flaw}=ignore`)]);

/** The far end of a push to a folder reads that repository's own configuration. These outrank it. */
const localReceiver = [
  "git",
  ...asFlags([
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.alternateRefsCommand=true",
    "receive.autogc=false",
    "receive.denyCurrentBranch=refuse",
  ]),
  "receive-pack",
].join(" ");

/** The way from one of the hub's repositories to a remote one. Each failure is a `CadreError` that holds no token. */
export class RemoteLink {
  readonly repository: string;
  readonly #options: LinkOptions;

  constructor(repository: string, options: LinkOptions) {
    this.repository = repository;
    this.#options = options;
  }

  /** The remote's branches, and the one that it calls its default. An empty repository has none. */
  async survey(): Promise<{ branches: string[]; preferred?: string }> {
    const listing = await this.#git((remote) => ["ls-remote", "--symref", remote, "HEAD", "refs/heads/*"]);
    const branches = [...listing.matchAll(/^\w+\trefs\/heads\/(.+)$/gm)].map(([, name]) => name as string);
    const head = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
    return {
      branches,
      preferred: [head, "main", "master", ...branches].find((name) => name && branches.includes(name)),
    };
  }

  /** What an empty repository means to call its first branch. Only a clone is told, so it needs a folder to spare. */
  async unbornBranch(folder: string): Promise<string> {
    await this.#git((remote) => ["-c", "init.defaultBranch=main", "clone", "--bare", "--template=", remote, folder]);
    return git(folder, ["symbolic-ref", "--short", "HEAD"]);
  }

  /** Gives the branch's tip, unless the remote has no such branch. */
  async fetch(branch: string, { tipOnly = false } = {}): Promise<string | undefined> {
    const ref = `refs/upstream/fetched/${Buffer.from(branch).toString("base64url").slice(-200)}`;
    const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head"];
    if (tipOnly) flags.push("--depth=1");
    try {
      await this.#git((remote) => [...fetchSettings, "fetch", ...flags, remote, `+refs/heads/${branch}:${ref}`]);
    } catch (error) {
      if (/couldn't find remote ref/.test((error as Error).message)) return undefined;
      throw error;
    }
    const tip = await commitAt(this.repository, ref);
    if (tip) return tip;
    throw new CadreError("invalid", "That repository lacks part of its history. Run `git fetch --unshallow` in it.");
  }

  /** Never by force. */
  async push(commit: string, branch: string): Promise<void> {
    const flags = isLocal(this.#options.location) ? [`--receive-pack=${localReceiver}`] : [];
    await this.#git((remote) => ["push", "--quiet", ...flags, remote, `${commit}:refs/heads/${branch}`], branch);
  }

  async #git(args: (remote: string) => string[], pushedBranch?: string): Promise<string> {
    const { location, openRelay, credential, onProgress, signal } = this.#options;
    const { timeoutMs } = repositoryLimits.transfer;
    const deadline = AbortSignal.timeout(timeoutMs);
    const relay = isLocal(location) ? undefined : await openRelay({ url: location, credential, onProgress });
    const env = {
      GIT_ALLOW_PROTOCOL: relay ? "http" : "file",
      GIT_TERMINAL_PROMPT: "0",
      GIT_NO_LAZY_FETCH: "1",
      // Not an argument, which anyone on the machine could read.
      ...(relay && { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "http.extraHeader", GIT_CONFIG_VALUE_0: relay.header }),
    };
    try {
      const options = { env, timeoutMs: 0, signal: AbortSignal.any([signal, deadline]) };
      return await git(this.repository, args(relay?.url ?? location), options);
    } catch (error) {
      if (signal.aborted) throw new CadreError("conflict", "The transfer was called off.");
      if (deadline.aborted)
        throw new CadreError("invalid", `The transfer ran past the limit of ${timeoutMs / 60_000} minutes.`);
      if (!(error instanceof GitError)) throw error;
      const said = this.#tidy(relay ? error.message.replaceAll(relay.url, location) : error.message);
      throw relay?.failure() ?? new CadreError("invalid", explain(said, pushedBranch));
    } finally {
      await relay?.close();
    }
  }

  /** A server can print anything, and what it prints reaches people and agents. */
  #tidy(message: string): string {
    const { credential } = this.#options;
    const lines = (credential ? message.replaceAll(credential.token, "[token]") : message)
      .split(/[\r\n]+/)
      .filter((line) => !/^(hint:|To |error: failed to push)/.test(line))
      .map((line) => line.replace(/^(remote: ?)?(fatal: |error: )?| ! .*\] .* -> /g, "").trim());
    return clip(maskKeys(lines.filter(Boolean).join("\n")), 1200);
  }
}

function explain(said: string, pushedBranch: string | undefined): string {
  if (/dubious ownership/.test(said)) return "That repository belongs to another user than the one who runs Cadre.";
  if (!pushedBranch) return `The repository could not be read. Git says:\n${said}`;
  return /branch is currently checked out/.test(said)
    ? `${pushedBranch} is checked out in that folder, and Cadre does not change files under you. Switch to another branch there, or choose another delivery.`
    : `The push to ${pushedBranch} was refused. If the branch is protected, choose another delivery. The remote says:\n${said}`;
}
