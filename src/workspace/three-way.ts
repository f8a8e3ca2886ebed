import { commitTree, runGit } from "./git.ts";

export type Combined = { tree: string; conflicts: string[] };

/** Merges two commits' files. With `base`, each side's changes are counted from it, whatever history says. */
export async function threeWay(repository: string, ours: string, theirs: string, base?: string): Promise<Combined> {
  // Before 2.40, git cannot be told the base.
  const sides = await Promise.all(
    [ours, theirs].map((side, index) => (base ? commitTree(repository, side, [base], `Side ${index}`) : side)),
  );
  const flags = ["--write-tree", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories"];
  const { out, code } = await runGit(repository, ["merge-tree", ...flags, ...sides], { allow: [1] });
  const [tree = "", ...paths] = out.split("\0").filter(Boolean);
  return { tree, conflicts: code === 0 || paths.length > 0 ? paths : ["a renamed folder"] };
}
