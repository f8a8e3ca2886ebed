import type { Actor } from "../protocol/access.ts";
import { baseName } from "../protocol/file-names.ts";
import type { Reference, ReferenceChoices } from "../protocol/thread-files.ts";
import { runGit } from "../workspace/git.ts";
import { type FilesContext, locateRef } from "../workspace/project-files.ts";
import { editsBetween, isFile } from "../workspace/tree-edits.ts";
import { requireThread } from "./threads.ts";
import { workspaceOf } from "./workspace.ts";

// What `@` offers.

const choicesInAGroup = 8;
const mostAttachments = 200;

/** Names that begin with what was typed come first, then short paths. */
function bestFor(typed: string, kind: "file" | "attachment", paths: string[]): Reference[] {
  const wanted = typed.toLowerCase();
  const rank = (path: string): number => (baseName(path).toLowerCase().startsWith(wanted) ? 0 : 5000) + path.length;
  return paths
    .filter((path) => (kind === "file" ? path : baseName(path)).toLowerCase().includes(wanted))
    .map((path) => ({ path, rank: rank(path) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, choicesInAGroup)
    .map(({ path }) => ({ kind, path }));
}

async function filesAt(repository: string, commit: string): Promise<string[]> {
  const { out } = await runGit(repository, ["ls-tree", "-r", "-z", commit]);
  return [...out.matchAll(/(?<=^|\0)100\d+ blob \w+\t([^\0]+)/g)].map(([, path = ""]) => path);
}

/** The thread's own files are those that it changed or was sent. The rest of its workspace is the project's. */
export async function choicesInThread(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  typed: string,
): Promise<ReferenceChoices> {
  const thread = await requireThread(ctx.store, actor, id);
  const { repository, head, base } = await workspaceOf(ctx, actor, thread);
  const [all, edits, attachments] = await Promise.all([
    filesAt(repository, head),
    editsBetween(repository, base, head),
    ctx.store.read.attachment.findMany({ where: { conversationId: thread.id }, take: mostAttachments }),
  ]);
  const changed = new Set(edits.filter(isFile).map(({ path }) => path));
  const attached = attachments.map(({ path }) => path);
  const unchanged = all.filter((path) => !changed.has(path));
  return {
    thread: [...bestFor(typed, "file", [...changed]), ...bestFor(typed, "attachment", attached)],
    project: bestFor(typed, "file", unchanged),
  };
}

/** For the first message of a thread that has yet to be made. */
export async function choicesInProject(
  ctx: FilesContext,
  actor: Actor,
  key: string,
  typed: string,
): Promise<ReferenceChoices> {
  return { thread: [], project: bestFor(typed, "file", await filesAt(...(await locateRef(ctx, actor, key, "main")))) };
}
