import { headOfMain } from "./checkpoints.ts";
import { git, runGit } from "./git.ts";
import { mainRef } from "./repositories.ts";

export type Work = { checkpoint: string; message: string; author: string };

/** `commit` is the work as one commit on top of `main`, which has not moved yet. */
export type Candidate = { outcome: "ready"; commit: string; tree: string; main: string };

/** `checkpoint` is the branch with `main` merged in and the conflicts marked, for the author to settle. */
export type Conflict = { outcome: "conflict"; conflicts: string[]; checkpoint: string };

export type Merge = Candidate | Conflict | { outcome: "merged"; commit: string } | { outcome: "unchanged" };

async function combine(
  repository: string,
  checkpoint: string,
  main: string,
): Promise<{ tree: string; conflicts?: string[] }> {
  const { out, code } = await runGit(repository, ["merge-tree", "--write-tree", "--name-only", checkpoint, main], {
    allow: [1],
  });
  const [tree = "", ...messages] = out.split("\n");
  if (code === 0) return { tree };
  const named = (line: string): string =>
    line.replaceAll(` ${checkpoint}`, " your branch").replaceAll(` ${main}`, " main");
  return { tree, conflicts: messages.filter((line) => /^(CONFLICT|warning)/.test(line)).map(named) };
}

const joined = (repository: string, tree: string, checkpoint: string, main: string): Promise<string> =>
  git(repository, ["commit-tree", tree, "-p", checkpoint, "-p", main, "-m", "Merge main"]);

const trailerOf = (checkpoint: string): string => `Checkpoint: ${checkpoint}`;

/** Anyone can write the trailer into a message, so a commit counts only if it holds the checkpoint's work. */
async function findMerge(repository: string, checkpoint: string, main: string): Promise<string | undefined> {
  const grep = `--grep=^${trailerOf(checkpoint)}$`;
  const named = await git(repository, ["log", "--reverse", "--format=%H %T", grep, main, `^${checkpoint}`]);
  for (const line of named.split("\n").filter(Boolean)) {
    const [commit = "", itsTree] = line.split(" ");
    const { tree, conflicts } = await combine(repository, checkpoint, `${commit}^`);
    if (!conflicts && tree === itsTree) return commit;
  }
  return undefined;
}

/**
 * Works out what merging would give, without a checkout and without moving any branch. The commit names
 * its checkpoint, so that after a crash the same call finds it on `main` and does not merge again.
 */
export async function prepareMerge(repository: string, { checkpoint, message, author }: Work): Promise<Merge> {
  const main = await headOfMain(repository);
  const [earlier, { tree, conflicts }] = await Promise.all([
    findMerge(repository, checkpoint, main),
    combine(repository, checkpoint, main),
  ]);
  if (earlier) return { outcome: "merged", commit: earlier };
  if (conflicts)
    return { outcome: "conflict", conflicts, checkpoint: await joined(repository, tree, checkpoint, main) };

  const changedFiles = async (...filter: string[]): Promise<string[]> =>
    (await git(repository, ["diff-tree", "-r", "--name-only", "-z", ...filter, main, tree]))
      .split("\0")
      .filter(Boolean);
  // What a conflict leaves behind carries a commit's id, unlike any marker or name that is there on purpose.
  const [changed, marked] = await Promise.all([changedFiles(), changedFiles("-G^(<{7}|>{7}) [0-9a-f]{40}")]);
  if (changed.length === 0) return { outcome: "unchanged" };
  const leftOver = [
    ...marked.map((path) => `${path} still has conflict markers.`),
    ...changed.filter((path) => /~[0-9a-f]{40}$/.test(path)).map((path) => `${path} must be renamed or deleted.`),
  ];
  if (leftOver.length > 0) return { outcome: "conflict", conflicts: leftOver, checkpoint };

  const commit = await git(repository, ["commit-tree", tree, "-p", main], {
    input: `${message}\n\n${trailerOf(checkpoint)}\n`,
    // Git refuses a name that is all punctuation.
    env: /[^\s.,:;<>"'\\\p{Cc}]/u.test(author) ? { GIT_AUTHOR_NAME: author } : {},
  });
  return { outcome: "ready", commit, tree, main };
}

/** Says whether it could: `main` may have moved since the merge was worked out. */
export async function advanceMain(repository: string, { commit, main }: Candidate): Promise<boolean> {
  if ((await headOfMain(repository)) !== main) return false;
  await git(repository, ["update-ref", mainRef, commit, main]);
  return true;
}

/** A branch with all that `main` has by now. Any conflicts are marked in it. */
export async function withMain(repository: string, checkpoint: string): Promise<Omit<Conflict, "outcome">> {
  const main = await headOfMain(repository);
  const { tree, conflicts = [] } = await combine(repository, checkpoint, main);
  return { conflicts, checkpoint: await joined(repository, tree, checkpoint, main) };
}

/** Whether any of these commits is missing from a checkpoint's history. */
export const lacksAny = async (repository: string, checkpoint: string, commits: string[]): Promise<boolean> =>
  (await git(repository, ["rev-list", "-1", ...commits, `^${checkpoint}`])) !== "";

/** A checkpoint that, once merged, takes a commit's changes back and keeps all that came after. */
export const reversalOf = (repository: string, commit: string): Promise<string> =>
  git(repository, ["commit-tree", `${commit}^^{tree}`, "-p", commit, "-m", `Revert ${commit}`]);
