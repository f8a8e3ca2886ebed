import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";

/** Flushes a file, or a folder's list of names, to the disk. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** Each line with its "\n", of a file whose lines are short and all end in one. */
export async function* linesOf(path: string): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of createReadStream(path, "utf8")) {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) yield `${line}\n`;
  }
}

/** For a `catch`, where a missing file is an answer. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
