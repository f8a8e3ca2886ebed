import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { CadreError } from "../protocol/errors.ts";
import { git, runGit } from "./git.ts";
import { toWorkspacePath } from "./paths.ts";

// Changing committed files needs no sandbox either.

/** What stands at a path. The mode of a link is 120000, and 0 takes the path away. */
export type TreeEntry = { path: string; mode: string; object: string };

export const linkMode = "120000";
export const plainMode = "100644";
export const isFile = (entry?: TreeEntry): boolean => entry?.mode.startsWith("100") ?? false;

/** Few enough that the longest paths fit on one command line. */
const pathsInACall = 200;

/** What stands at each of these paths, folders included. No link is followed. */
export async function entriesAt(repository: string, commit: string, paths: string[]): Promise<Map<string, TreeEntry>> {
  const found = new Map<string, TreeEntry>();
  for (let at = 0; at < paths.length; at += pathsInACall) {
    const args = ["ls-tree", "-z", "-t", commit, "--", ...paths.slice(at, at + pathsInACall)];
    const { out } = await runGit(repository, args, { env: { GIT_LITERAL_PATHSPECS: "1" } });
    for (const [, mode = "", object = "", path = ""] of out.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g))
      found.set(path, { path, mode, object });
  }
  return found;
}

/** The entries that turn `from` into `to`. A rename is a deletion and an addition. */
export async function editsBetween(repository: string, from: string, to: string): Promise<TreeEntry[]> {
  const { out } = await runGit(repository, ["diff-tree", "-r", "-z", "--no-renames", from, to]);
  return [...out.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, mode = "", object = "", path = ""]) => ({
    path,
    mode,
    object,
  }));
}

export async function editTree(repository: string, commit: string, edits: TreeEntry[]): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "cadre-index-"));
  const env = { GIT_INDEX_FILE: join(folder, "index") };
  try {
    await git(repository, ["read-tree", commit], { env });
    const input = edits.map(({ path, mode, object }) => `${mode} ${object}\t${path}\0`).join("");
    await git(repository, ["update-index", "-z", "--index-info"], { env, input });
    return await git(repository, ["write-tree"], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Stores the bytes as they are. If the stream fails, so does this. */
export async function storeBlob(repository: string, content: string | Readable): Promise<string> {
  const broken = new AbortController();
  if (typeof content !== "string") content.once("error", (error) => broken.abort(error));
  const { signal } = broken;
  return git(repository, ["hash-object", "-w", "--no-filters", "--stdin"], { input: content, signal }).catch(
    (error) => {
      throw signal.aborted ? signal.reason : error;
    },
  );
}

const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** A path that git will store and that a sandbox can check out. */
export function toFilePath(given: string): string {
  const path = toWorkspacePath(given);
  const refuse = (why: string): CadreError => new CadreError("invalid", `${given.slice(0, 200)} ${why}`);
  if (!path) throw refuse("names no file.");
  // Git also refuses the spellings that Windows and macOS take for the same folder.
  if (/(^|[/\\])(\.git|git~1)[ .]*([/\\:]|$)/i.test(path.replace(/\p{Cf}/gu, "")))
    throw refuse("is in .git, where nothing is kept.");
  if (!path.isWellFormed() || /\p{Cc}/u.test(path)) throw refuse("has a character that a name cannot hold.");
  if (path.split("/").some((name) => Buffer.byteLength(name) > 255)) throw refuse("has too long a name.");
  return path;
}

export function requireNoLinkOnTheWay(path: string, entries: Map<string, TreeEntry>): void {
  const link = foldersOf(path).find((folder) => entries.get(folder)?.mode === linkMode);
  if (link) throw new CadreError("invalid", `${path} passes through the link ${link}. Use the file's own path.`);
}

export const entriesOnTheWay = (repository: string, commit: string, paths: string[]): Promise<Map<string, TreeEntry>> =>
  entriesAt(repository, commit, [...new Set(paths.flatMap((path) => [...foldersOf(path), path]))]);

/** The files that stand at these paths now, once it is clear that writing there would harm nothing else. */
export async function requireWritable(
  repository: string,
  commit: string,
  paths: string[],
): Promise<Map<string, TreeEntry>> {
  const entries = await entriesOnTheWay(repository, commit, paths);
  for (const path of paths) {
    requireNoLinkOnTheWay(path, entries);
    const there = entries.get(path);
    if (there && !isFile(there))
      throw new CadreError("invalid", `${path} is a ${there.mode === linkMode ? "link" : "folder"}, not a file.`);
    const isNoFolder = (folder: string): boolean =>
      paths.includes(folder) || (entries.get(folder)?.mode ?? "040000") !== "040000";
    const inTheWay = foldersOf(path).find(isNoFolder);
    if (inTheWay) throw new CadreError("invalid", `${path} cannot be written, since ${inTheWay} is not a folder.`);
  }
  return entries;
}
