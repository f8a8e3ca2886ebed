import { projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { baseName } from "../protocol/file-names.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { OpenFile, Reference, Subject } from "../protocol/thread-files.ts";
import type { Conversation } from "../store/generated/client.ts";
import { storable } from "../store/text.ts";
import { toWorkspacePath } from "../workspace/paths.ts";
import { type FilesContext, locateRef } from "../workspace/project-files.ts";
import { entriesOnTheWay, isFile, linkMode, requireNoLinkOnTheWay } from "../workspace/tree-edits.ts";
import { requireConversation } from "./conversations.ts";

const gone = (name: string): CadreError =>
  new CadreError("not_found", `${name} is no longer there, so the message was not sent. Take it off, and send again.`);

async function requireFiles(ctx: FilesContext, actor: Actor, thread: Conversation, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const { key } = await projectById(ctx.store, thread.projectId);
  const [repository, head] = await locateRef(ctx, actor, key, `thread/${thread.id}`);
  const entries = await entriesOnTheWay(repository, head, paths);
  for (const path of paths) {
    requireNoLinkOnTheWay(path, entries);
    if (entries.get(path)?.mode === linkMode)
      throw new CadreError("invalid", `${path} is a link. Pick the file itself.`);
    if (!isFile(entries.get(path))) throw gone(path);
  }
}

async function resolve(
  { store }: FilesContext,
  actor: Actor,
  thread: Conversation,
  given: Reference,
): Promise<Reference> {
  if (given.kind === "file") return { kind: "file", path: toWorkspacePath(given.path) || "." };
  if (given.kind === "attachment") {
    if (await store.read.attachment.count({ where: { conversationId: thread.id, path: given.path } })) return given;
    throw gone(baseName(given.path));
  }
  // One that the sender may not see is named by their own words, as one that has gone is.
  const { id, title } = await requireConversation(store, actor, given.id).catch((error) => {
    throw error instanceof CadreError ? gone(`The conversation “${given.title ?? given.id}”`) : error;
  });
  return { kind: "conversation", id, title };
}

function cleanOpenFile({ path, selection, unsaved }: OpenFile): OpenFile {
  const clean = (text: string): string => maskKeys(storable(text));
  return {
    path: clean(toWorkspacePath(path)),
    selection: selection && { ...selection, text: clean(selection.text) },
    unsaved,
  };
}

/** What a message points at, as it stands now. Anything that has gone is refused by name. */
export async function requireSubject(
  ctx: FilesContext,
  actor: Actor,
  conversation: Conversation,
  { references: given = [], openFile }: Subject,
): Promise<Subject | undefined> {
  if (given.length === 0 && !openFile) return undefined;
  if (conversation.kind !== "thread")
    throw new CadreError("invalid", "Only a thread's messages can refer to files and conversations.");
  const resolved = await Promise.all(given.map((reference) => resolve(ctx, actor, conversation, reference)));
  const references = [...new Map(resolved.map((each) => [JSON.stringify(each), each])).values()];
  const paths = references.flatMap((each) => (each.kind === "file" ? each.path : []));
  await requireFiles(ctx, actor, conversation, paths);
  return { references: references.length > 0 ? references : undefined, openFile: openFile && cleanOpenFile(openFile) };
}

/** Names are quoted, since they are someone else's words. One may have gone while the message was held. */
export function describeReferences(references: Reference[]): string {
  const lines = references.map((each) =>
    each.kind === "conversation"
      ? `the conversation ${JSON.stringify(each.title)}, to open with read_chat (id ${each.id})`
      : `the file ${JSON.stringify(each.path)}`,
  );
  return `The subject of this message, which "this" and "these" mean:\n${lines.join("\n")}\nIf one is no longer there, say so by name, and use no other in its place.`;
}

export function describeOpenFile({ path, selection, unsaved }: OpenFile): string {
  return [
    `Written with ${JSON.stringify(path)} open beside the chat.`,
    unsaved && "It has unsaved edits that you cannot see, so do not change it unless asked to.",
    selection && `Lines ${selection.from} to ${selection.to} are selected: ${JSON.stringify(selection.text)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
