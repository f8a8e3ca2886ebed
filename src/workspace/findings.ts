import type { Finding } from "../protocol/repositories.ts";
import { runGit } from "./git.ts";
import { mainRef } from "./repositories.ts";

const mostNamed = 50;
/** Git LFS keeps a pointer under this size. */
const pointerBytes = 1024;

const counted = (paths: string[], noun: string): string => `${paths.length} ${noun}${paths.length === 1 ? "" : "s"}`;

export const emptyFinding = (branch: string): Finding => ({
  kind: "empty",
  text: `The repository is empty. The project starts with no files, and its first work begins ${branch}.`,
  paths: [],
});

/** What `main` only points at, and agents therefore do not get. */
export async function findPointers(repository: string): Promise<Finding[]> {
  const { out } = await runGit(repository, ["ls-tree", "-r", "-z", "-l", mainRef]);
  const entries = [...out.matchAll(/(\d+) \w+ \w+ +(\S+)\t([^\0]+)\0/g)].map(([, mode, size, path = ""]) => ({
    mode,
    size: Number(size),
    path,
  }));
  const submodules = entries.filter(({ mode }) => mode === "160000").map(({ path }) => path);

  const small = new Set(entries.filter(({ size }) => size < pointerBytes).map(({ path }) => path));
  const hasAttributes = entries.some(({ path }) => path.endsWith(".gitattributes"));
  const search = ["grep", "-lIz", "-e", "^version https://git-lfs\\.github\\.com/spec/v1$", mainRef];
  const matches = hasAttributes ? (await runGit(repository, search, { allow: [1] })).out.split("\0") : [];
  const pointers = matches.map((match) => match.slice(mainRef.length + 1)).filter((path) => small.has(path));

  const findings: Finding[] = [
    {
      kind: "submodules",
      text: `It has ${counted(submodules, "submodule")}. To agents a submodule is an empty folder, and it stays at its commit.`,
      paths: submodules.slice(0, mostNamed),
    },
    {
      kind: "lfs",
      text: `It has ${counted(pointers, "Git LFS file")}. Agents get only pointers, and the contents stay on the remote.`,
      paths: pointers.slice(0, mostNamed),
    },
  ];
  return findings.filter(({ paths }) => paths.length > 0);
}
