import { z } from "zod";
import { Timestamp } from "./common.ts";
import { threadFileLimits } from "./thread-file-limits.ts";
import { Diff } from "./workspace.ts";

const Path = z.string().min(1).max(4096);
export const ObjectId = z.string().regex(/^[0-9a-f]{40}$/, "Give the whole id, of 40 characters");

/** On the entry of a Keep. `from` is what changes were counted from until then. It has no task if `main` had them. */
export const Kept = z.object({ taskKey: z.string().optional(), from: z.string() });
export type Kept = z.infer<typeof Kept>;

export const ThreadChanges = Diff.extend({
  head: z.string(),
  branch: z.string(),
  /** Why its changes cannot go to the project, if they cannot. */
  cannotKeep: z.string().optional(),
  /** Tasks that carry kept files and have not landed. A cancelled one's files are listed as changes again. */
  keeps: z.array(z.object({ taskKey: z.string(), state: z.enum(["open", "cancelled"]), paths: z.array(z.string()) })),
});
export type ThreadChanges = z.infer<typeof ThreadChanges>;

/** Without `paths`, every change. With `head`, it is refused unless the files are still those that were shown. */
export const Selection = z.strictObject({ paths: z.array(Path).min(1).max(500).optional(), head: ObjectId.optional() });
export type Selection = z.infer<typeof Selection>;

/** `title` is that of the task and its commit, which the whole project sees. By default it names the files. */
export const Keeping = Selection.extend({ title: z.string().trim().min(1).max(200).optional() });
export type Keeping = z.infer<typeof Keeping>;

/** `from` is the version that the edit began with, or `null` for a new file. */
export const FileSave = z.strictObject({
  path: Path,
  text: z.string(),
  from: ObjectId.nullable(),
  /** The text goes into the file's history, and the file stays as it is. */
  historyOnly: z.boolean().optional(),
});
export type FileSave = z.infer<typeof FileSave>;

export const FileVersion = z.object({
  commit: z.string(),
  summary: z.string(),
  deleted: z.boolean(),
  createdAt: Timestamp,
});
export type FileVersion = z.infer<typeof FileVersion>;

export const VersionChoice = z.strictObject({ path: Path, commit: ObjectId });
export type VersionChoice = z.infer<typeof VersionChoice>;

export const PathsToCheck = z.strictObject({ paths: z.array(Path).max(threadFileLimits.pathsChecked) });

/** What a message is about: a file of the workspace, something attached earlier, or another conversation. */
export const Reference = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("file"), path: Path }),
  z.object({ kind: z.literal("attachment"), path: Path }),
  z.object({ kind: z.literal("conversation"), id: z.string().max(100), title: z.string().max(300).optional() }),
]);
export type Reference = z.infer<typeof Reference>;

export const ReferenceChoices = z.object({ thread: z.array(Reference), project: z.array(Reference) });
export type ReferenceChoices = z.infer<typeof ReferenceChoices>;

const LineNumber = z.number().int().min(1);

/** The file that the sender has open beside the thread. */
export const OpenFile = z.object({
  path: Path,
  selection: z
    .object({ from: LineNumber, to: LineNumber, text: z.string().max(threadFileLimits.selectionChars) })
    .refine(({ from, to }) => from <= to, "A selection cannot end before it begins")
    .optional(),
  unsaved: z.boolean().optional(),
});
export type OpenFile = z.infer<typeof OpenFile>;

const mostReferences = threadFileLimits.references;

/** What a thread's message may point at. */
export const Subject = z.object({
  references: z.array(Reference).max(mostReferences, `Refer to at most ${mostReferences} things`).optional(),
  openFile: OpenFile.optional(),
});
export type Subject = z.infer<typeof Subject>;
