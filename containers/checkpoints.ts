import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { limits } from "../src/protocol/limits.ts";
import { type LeftOut, type RunnerOperations, sealedGitEnvironment } from "../src/protocol/runner.ts";

const dependencyFolders = [
  "node_modules",
  ".pnpm-store",
  "bower_components",
  ".venv",
  "venv",
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".tox",
  ".gradle",
];
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const mostToName = 10;

type Checkout = RunnerOperations["checkout"];
type Checkpoint = RunnerOperations["checkpoint"];

/**
 * Snapshots of the workspace, kept in a git directory of their own outside it, so that nothing an
 * agent does with git disturbs them. Paths are handled as latin1, which keeps any name's bytes.
 */
export class Checkpoints {
  readonly #workspace: string;
  readonly #gitDir: string;
  readonly #agentHasGit: boolean;
  readonly #reportedIgnored = new Set<string>();
  /** The commit that the index matches, if any does. */
  #head: string | null = null;
  /** Empty until the first checkout. */
  #base = "";
  /** Each is an empty folder that git does not look into. */
  #submodules: string[] = [];

  constructor(options: { workspace: string; gitDir: string; agentHasGit: boolean }) {
    this.#workspace = options.workspace;
    this.#gitDir = options.gitDir;
    this.#agentHasGit = options.agentHasGit;
    mkdirSync(this.#workspace, { recursive: true });
    layOutGitDir(this.#gitDir, {
      HEAD: "ref: refs/heads/unborn\n",
      "info/exclude": dependencyFolders.map((name) => `${name}/\n`).join(""),
      // A checkpoint holds each file's exact bytes, whatever the project's attributes ask for.
      "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
    });
  }

