import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { threadFileLimits } from "../protocol/thread-file-limits.ts";
import type { FileVersion } from "../protocol/thread-files.ts";
import { type CommittedFile, findFile } from "../workspace/browse.ts";
import { isAncestor, runGit } from "../workspace/git.ts";
import { toWorkspacePath } from "../workspace/paths.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { mainRef } from "../workspace/repositories.ts";
import { entriesAt, entriesOnTheWay, isFile, requireNoLinkOnTheWay } from "../workspace/tree-edits.ts";
import { requireThread } from "./threads.ts";
import { type Workspace, workspaceOf } from "./workspace.ts";

// Looking at a thread's files.

const open = async (ctx: FilesContext, actor: Actor, id: string): Promise<Workspace> =>
  workspaceOf(ctx, actor, await requireThread(ctx.store, actor, id));

/** The repository also holds other people's threads. */
export async function requireInHistory({ repository, head }: Workspace, commit: string): Promise<string> {
  if (await isAncestor(repository, commit, head)) return commit;
  throw new CadreError("not_found", "That version is not in this thread's history.");
}

/** As it stands, or as it was at a commit of the thread's history. A link is given as its target's name, and never followed. */
export async function getThreadFile(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  asked: { path: string; commit?: string },
): Promise<CommittedFile> {
  const workspace = await open(ctx, actor, id);
  const { repository, head } = workspace;
  const path = toWorkspacePath(asked.path);
  const commit = asked.commit ? await requireInHistory(workspace, asked.commit) : head;
  return findFile(repository, commit, path).catch(async (error) => {
    if (path) requireNoLinkOnTheWay(path, await entriesOnTheWay(repository, commit, [path]));
    throw error;
  });
}

/** Newest first. */
export async function listVersions(ctx: FilesContext, actor: Actor, id: string, path: string): Promise<FileVersion[]> {
  const { repository, head } = await open(ctx, actor, id);
  const flags = [`-${threadFileLimits.versions}`, "--first-parent", "--no-renames", "--name-status"];
  const { out } = await runGit(
    repository,
    ["log", ...flags, "--format=%x00%H %ct %s", head, "--", toWorkspacePath(path) || "."],
    { env: { GIT_LITERAL_PATHSPECS: "1" } },
  );
  return [...out.matchAll(/\0(\w+) (\d+) ([^\n]*)\n+(\w?)/g)].map(([, commit = "", seconds, summary = "", status]) => ({
    commit,
    summary,
    deleted: status === "D",
    createdAt: new Date(Number(seconds) * 1000).toISOString(),
  }));
}

/** Files that the thread once had and has no more, the latest to go first. Each still has its history. */
export async function listRemoved(ctx: FilesContext, actor: Actor, id: string): Promise<string[]> {
  const { repository, head } = await open(ctx, actor, id);
  const flags = ["--first-parent", "--no-renames", "--diff-filter=D", "--name-only", "--format=", "-z"];
  const { out } = await runGit(repository, ["log", ...flags, head, `^${mainRef}`]);
  const paths = [...new Set(out.split("\0").filter(Boolean))].slice(0, threadFileLimits.removedListed);
  const entries = await entriesAt(repository, head, paths);
  return paths.filter((path) => !entries.has(path));
}

function insideWorkspace(given: string): string {
  try {
    return toWorkspacePath(given);
  } catch {
    return "";
  }
}

/** Those of the paths that name a file. They are guesses from a reply's words, so none is an error. */
export async function existingFiles(ctx: FilesContext, actor: Actor, id: string, given: string[]): Promise<string[]> {
  const { repository, head } = await open(ctx, actor, id);
  const entries = await entriesAt(repository, head, given.map(insideWorkspace).filter(Boolean));
  return given.filter((path) => isFile(entries.get(insideWorkspace(path))));
}
