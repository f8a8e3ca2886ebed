import { Readable } from "node:stream";
import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { nameFiles } from "../protocol/file-names.ts";
import { threadFileLimits } from "../protocol/thread-file-limits.ts";
import type { FileSave, VersionChoice } from "../protocol/thread-files.ts";
import { commitTree } from "../workspace/git.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import {
  editTree,
  entriesAt,
  isFile,
  plainMode,
  requireWritable,
  storeBlob,
  toFilePath,
} from "../workspace/tree-edits.ts";
import { filesNotice } from "./changes.ts";
import { requireInHistory } from "./files.ts";
import { requireThread } from "./threads.ts";
import { changeFiles, requireAtRest, workspaceOf } from "./workspace.ts";

// What a person does to a thread's files by hand.

const inMiB = (bytes: number): string => `${bytes / 2 ** 20} MB`;

/** Answers with the text's version. It is refused if the file is no longer the version that the edit began with. */
export async function saveFile(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  save: FileSave,
): Promise<{ version: string }> {
  const thread = await requireThread(ctx.store, actor, id);
  const path = toFilePath(save.path);
  if (!save.text.isWellFormed()) throw new CadreError("invalid", "The text holds half a character.");
  if (Buffer.byteLength(save.text) > threadFileLimits.editBytes)
    throw new CadreError(
      "too_large",
      `The editor saves up to ${inMiB(threadFileLimits.editBytes)}. Upload it instead.`,
    );

  let version = "";
  await changeFiles(ctx, actor, thread, async ({ repository, head }) => {
    const there = (await requireWritable(repository, head, [path])).get(path);
    version = await storeBlob(repository, save.text);
    if (there?.object === version) return undefined;
    const tree = await editTree(repository, head, [{ path, mode: there?.mode ?? plainMode, object: version }]);
    if (save.historyOnly) {
      const edit = await commitTree(repository, tree, [head], `${actor.name}'s edit, which was set aside`);
      const commit = await commitTree(repository, head, [edit], `${actor.name} chose the newer version`);
      return { ...filesNotice("edited", `${actor.name} set an edit of ${path} aside in its history.`), commit };
    }
    if ((there?.object ?? null) !== save.from)
      throw new CadreError(
        "conflict",
        save.from ? `${path} has changed since you began. Choose a version.` : `There is a file ${path} already.`,
      );
    const text = `${actor.name} ${there ? "edited" : "created"} ${path}.`;
    return { ...filesNotice("edited", text), commit: await commitTree(repository, tree, [head], text) };
  });
  return { version };
}

/** Makes an earlier version the newest. Those between stay in the history. */
export async function takeBackVersion(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  choice: VersionChoice,
): Promise<void> {
  const thread = await requireThread(ctx.store, actor, id);
  const path = toFilePath(choice.path);
  await changeFiles(ctx, actor, thread, async (workspace) => {
    const { repository, head } = workspace;
    const earlier = (await entriesAt(repository, await requireInHistory(workspace, choice.commit), [path])).get(path);
    if (!earlier || !isFile(earlier)) throw new CadreError("not_found", `That version has no file ${path}.`);
    const there = (await requireWritable(repository, head, [path])).get(path);
    if (there?.object === earlier.object && there.mode === earlier.mode) return undefined;
    const text = `${actor.name} went back to an earlier version of ${path}.`;
    const commit = await commitTree(repository, await editTree(repository, head, [earlier]), [head], text);
    return { ...filesNotice("edited", text), commit };
  });
}

export type Uploaded = { path: string; content: AsyncIterable<Buffer> };

async function storeAll(repository: string, files: AsyncIterable<Uploaded>): Promise<Map<string, string>> {
  const most = threadFileLimits.upload;
  const tooLarge = (why: string): CadreError => new CadreError("too_large", `Nothing was uploaded. ${why}`);
  let total = 0;
  async function* counted({ path, content }: Uploaded): AsyncGenerator<Buffer> {
    const before = total;
    for await (const chunk of content) {
      total += chunk.length;
      if (total - before > most.fileBytes) throw tooLarge(`${path} is over the limit of ${inMiB(most.fileBytes)}.`);
      if (total > most.bytes) throw tooLarge(`One upload can hold ${inMiB(most.bytes)}.`);
      yield chunk;
    }
  }
  const stored = new Map<string, string>();
  for await (const file of files) {
    const path = toFilePath(file.path);
    if (stored.size === most.files) throw tooLarge(`One upload can hold ${most.files} files. Zip the folder.`);
    if (stored.has(path)) throw new CadreError("invalid", `Nothing was uploaded, since two files are called ${path}.`);
    stored.set(path, await storeBlob(repository, Readable.from(counted(file), { objectMode: false })));
  }
  if (stored.size === 0) throw new CadreError("invalid", "Send at least one file.");
  return stored;
}

/** All of them arrive, or none. A file that one replaces stays in its history. */
export async function uploadFiles(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  files: AsyncIterable<Uploaded>,
): Promise<{ paths: string[] }> {
  requireContributor(actor, "change files");
  const before = await requireThread(ctx.store, actor, id);
  requireAtRest(before);
  const stored = await storeAll((await workspaceOf(ctx, actor, before)).repository, files);
  const paths = [...stored.keys()];

  // The upload may have taken minutes.
  await changeFiles(ctx, actor, await requireThread(ctx.store, actor, id), async ({ repository, head }) => {
    const there = await requireWritable(repository, head, paths);
    const edits = [...stored]
      .filter(([path, object]) => there.get(path)?.object !== object)
      .map(([path, object]) => ({ path, object, mode: there.get(path)?.mode ?? plainMode }));
    if (edits.length === 0) return undefined;
    const replaced = edits.map(({ path }) => path).filter((path) => there.has(path));
    const text = `${actor.name} uploaded ${nameFiles(paths)}${replaced.length > 0 ? `, replacing ${nameFiles(replaced)}` : ""}.`;
    const commit = await commitTree(repository, await editTree(repository, head, edits), [head], text);
    return { ...filesNotice("uploaded", text), commit };
  });
  return { paths };
}
