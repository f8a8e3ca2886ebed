import type { Readable } from "node:stream";
import { limits } from "../protocol/limits.ts";
import { GitError, git, spawnGit } from "./git.ts";
import { mainRef } from "./repositories.ts";

export const headOfMain = (repository: string): Promise<string> => git(repository, ["rev-parse", "--verify", mainRef]);

/** Where a checkpoint's branch parted from `main`. */
export const baseOf = (repository: string, commit: string): Promise<string> =>
  git(repository, ["merge-base", mainRef, commit]);

export async function moveBranch(repository: string, branch: string, commit: string): Promise<void> {
  await git(repository, ["update-ref", `refs/heads/${branch}`, commit]);
}

/** A pack of what `commit` needs beyond the commits that a sandbox already has. */
export function packFor(repository: string, commit: string, known: Iterable<string>): Readable {
  // Work reaches main as a new commit with no link to its checkpoints, so their files must be named as known too.
  const recent = [...known].slice(-20);
  const input = [commit, ...recent.flatMap((id) => [`^${id}`, `^${id}^{tree}`]), ""].join("\n");
  const child = spawnGit(repository, ["pack-objects", "--revs", "--stdout", "-q"], { input });
  child.once("error", (error) => child.stdout.destroy(error));
  return child.stdout;
}

export const packSizeCap = `--max-input-size=${Math.round(limits.checkpoint.newBytes * 1.1)}`;

/** A pack from a sandbox is untrusted: it is capped, every object is checked, and nothing that it links to may be missing. */
export async function storePack(repository: string, pack: Readable): Promise<void> {
  await git(repository, ["index-pack", "--stdin", "--strict", packSizeCap], { input: pack });
}

/** Pins a stored checkpoint on its branch, provided that it follows from the one before and from nothing else. */
export async function pinCheckpoint(
  repository: string,
  branch: string,
  checkpoint: { commit: string; parent: string },
): Promise<void> {
  const parents = await git(repository, ["rev-parse", `${checkpoint.commit}^@`]);
  if (parents !== checkpoint.parent) throw new GitError("The checkpoint does not follow from the one before.");
  await moveBranch(repository, branch, checkpoint.commit);
}
