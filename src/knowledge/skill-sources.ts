// Finds the skills in loose files, a zip or a git repository. Nothing here touches the database.
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import type { Entry } from "yauzl";
import { defaultUsername, parseGitAddress } from "../connections/git-address.ts";
import { CadreError } from "../protocol/errors.ts";
import { mainFile, type SkillRepository, skillLimits } from "../protocol/skills.ts";
import { runGit, spawnGit } from "../workspace/git.ts";
import type { Remotes } from "../workspace/remotes.ts";
import type { Repositories } from "../workspace/repositories.ts";
import {
  type FolderFile,
  quoted,
  requirePlainPath,
  requireSoundFolder,
  type SkillFolder,
  toSkillFolder,
} from "./skill-format.ts";

export type Found = { skills: SkillFolder[]; problems: string[]; source?: string };

/** A file that has been listed, and not yet read. */
type Item = { path: string; size: number; isLink?: boolean };
type Read<Listed extends Item> = (items: Listed[]) => Promise<Buffer[]>;

const { source: most } = skillLimits;
const listingBytes = 8 * 2 ** 20;

export const sourceTooLarge = (): CadreError =>
  new CadreError(
    "too_large",
    `One upload or repository can hold ${most.bytes / 2 ** 20} MiB, ${most.files.toLocaleString("en")} files and ${most.skills} skills.`,
  );

const isMain = (path: string): boolean => posix.basename(path).toLowerCase() === mainFile.toLowerCase();

/** What a file manager hides or an installer leaves was not meant to be sent, and may be an `.env`. */
const isClutter = (path: string): boolean =>
  /(^|\/)(\.|(__pycache__|node_modules)\/|(Thumbs\.db|desktop\.ini)$)/i.test(path);

async function readFolder<Listed extends Item>(
  folder: string,
  all: Listed[],
  read: Read<Listed>,
): Promise<SkillFolder> {
  const prefix = folder === "." ? "" : `${folder}/`;
  const inside = ({ path }: Item): string => path.slice(prefix.length);
  const items = all.filter((item) => item.path.startsWith(prefix) && !isClutter(inside(item)));
  const link = items.find(({ isLink }) => isLink);
  if (link)
    throw new CadreError("invalid", `${quoted(inside(link))} is a link or a submodule. Put the file itself there.`);
  requireSoundFolder(items.map((item) => ({ path: inside(item), size: item.size })));
  const contents = await read(items);
  const files = items.map((item, index) => ({ path: inside(item), content: contents[index] as Buffer }));
  const main = files.find(({ path }) => isMain(path) && !path.includes("/")) as FolderFile;
  return toSkillFolder(
    main.content,
    files.filter((file) => file !== main),
  );
}

