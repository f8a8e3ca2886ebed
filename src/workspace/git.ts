import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { CadreError } from "../protocol/errors.ts";
import { sealedGitEnvironment } from "../protocol/runner.ts";

export type GitOptions = {
  input?: string | Readable;
  env?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Git is ended once it has printed this much, and `cut` is set. */
  maxBytes?: number;
  /** Exit codes besides zero that are answers, not failures. */
  allow?: number[];
};

export type GitResult = { out: string; code: number; cut: boolean };

export class GitError extends Error {}

/** Starts git on a bare repository with no hooks, no outside configuration, and writes that survive a power cut. */
export function spawnGit(repository: string, args: string[], options: GitOptions = {}): ChildProcessWithoutNullStreams {
  const { input = "", env, timeoutMs = 300_000, signal } = options;
  const settings = [
    "core.hooksPath=/dev/null",
    "core.fsync=committed,reference",
    "core.quotePath=false",
    "gc.autoDetach=false",
    // Rows name commits that no branch does, such as the one under review.
    "gc.pruneExpire=never",
  ];
  const child = spawn("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
    env: { PATH: process.env.PATH, ...sealedGitEnvironment, GIT_DIR: repository, ...env },
    timeout: timeoutMs,
    signal,
  });
  // If git stops reading, its exit code says why.
  child.stdin.on("error", () => {});
  if (typeof input === "string") child.stdin.end(input);
  else input.pipe(child.stdin);
  return child;
}

export async function runGit(repository: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { maxBytes = 64 * 2 ** 20, allow = [] } = options;
  const child = spawnGit(repository, args, options);
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    if (size <= maxBytes) chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) child.kill();
  });
  const [[code], errors] = await Promise.all([once(child, "close"), text(child.stderr)]).catch((error) => {
    if (error.code !== "ENOENT") throw error;
    throw new CadreError(
      "sandbox_unavailable",
      "Git is not installed, and projects need it. Install git 2.38 or newer, then try again.",
    );
  });
  const cut = size > maxBytes;
  if (code !== 0 && !cut && !allow.includes(code)) throw new GitError(errors.trim() || `git ${args[0]} took too long`);
  return { out: Buffer.concat(chunks).toString("utf8", 0, maxBytes), code, cut };
}

/** For commands that print one line, such as an object's id. */
export async function git(repository: string, args: string[], options?: GitOptions): Promise<string> {
  return (await runGit(repository, args, options)).out.trim();
}

/** The commit that a ref or an id names, if the repository has it. */
export async function commitAt(repository: string, name: string): Promise<string | undefined> {
  return (await git(repository, ["rev-parse", "--verify", "--quiet", `${name}^{commit}`], { allow: [1] })) || undefined;
}

/** A commit counts as its own ancestor. One that the repository lacks is nobody's. */
export async function isAncestor(repository: string, older: string, newer: string): Promise<boolean> {
  return (await runGit(repository, ["merge-base", "--is-ancestor", older, newer], { allow: [1, 128] })).code === 0;
}

export const treeOf = (repository: string, commit: string): Promise<string> =>
  git(repository, ["rev-parse", `${commit}^{tree}`]);

export function commitTree(repository: string, tree: string, parents: string[], message: string): Promise<string> {
  const links = [...new Set(parents)].flatMap((parent) => ["-p", parent]);
  return git(repository, ["commit-tree", `${tree}^{tree}`, ...links], { input: `${message}\n` });
}
