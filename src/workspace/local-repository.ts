import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { CadreError } from "../protocol/errors.ts";
import { repositoryLimits } from "../protocol/repositories.ts";
import { git } from "./git.ts";

export type LocalRepository = { location: string; isBare: boolean };

/** Finds a repository on the hub's machine. Cadre's own are refused, since they hold other audiences' branches. */
export async function findLocalRepository(given: string, dataDir: string): Promise<LocalRepository> {
  const path = given.replace(/^file:\/\//, "").replace(/^~(?=\/|$)/, homedir());
  if (!isAbsolute(path)) throw new CadreError("invalid", "Give the folder's whole path, beginning with / or ~.");
  const found = await realpath(path).catch(() => {
    throw new CadreError("invalid", `There is no folder ${path} on the machine that runs Cadre.`);
  });
  const location = found.replace(/(?<=.)\/\.git$/, "");
  if (`${location}/`.startsWith(`${await realpath(dataDir)}/`))
    throw new CadreError("invalid", "That folder is Cadre's own. Clone the project from the hub instead.");

  const isBare = !existsSync(join(location, ".git"));
  const counts = await git(isBare ? location : join(location, ".git"), ["count-objects", "-v"], { allow: [128] });
  if (!counts) {
    throw new CadreError(
      "invalid",
      `${location} is not the top folder of a git repository. Give that folder, or run \`git init\` here and commit.`,
    );
  }
  const kibibytes = [...counts.matchAll(/^size(?:-pack)?: (\d+)/gm)].reduce((sum, [, size]) => sum + Number(size), 0);
  const { bytes } = repositoryLimits.transfer;
  if (kibibytes * 1024 > bytes)
    throw new CadreError("too_large", `The repository is past the limit of ${bytes / 2 ** 30} GiB.`);
  return { location, isBare };
}
