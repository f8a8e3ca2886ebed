import { speakerOf } from "../knowledge/transcript.ts";
import { limits } from "../protocol/limits.ts";
import type { Activity } from "../protocol/tasks.ts";
import type { FileDiff } from "../protocol/workspace.ts";
import type { Prisma, Task } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { readActivity } from "./activity.ts";
import type { Words } from "./runs.ts";

// What agents are told of a task. A brief stays in a run's prompt for life, so all but the description is kept short.

const earlier = { items: 12, bytesEach: 1200 };
const outcomeBytes = 600;
const mostFilesNamed = 60;

export const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

export const settleConflicts =
  "Settle each, keeping what both sides meant, then finish again. Where a file has no markers, as with a binary or a deleted one, what you leave in the workspace replaces the other work: say so in your summary, or ask with block_task.";

/** An item of the history, as it is put to an agent. */
export function wordsOf({ kind, text, line, verdict, check }: Omit<Activity, "id" | "createdAt">): string {
  if (line) {
    const place = `${line.path}, ${line.side === "old" ? "removed " : ""}line ${line.number}`;
    return paragraphs(`On ${place}:`, line.text && `> ${line.text}`, text);
  }
  if (verdict)
    return paragraphs(verdict === "approve" ? "Approved." : "Changes are requested before this is merged.", text);
  if (check) {
    const result = check.passed ? "passed" : "failed, so nothing was merged";
    return paragraphs(
      `The project's check (${check.command}) ran on your work together with main, and ${result}.`,
      text,
    );
  }
  if (kind === "conflict") return paragraphs("Other work on main has changed the same places.", text, settleConflicts);
  return text;
}

/** A line for each task: how it stands, and what its agent reported. */
export async function outcomesOf(db: Db, where: Prisma.TaskWhereInput): Promise<string> {
  const select = { key: true, title: true, status: true, note: true };
  const tasks = await db.task.findMany({ where, select, orderBy: { id: "asc" }, take: limits.task.dependencies });
  return tasks
    .map(
      ({ key, title, status, note }) => `- ${key} [${status}] ${title}${note ? `: ${clip(note, outcomeBytes)}` : ""}`,
    )
    .join("\n");
}

/** The author is told of unread items apart from the brief. */
async function historyOf(db: Db, task: Task, isForAuthor: boolean): Promise<Pick<Words, "text" | "attachments">> {
  const kind = { in: ["comment" as const, "review" as const] };
  const where = { taskId: task.id, kind, unread: isForAuthor ? false : undefined };
  const { items } = await readActivity(db, where, { limit: earlier.items });
  const said = items.map((item) => `${speakerOf(item.author)}: ${clip(wordsOf(item), earlier.bytesEach)}`);
  return {
    text: said.length > 0 ? paragraphs("Said on the task so far:", ...said) : "",
    attachments: items.flatMap(({ attachments }) => attachments ?? []),
  };
}

async function briefOf(
  db: Db,
  task: Task,
  isForAuthor: boolean,
  ...more: Parameters<typeof paragraphs>
): Promise<Words> {
  const history = await historyOf(db, task, isForAuthor);
  return {
    author: JSON.parse(task.author),
    text: paragraphs(`${task.key}: ${task.title}`, task.description.trim(), history.text, ...more),
    attachments: [...JSON.parse(task.attachments ?? "[]"), ...(history.attachments ?? [])],
  };
}

export async function workBrief(db: Db, task: Task, { hasFiles }: { hasFiles: boolean }): Promise<Words> {
  const [parent, prerequisites, subtasks] = await Promise.all([
    task.parentId && outcomesOf(db, { id: task.parentId }),
    outcomesOf(db, { holdsUp: { some: { dependantId: task.id } } }),
    outcomesOf(db, { parentId: task.id }),
  ]);
  return briefOf(
    db,
    task,
    true,
    parent && `It is one part of:\n${parent}`,
    prerequisites && `It waited for these, whose work is in main:\n${prerequisites}`,
    subtasks && `Its subtasks:\n${subtasks}`,
    task.summary && `When it was last handed in, its author reported: ${clip(task.summary, earlier.bytesEach)}`,
    hasFiles && "An earlier run left unfinished work, which is in your workspace. Look at it before you go on.",
  );
}

export function reviewBrief(db: Db, task: Task, author: string, files: FileDiff[]): Promise<Words> {
  const named = files.slice(0, mostFilesNamed).map(({ path, added, removed }) => `${path} +${added} -${removed}`);
  if (files.length > named.length) named.push("and more");
  return briefOf(
    db,
    task,
    false,
    `@${author} has handed this in for your review, and reports: ${task.summary}`,
    named.length > 0 ? `Files changed: ${named.join(", ")}` : "It changes no file.",
  );
}

/** The history has the comment too, but cut short. */
export const consultBrief = (db: Db, task: Task, { author, text }: Words): Promise<Words> =>
  briefOf(db, task, false, `The task is ${task.status}. ${speakerOf(author)} has called on you:`, text);
