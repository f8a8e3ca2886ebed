import { PassThrough, type Readable } from "node:stream";
import { requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { type ArchiveFormat, repositoryLimits } from "../protocol/repositories.ts";
import { GitError, spawnGit } from "./git.ts";
import { type FilesContext, locateRef } from "./project-files.ts";
import { mainRef } from "./repositories.ts";

// The ways that people take a project's work away.

/** Only these branches belong to the whole project. */
const hiddenRefs = ["refs", `!${mainRef}`, "!refs/heads/task"].flatMap((ref) => ["-c", `uploadpack.hideRefs=${ref}`]);

/** Git ends when its reader goes away, and a git that fails breaks the stream, so that half never passes for the whole. */
function streamOf(
  repository: string,
  args: string[],
  { input, prefix }: { input?: Readable; prefix?: string } = {},
): Readable {
  const child = spawnGit(repository, args, { input, timeoutMs: repositoryLimits.download.timeoutMs });
  const output = new PassThrough();
  if (prefix) output.write(prefix);
  child.stdout.pipe(output, { end: false });
  child.stderr.resume();
  child.once("error", (error) => output.destroy(error));
  child.once("close", (code) => (code === 0 ? output.end() : output.destroy(new GitError("The download broke off."))));
  return output.once("close", () => {
    child.stdout.destroy();
    child.kill();
  });
}

/**
 * Answers one request of git's smart HTTP protocol: without `wants`, the list of branches. It speaks version 0,
 * since version 2 hands over any object that is asked for by id, hidden or not.
 */
export async function serveClone(ctx: FilesContext, actor: Actor, key: string, wants?: Readable): Promise<Readable> {
  const repository = await ctx.repositories.open((await requireProject(ctx.store, actor, key)).id);
  const args = [...hiddenRefs, "upload-pack", "--strict", "--stateless-rpc"];
  return wants
    ? streamOf(repository, [...args, repository], { input: wants })
    : streamOf(repository, [...args, "--advertise-refs", repository], {
        prefix: "001e# service=git-upload-pack\n0000",
      });
}

export type Archive = { name: string; content: Readable };

export async function archiveProject(
  ctx: FilesContext,
  actor: Actor,
  { key, ref, format }: { key: string; ref: string; format: ArchiveFormat },
): Promise<Archive> {
  const [repository, commit] = await locateRef(ctx, actor, key, ref);
  const folder = `${key}-${commit.slice(0, 7)}`;
  // A bare repository has no attributes of its own, so `export-ignore` holds nothing back.
  const args = ["archive", "--worktree-attributes", `--format=${format}`, `--prefix=${folder}/`, commit];
  return { name: `${folder}.${format}`, content: streamOf(repository, args) };
}
