import { posix } from "node:path";
import type { Readable } from "node:stream";
import { expand } from "brace-expansion";
import { CadreError } from "../protocol/errors.ts";
import type { TreeItem } from "../protocol/workspace.ts";
import { GitError, git, runGit, spawnGit } from "./git.ts";
import { toWorkspacePath } from "./paths.ts";

// Reading committed files needs no sandbox.

const literalPaths = { GIT_LITERAL_PATHSPECS: "1" };

/**
 * `ref` is `main`, `task/KEY` or a commit, and never any other expression that git would accept. A short id could be
 * guessed, so it names only a commit that the whole project shares.
 */
export async function resolveRef(repository: string, ref: string): Promise<string> {
  const name = /^(main|task\/[\w-]+)$/.test(ref) ? `refs/heads/${ref}` : /^[0-9a-f]{7,40}$/.test(ref) && ref;
  const commit =
    name && (await git(repository, ["rev-parse", "--verify", "--quiet", `${name}^{commit}`], { allow: [1, 128] }));
  const isShared = (id: string): Promise<string> =>
    git(repository, ["for-each-ref", "--count=1", "--contains", id, "refs/heads/main", "refs/heads/task"]);
  if (commit && (name !== ref || commit === ref || (await isShared(commit)))) return commit;
  throw noSuchRef(ref);
}

export const noSuchRef = (ref: string): CadreError =>
  new CadreError("not_found", `There is no branch or commit ${ref}.`);

async function listTree(
  repository: string,
  commit: string,
  pathspec: string[],
): Promise<(TreeItem & { object: string })[]> {
  const { out } = await runGit(repository, ["ls-tree", "-z", "-l", commit, "--", ...pathspec], { env: literalPaths });
  return [...out.matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)\0/g)].map(
    ([, mode, type, object = "", size, path = ""]) => ({
      path,
      name: posix.basename(path),
      kind: type !== "blob" ? "folder" : mode === "120000" ? "link" : "file",
      size: type === "blob" ? Number(size) : undefined,
      object,
    }),
  );
}

/** Folders first, then by name. */
export async function listFolder(repository: string, commit: string, path: string): Promise<TreeItem[]> {
  const items = await listTree(repository, commit, path ? [`${path}/`] : []);
  // A submodule is a folder whose files are in another repository.
  if (path && items[0]?.path.replace(/\/$/, "") === path) return [];
  if (path && items.length === 0) throw new CadreError("not_found", `There is no folder ${path}.`);
  return items.sort((a, b) => Number(b.kind === "folder") - Number(a.kind === "folder"));
}

/** `version` is the id of its bytes. */
export type CommittedFile = { size: number; version: string; isLink: boolean; open(): Readable };

export async function findFile(repository: string, commit: string, path: string): Promise<CommittedFile> {
  const [item] = path ? await listTree(repository, commit, [path]) : [];
  if (item?.size === undefined) throw new CadreError("not_found", `There is no file ${path}.`);
  return {
    size: item.size,
    version: item.object,
    isLink: item.kind === "link",
    open() {
      const child = spawnGit(repository, ["cat-file", "blob", item.object]);
      return child.once("error", (error) => child.stdout.destroy(error)).stdout;
    },
  };
}

export type Search = { pattern?: string; glob?: string; maxBytes: number };

/** Matching lines as `path:line:text`, or with no pattern the paths alone. */
export async function searchFiles(
  repository: string,
  commit: string,
  { pattern, glob, maxBytes }: Search,
): Promise<{ lines: string; cut: boolean }> {
  // As in .gitignore, a glob without a slash matches at any depth.
  const globs = expand(glob ?? "", { max: 100 })
    .map(toWorkspacePath)
    .filter(Boolean);
  const pathspec = globs.flatMap((each) => [`:(glob)${each.includes("/") ? "" : "**/"}${each}`, `:(literal)${each}`]);
  const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
  const args = pattern
    ? ["grep", "-nIP", "-e", pattern, commit]
    : ["diff-tree", "-r", "--name-only", emptyTree, commit];
  try {
    const { out, cut } = await runGit(repository, [...args, "--", ...pathspec], {
      maxBytes,
      allow: [1],
      timeoutMs: 30_000,
      env: { LC_ALL: "C.UTF-8" },
    });
    return { lines: out.replaceAll(`${commit}:`, "").trimEnd(), cut };
  } catch (error) {
    throw error instanceof GitError
      ? new CadreError("invalid", `The search failed: ${error.message.replaceAll(repository, "the project")}`)
      : error;
  }
}
