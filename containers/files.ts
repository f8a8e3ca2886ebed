import { mkdirSync, rmSync } from "node:fs";
import { lstat, mkdir, readFile, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { limits } from "../src/protocol/limits.ts";

/** The full path, once it is sure that no link on the way leads out. For the built-in engine, out is the host. */
async function confine(workspace: string, path: string): Promise<string> {
  const full = resolve(workspace, path);
  let existing = full;
  while (!(await lstat(existing).catch(() => null))) existing = dirname(existing);
  const real = await realpath(existing).catch(() => null);
  if (real === null || relative(await realpath(workspace), real).split(sep)[0] === "..") {
    throw new Error(`${path} goes through a link that does not lead to a file in the workspace.`);
  }
  return full;
}

export async function readWorkspaceFile(workspace: string, path: string, to: Writable): Promise<void> {
  const file = await confine(workspace, path);
  const info = await stat(file).catch(() => null);
  if (!info?.isFile()) throw new Error(`There is no file ${path}.`);
  if (info.size > limits.file.bytes)
    throw new Error(`${path} is over ${limits.file.bytes / 2 ** 20} MiB. Use a command to look at part of it.`);
  to.write(await readFile(file));
}

export async function writeWorkspaceFile(workspace: string, path: string, from: Readable): Promise<void> {
  const content = await buffer(from.iterator({ destroyOnReturn: false }));
  const file = await confine(workspace, path);
  if ((await stat(file).catch(() => null))?.isFile() === false)
    throw new Error(`${path} is a folder or a device, not a file.`);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  } catch (error) {
    throw new Error(`Could not write ${path} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** Streams to disk, since an attachment may be large. It may also be a skill's script, so it can be run. */
export async function receiveFile(folder: string, path: string, from: Readable): Promise<void> {
  await mkdir(folder, { recursive: true });
  const file = await confine(folder, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, from.iterator({ destroyOnReturn: false }), { mode: 0o755 });
}

export function emptyFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
}
