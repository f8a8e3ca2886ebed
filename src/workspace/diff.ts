import type { Diff, FileDiff } from "../protocol/workspace.ts";
import { runGit } from "./git.ts";

const mostFiles = 500;
const mostPatchBytes = 4 * 2 ** 20;
const mostCharsForOneFile = 256 * 1024;

const changes: Record<string, FileDiff["change"]> = { A: "added", D: "deleted", R: "renamed" };

/** What `to` changed since it parted from `from`. */
export const diffBetween = (repository: string, from: string, to: string): Promise<Diff> =>
  diffTrees(repository, [`${from}...${to}`], 2 ** 20);

/** Only files of up to `patchedBytes` have their lines given, and without it none has. */
export async function diffTrees(repository: string, range: string[], patchedBytes?: number): Promise<Diff> {
  const diff = ["diff", "--no-ext-diff", "--no-textconv", "-M", ...range];
  const [statuses, counts, patches] = await Promise.all([
    runGit(repository, [...diff, "--name-status", "-z"]),
    runGit(repository, [...diff, "--numstat", "-z"]),
    // Git prints a file past this size as if it were binary, so that it does not crowd out the others.
    patchedBytes
      ? runGit(repository, ["-c", `core.bigFileThreshold=${patchedBytes}`, ...diff], { maxBytes: mostPatchBytes })
      : { out: "", cut: false },
  ]);
  // All three list the files in the same order.
  const lineCounts = [...counts.out.matchAll(/(\S+)\t(\S+)\t(?:\0[^\0]+\0)?[^\0]+\0/g)];
  const sections = patches.out.split(/(?:^|\n)diff --git /).slice(1, patches.cut ? -1 : undefined);
  const listed = [...statuses.out.matchAll(/(?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/g)];

  const files = listed.slice(0, mostFiles).map(([, oldPath, letter = "R", path = ""], index): FileDiff => {
    const [, added, removed] = lineCounts[index] ?? [];
    const binary = added === "-";
    // A file that became a link, or the reverse, is printed as a deletion and then an addition.
    const own = sections.splice(0, letter === "T" ? 2 : 1);
    const patch = own.map(hunksOf).join("\n");
    const shown =
      own.length > 0 &&
      !binary &&
      (patch !== "" || (added === "0" && removed === "0")) &&
      patch.length <= mostCharsForOneFile;
    return {
      path,
      oldPath,
      change: changes[letter] ?? "modified",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      binary,
      patch: shown ? patch : null,
    };
  });
  return { files, truncated: listed.length > mostFiles };
}

function hunksOf(section: string): string {
  const start = section.indexOf("\n@@");
  return start < 0 ? "" : section.slice(start + 1).replace(/\n$/, "");
}