/** A skill is all that lies under its folder, even another SKILL.md. A faulty skill costs only itself. */
async function findSkills<Listed extends Item>(all: Listed[], read: Read<Listed>): Promise<Found> {
  const items = all.filter(({ path }) => path.length <= 1024 && !/(^|\/)(__MACOSX|node_modules|\.git)\//.test(path));
  const folders = new Set(items.filter(({ path }) => isMain(path)).map(({ path }) => posix.dirname(path)));
  if (folders.size === 0) throw new CadreError("invalid", `There is no ${mainFile} in it, so it holds no skill.`);
  if (folders.size > most.skills) throw sourceTooLarge();

  const found: Found = { skills: [], problems: [] };
  let bytes = 0;
  const readWithinLimit: Read<Listed> = (wanted) => {
    bytes += wanted.reduce((sum, { size }) => sum + size, 0);
    if (bytes > most.bytes) throw sourceTooLarge();
    return read(wanted);
  };
  for (const folder of [...folders].sort()) {
    try {
      const skill = await readFolder(folder, items, readWithinLimit);
      if (found.skills.some(({ name }) => name === skill.name))
        throw new CadreError("invalid", `Another skill here is called ${skill.name} too.`);
      found.skills.push(skill);
    } catch (error) {
      if (!(error instanceof CadreError) || bytes > most.bytes || folders.size === 1) throw error;
      found.problems.push(`${quoted(folder)}: ${error.message}`);
    }
  }
  if (found.skills.length === 0) throw new CadreError("invalid", found.problems.slice(0, 5).join("\n"));
  return found;
}

async function skillsInZip(bytes: Buffer): Promise<Found> {
  const { fromBufferPromise } = (await import("yauzl")).default;
  try {
    // yauzl refuses a path that leads out, and fails a stream at the first byte past its declared size.
    const zip = await fromBufferPromise(bytes, { validateEntrySizes: true });
    if (zip.entryCount > most.files) throw sourceTooLarge();
    const items: (Item & { entry: Entry })[] = [];
    for await (const entry of zip.eachEntry()) {
      if (entry.isEncrypted()) throw new Error("it is protected by a password");
      const isLink = ((entry.externalFileAttributes >>> 16) & 0o170000) === 0o120000;
      const path = posix.normalize(entry.fileName);
      if (!path.endsWith("/")) items.push({ path, size: entry.uncompressedSize, isLink, entry });
    }
    return await findSkills(items, async (wanted) => {
      const contents: Buffer[] = [];
      for (const { entry, path } of wanted) {
        const content = await buffer(await zip.openReadStreamPromise(entry));
        if (crc32(content) !== entry.crc32) throw new Error(`${path} is damaged`);
        contents.push(content);
      }
      return contents;
    });
  } catch (error) {
    if (error instanceof CadreError) throw error;
    throw new CadreError("invalid", `That zip cannot be unpacked: ${quoted((error as Error).message)}.`);
  }
}

/** One zip, one SKILL.md under any name, or the files of a folder. */
export function skillsInUpload(files: FolderFile[]): Promise<Found> {
  const [only] = files.length === 1 ? files : [];
  if (only?.content.toString("latin1", 0, 2) === "PK") return skillsInZip(only.content);
  for (const { path } of files) requirePlainPath(path);
  const named = only && /\.(md|markdown|txt)$/i.test(only.path) ? [{ ...only, path: mainFile }] : files;
  return findSkills(
    named.map((file) => ({ ...file, size: file.content.length })),
    async (wanted) => wanted.map(({ content }) => content),
  );
}

async function readBlobs(repository: string, items: (Item & { object: string })[]): Promise<Buffer[]> {
  const child = spawnGit(repository, ["cat-file", "--batch"], {
    input: items.map(({ object }) => `${object}\n`).join(""),
  });
  const out = await buffer(child.once("error", (error) => child.stdout.destroy(error)).stdout);
  let end = -1;
  return items.map(({ size }) => {
    const start = out.indexOf("\n", end + 1) + 1;
    end = start + size;
    return out.subarray(start, end);
  });
}

/** The address of a page such as `…/tree/main/skills/pdf` names a branch and a folder. A branch may hold slashes. */
function placeIn(url: string, branches: string[]): { branch?: string; folder: string } {
  const page = /\/(?:tree|blob|src\/branch)\/([^?#]+)/.exec(url)?.[1];
  if (!page) return { folder: "" };
  const rest = `${page.replace(/\/(SKILL\.md)?$/i, "")}/`;
  const branch = branches.find((name) => rest.startsWith(`${name}/`));
  if (!branch) throw new CadreError("invalid", "That address names no branch of the repository.");
  return { branch, folder: rest.slice(branch.length + 1) };
}

export type GitContext = { repositories: Repositories; remotes: Remotes };

export async function skillsInRepository(
  { repositories, remotes }: GitContext,
  given: SkillRepository,
  signal?: AbortSignal,
): Promise<Found> {
  const { url: location, username = defaultUsername(location), ...address } = parseGitAddress(given.url);
  const token = given.token || address.token;
  const onProgress = (bytes: number): void => {
    if (bytes > most.bytes) throw sourceTooLarge();
  };
  const draft = await repositories.draft();
  try {
    const link = remotes.link(
      draft,
      { location, credential: token ? { username, token } : undefined, onProgress },
      signal,
    );
    const { branches, preferred } = await link.survey();
    const { branch = preferred, folder } = placeIn(given.url.replace(location.split("//")[1] ?? "", ""), branches);
    const tip = branch && (await link.fetch(branch, { tipOnly: true }));
    if (!tip) throw new CadreError("invalid", "That repository is empty.");
    const { out, cut } = await runGit(draft, ["ls-tree", "-r", "-z", "-l", tip, "--", ...(folder ? [folder] : [])], {
      env: { GIT_LITERAL_PATHSPECS: "1" },
      maxBytes: listingBytes,
    });
    const rows = [...out.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)];
    if (cut || rows.length > most.files) throw sourceTooLarge();
    const items = rows.map(([, mode = "", object = "", size, path = ""]) => ({
      path,
      object,
      size: Number(size) || 0,
      isLink: !mode.startsWith("100"),
    }));
    return { ...(await findSkills(items, (wanted) => readBlobs(draft, wanted))), source: location };
  } finally {
    await repositories.discardDraft(draft);
  }
}