  async checkOut({ commit, branch, base }: Checkout["args"], pack: Readable): Promise<void> {
    await this.#git(["index-pack", "--stdin"], pack);
    for (const path of this.#filledSubmodules()) rmSync(this.#fullPath(path), { recursive: true, force: true });
    await this.#git(["read-tree", "--reset", "-u", commit]);
    const needsFolders = this.#base || sizeOf(this.#fullPath(".gitmodules")) > 0;
    const folders = needsFolders ? await this.#list("ls-tree", "-rd", commit) : [];
    const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);
    this.#submodules = folders.filter((entry) => entry.startsWith("160000")).map(pathOf);
    if (this.#base) {
      // Git cleans up no repository inside a tracked folder, and a stale one would mislead the next agent.
      for (const folder of [".", ...folders.map(pathOf)]) {
        rmSync(this.#fullPath(`${folder}/.git`), { recursive: true, force: true });
      }
      await this.#git(["clean", "-ffdq"]);
    }
    this.#base = base;
    this.#setHead(commit);
    this.#reportedIgnored.clear();
    if (this.#agentHasGit) this.#giveAgentRepository({ commit, branch, base });
  }

  async save({ parent, message }: Checkpoint["args"], pack: Writable): Promise<Checkpoint["answer"]> {
    const leftOut = await this.#updateIndex();
    if (this.#head === parent) return { commit: null, ...leftOut };

    const [tree, parentTree] = await Promise.all([
      this.#git(["write-tree"]),
      this.#git(["rev-parse", `${parent}^{tree}`]),
    ]);
    if (tree === parentTree) {
      this.#setHead(parent);
      return { commit: null, ...leftOut };
    }
    const commit = (await this.#git(["commit-tree", tree.trim(), "-p", parent, "-m", message])).trim();
    this.#setHead(commit);
    await this.#git(["pack-objects", "--revs", "--stdout", "-q"], `${commit}\n^${parent}\n`, pack);
    return { commit, ...leftOut };
  }

  /** An ignored path is named once, unless the agent writes there on purpose. */
  noteWrite(path: string): void {
    for (const reported of this.#reportedIgnored)
      if (path.startsWith(readable(reported))) this.#reportedIgnored.delete(reported);
  }

  async #updateIndex(): Promise<LeftOut> {
    const { changed, deleted, ignored } = await this.#status();
    const { fitting, tooLarge } = this.#splitBySize(changed);
    await this.#stage("--force-remove", deleted);
    await this.#stage("--add", fitting);

    // A .gitignore is often written after what it names, such as a .env, which must then not reach main.
    if ([...fitting, ...deleted].some((path) => /(^|\/)\.gitignore$/.test(path))) {
      const added = new Set(await this.#list("diff-index", "--cached", "--name-only", "--diff-filter=A", this.#base));
      const nowIgnored = (await this.#list("ls-files", "-ci", "--exclude-standard")).filter((path) => added.has(path));
      await this.#stage("--force-remove", nowIgnored);
      if (nowIgnored.length > 0) return this.#updateIndex();
    }

    ignored.push(...this.#filledSubmodules().map((path) => `${path}/`));
    const newlyIgnored = ignored.filter((path) => !this.#reportedIgnored.has(path));
    for (const path of newlyIgnored) this.#reportedIgnored.add(path);
    return { ignored: nameSome(newlyIgnored), tooLarge: nameSome(tooLarge) };
  }

  /** Those that something has been written into. A link on the way may lead out of the workspace, so none is followed. */
  #filledSubmodules(): string[] {
    return this.#submodules.filter((path) => {
      const steps = path.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));
      const isFolder = (step: string): boolean | undefined =>
        lstatSync(this.#fullPath(step), { throwIfNoEntry: false })?.isDirectory();
      return steps.every(isFolder) && readdirSync(this.#fullPath(path)).length > 0;
    });
  }

  async #stage(how: "--add" | "--force-remove", paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    this.#head = null;
    await this.#git(["update-index", how, "--remove", "--replace", "-z", "--stdin"], paths.join("\0"));
  }

  /** One git call when nothing changed, which is what keeps such a step quick. */
  async #status(): Promise<Record<"changed" | "deleted" | "ignored", string[]>> {
    for (;;) {
      const lines = await this.#list(
        "status",
        "--porcelain",
        "-uall",
        "--ignored=matching",
        "--no-renames",
        "--ignore-submodules",
      );
      const marked = (marks: string): string[] =>
        lines.filter((line) => marks.includes(line.charAt(1))).map((line) => line.slice(3));
      const changed = marked("?MT");
      const nestedRepositories = changed.filter((path) => path.endsWith("/"));
      if (nestedRepositories.length === 0) return { changed, deleted: marked("D"), ignored: marked("!") };
      // Git looks inside a nested repository once the index names any file there. The stand-in then shows as deleted.
      const standIns = nestedRepositories.map((folder) => `100644 ${emptyBlob}\t${folder}.cadre-stand-in\0`);
      await this.#git(["update-index", "--replace", "-z", "--index-info"], standIns.join(""));
    }
  }

  /** The smallest files go first, so that a huge one never holds back the rest of the work. */
  #splitBySize(paths: string[]): { fitting: string[]; tooLarge: string[] } {
    const files = paths.map((path) => ({ path, size: sizeOf(this.#fullPath(path)) })).sort((a, b) => a.size - b.size);
    const split = { fitting: [] as string[], tooLarge: [] as string[] };
    let total = 0;
    for (const { path, size } of files) {
      total += size;
      split[total <= limits.checkpoint.newBytes ? "fitting" : "tooLarge"].push(path);
    }
    return split;
  }

  #fullPath(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.#workspace}/`), Buffer.from(path, "latin1")]);
  }

  async #list(command: string, ...args: string[]): Promise<string[]> {
    return (await this.#git([command, "-z", ...args])).split("\0").filter(Boolean);
  }

  #setHead(commit: string): void {
    this.#head = commit;
    writeFileSync(join(this.#gitDir, "HEAD"), `${commit}\n`);
  }

  /** An ordinary repository for the agent's own use of git, which borrows the checkpoints' objects. */
  #giveAgentRepository({ commit, branch, base }: Checkout["args"]): void {
    const dir = join(this.#workspace, ".git");
    layOutGitDir(dir, {
      HEAD: `ref: refs/heads/${branch}\n`,
      "refs/heads/main": `${base}\n`,
      [`refs/heads/${branch}`]: `${commit}\n`,
      "objects/info/alternates": `${join(this.#gitDir, "objects")}\n`,
      config: "[user]\n\tname = Cadre\n\temail = cadre@localhost\n",
    });
    copyFileSync(join(this.#gitDir, "index"), join(dir, "index"));
  }

  async #git(args: string[], input: string | Readable = "", output?: Writable): Promise<string> {
    const env = {
      PATH: process.env.PATH,
      ...sealedGitEnvironment,
      GIT_DIR: this.#gitDir,
      GIT_WORK_TREE: this.#workspace,
    };
    mkdirSync(this.#workspace, { recursive: true });
    const git = spawn("git", ["-c", "core.fsync=none", ...args], { cwd: this.#workspace, env });
    // If git stops reading, its exit code says why.
    git.stdin.on("error", () => {});
    if (typeof input === "string") git.stdin.end(input, "latin1");
    else input.pipe(git.stdin);
    if (output) git.stdout.pipe(output, { end: false });
    const [[code], errors, printed] = await Promise.all([
      once(git, "close"),
      text(git.stderr),
      output ? null : buffer(git.stdout),
    ]);
    if (code !== 0) throw new Error(errors.trim() || `git ${args[0]} failed`);
    return printed?.toString("latin1") ?? "";
  }
}

const readable = (path: string): string => Buffer.from(path, "latin1").toString();

function nameSome(paths: string[]): string | undefined {
  const named = paths.slice(0, mostToName).map((path) => readable(path).slice(0, 200));
  return named.join(", ") + (paths.length > mostToName ? ` and ${paths.length - mostToName} more` : "") || undefined;
}

function sizeOf(path: Buffer): number {
  try {
    return lstatSync(path).size;
  } catch {
    return 0;
  }
}

/** What `git init` would make, without the cost of a process. */
function layOutGitDir(dir: string, files: Record<string, string>): void {
  for (const folder of ["objects/pack", "refs/heads"]) mkdirSync(join(dir, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}
