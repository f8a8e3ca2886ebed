import { hash } from "node:crypto";
import { posix } from "node:path";
import { CadreError } from "../protocol/errors.ts";
import type { Setup } from "../sandbox/engine.ts";
import type { Want } from "../sandbox/pool.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { clip } from "../store/text.ts";
import { baseOf } from "./checkpoints.ts";
import { reportOn, runIn } from "./commands.ts";
import { git } from "./git.ts";

type Position = { repository: string; commit: string };

/** The set-up command fails on work that changed what it depends on, so the work's author is the one to mend it. */
export class SetupBroken extends Error {}

/** The names of files that say what to install, or what of it is kept out of git. */
const manifests = [
  /[.-]lock(b|file|\.json|\.ya?ml)?$/,
  /^(package|npm-shrinkwrap|composer|deno)\.json$|^pnpm-workspace\.yaml$|^\.(npm|yarn|nvm)rc(\.yml)?$/,
  /^(requirements|constraints).*\.(txt|in)$|^(pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml)$/,
  /^(go\.(mod|sum|work)|Cargo\.toml|Gemfile|pom\.xml|mix\.exs)$|\.(gemspec|csproj|gradle(\.kts)?|prisma|patch)$/,
  /^(Makefile|justfile|\.tool-versions|\.gitignore)$/,
];

/** What a set-up command's result depends on at `commit`: the manifests in any folder, and the files that it names. */
export async function setupAt({ repository, commit }: Position, command: string): Promise<Setup> {
  const named = new Set(command.match(/[\w./@+-]+/g)?.map((word) => posix.basename(word)));
  const inputs = (await git(repository, ["ls-tree", "-rz", commit])).split("\0").filter((entry) => {
    const path = entry.slice(entry.indexOf("\t") + 1);
    const name = posix.basename(path);
    return named.has(name) || /(^|\/)requirements\//.test(path) || manifests.some((manifest) => manifest.test(name));
  });
  return { command, inputs: hash("sha256", inputs.join("\0")) };
}

/** Runs the set-up command, and says whether it passed. An agent whose own work broke it goes on without, to mend it. */
export async function setUp(sandbox: Sandbox, setup: Setup, at: Position, want: Want): Promise<boolean> {
  const { signal, onProgress, conversationId } = want;
  onProgress("Setting up the sandbox");
  const { passed, output } = await reportOn((timeoutMs, onOutput) =>
    runIn(sandbox, setup.command, { timeoutMs, onOutput, signal }),
  );
  if (passed) return true;

  const onMain = await setupAt({ ...at, commit: await baseOf(at.repository, at.commit) }, setup.command);
  if (onMain.inputs === setup.inputs) {
    throw new CadreError(
      "sandbox_unavailable",
      `The project's set-up command failed. Mend it in the project's settings, then resume.\n\n${clip(output, 1500)}`,
    );
  }
  if (conversationId) return false;
  throw new SetupBroken(`The project's set-up command fails with these changes: ${setup.command}\n${output}`);
}
