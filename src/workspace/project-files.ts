import { personAudience } from "../access/rights.ts";
import { headquarters, headquartersKey, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { TreeItem } from "../protocol/workspace.ts";
import type { Store } from "../store/store.ts";
import { type CommittedFile, findFile, listFolder, noSuchRef, resolveRef } from "./browse.ts";
import { headOfMain } from "./checkpoints.ts";
import { toWorkspacePath } from "./paths.ts";
import type { Repositories } from "./repositories.ts";

export type FilesContext = { store: Store; repositories: Repositories };
type Place = { project: string; ref: string; path: string };

/** A thread's files are its person's alone, and are those that its log records, wherever a restore has left its branch. */
export async function locateRef(
  { store, repositories }: FilesContext,
  actor: Actor,
  key: string,
  ref: string,
): Promise<[repository: string, commit: string]> {
  const id = /^thread\/([\w-]+)$/.exec(ref)?.[1];
  // Everyone may have a thread at HQ.
  const project = await (id && key === headquartersKey ? headquarters(store) : requireProject(store, actor, key));
  const repository = await repositories.open(project.id);
  if (!id) return [repository, await resolveRef(repository, ref)];
  const thread = await store.read.conversation.findUnique({
    where: { id, projectId: project.id, audience: personAudience(actor.id), branch: ref, isHidden: false },
  });
  if (!thread) throw noSuchRef(ref);
  return [repository, thread.checkpoint ?? (await headOfMain(repository))];
}

async function locate(
  ctx: FilesContext,
  actor: Actor,
  { project, ref, path }: Place,
): Promise<[repository: string, commit: string, path: string]> {
  return [...(await locateRef(ctx, actor, project, ref)), toWorkspacePath(path)];
}

export async function getProjectFile(ctx: FilesContext, actor: Actor, place: Place): Promise<CommittedFile> {
  return findFile(...(await locate(ctx, actor, place)));
}

export async function listProjectFolder(ctx: FilesContext, actor: Actor, place: Place): Promise<TreeItem[]> {
  return listFolder(...(await locate(ctx, actor, place)));
}
