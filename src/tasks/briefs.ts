import { cadre } from "../chat/entries.ts";
import { speakerOf } from "../knowledge/transcript.ts";
import { windowTokens } from "../models/providers.ts";
import { limits } from "../protocol/limits.ts";
import type { Activity } from "../protocol/tasks.ts";
import type { FileDiff } from "../protocol/workspace.ts";
import type { Prisma, Task } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { readActivity, takeUnread } from "./activity.ts";
import type { Words } from "./runs.ts";

// What agents are told of a task. A brief stays in a run's prompt for life, so all but the description is kept short.

const earlier = { items: 12, bytesEach: 1200 };
const outcomeBytes = 600;
const mostFilesNamed = 60;
const mostNewsBytes = 64 * 1024;
/** What a message takes besides its text, and the least text that is worth telling. */
const news = { overheadBytes: 250, leastBytes: 400 };

/** The bytes that Cadre may put to a run at once. They stay in its prompt for the turn, beside the brief. */
export const roomForNews = async (db: Db, picked?: { model?: string }): Promise<number> =>
  Math.min((await windowTokens(db, [picked])) / 6, mostNewsBytes);

const lineBreak = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/g;

/** Someone else's words, to follow on a line. They begin none, so they cannot pass for Cadre's or another speaker's. */
export const quoted = (text: string, maxBytes = mostNewsBytes): string =>
  clip(text.replace(lineBreak, "\n> "), maxBytes).replace(/\n(?!> )/g, "\n> ");

export const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

export const settleConflicts =
  "Settle each, keeping what both sides meant, then finish again. Where a file has no markers, as with a binary or a deleted one, what you leave in the workspace replaces the other work: say so in your summary, or ask with block_task.";

/** An item of the history, as it is put to an agent. */
export function wordsOf(item: Omit<Activity, "id" | "createdAt">, maxBytes = limits.message.textBytes): string {
  const { kind, line, verdict, check } = item;
  const text = clip(item.text, maxBytes);
  const output = item.text && `> ${quoted(item.text, maxBytes)}`;
  if (line) {
    const place = `${quoted(line.path, maxBytes / 4)}, ${line.side === "old" ? "removed " : ""}line ${line.number}`;
    return paragraphs(`On ${place}:`, line.text && `> ${quoted(line.text, maxBytes / 4)}`, text);
  }
  if (verdict)
    return paragraphs(verdict === "approve" ? "Approved." : "Changes are requested before this is merged.", text);
  if (check) {
    const result = check.passed ? "passed" : "failed, so nothing was merged";
    return paragraphs(
      `The project's check (${quoted(check.command, maxBytes / 4)}) ran on your work together with main, and ${result}.`,
      output,
    );
  }
  if (kind === "conflict")
    return paragraphs("Other work on main has changed the same places.", output, settleConflicts);
  return text;
}

/** What the author has missed, oldest first: as much of the newest as it has room for. From now on all counts as read. */
export async function takeNews(tx: Tx, task: Task): Promise<Words[]> {
  let room = await roomForNews(tx.db);
  const most = Math.max(1, Math.floor(room / (news.overheadBytes + news.leastBytes)));
  const { items, total } = await takeUnread(tx, task.id, most);
  const shares = new Map<Activity, number>();
  // What a short one leaves of its share goes to the longer ones.
  for (const item of items.toSorted((a, b) => a.text.length - b.text.length)) {
    const share = Math.max(news.leastBytes, room / (items.length - shares.size) - news.overheadBytes);
    shares.set(item, share);
    room -= Buffer.byteLength(wordsOf(item, share)) + news.overheadBytes;
  }
  const leftOut = `${total - items.length} earlier comments are left out, for want of room. Say so when you finish.`;
  return [
    ...(total > items.length ? [{ author: cadre, text: leftOut }] : []),
    ...items.map((item) => ({ ...item, text: wordsOf(item, shares.get(item)) })),
  ];
}

/** A line for each task that there is room for: how it stands, and what its agent reported. */
export async function outcomesOf(db: Db, where: Prisma.TaskWhereInput, maxBytes = mostNewsBytes): Promise<string> {
  const select = { key: true, title: true, status: true, note: true };
  const most = Math.max(1, Math.floor(maxBytes / news.leastBytes));
  const tasks = await db.task.findMany({ where, select, orderBy: { id: "asc" }, take: most + 1 });
  const noteBytes = Math.min(outcomeBytes, maxBytes / tasks.length / 2);
  const lines = tasks
    .slice(0, most)
    .map(
      ({ key, title, status, note }) => `- ${key} [${status}] ${title}${note ? `: ${quoted(note, noteBytes)}` : ""}`,
    );
  return [...lines, ...(tasks.length > most ? ["- There are more, which read_task lists."] : [])].join("\n");
}

/** The author is told of unread items apart from the brief. */
async function historyOf(db: Db, task: Task, isForAuthor: boolean): Promise<Pick<Words, "text" | "attachments">> {
  const kind = { in: ["comment" as const, "review" as const] };
  const where = { taskId: task.id, kind, unread: isForAuthor ? false : undefined };
  const { items } = await readActivity(db, where, { limit: earlier.items });
  const said = items.map((item) => `${speakerOf(item.author)}: ${quoted(wordsOf(item), earlier.bytesEach)}`);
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
    task.summary && `When it was last handed in, its author reported: ${quoted(task.summary, earlier.bytesEach)}`,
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
    `@${author} has handed this in for your review, and reports: ${quoted(task.summary ?? "")}`,
    named.length > 0 ? `Files changed: ${quoted(named.join(", "))}` : "It changes no file.",
  );
}

/** The history has the comment too, but cut short. */
export const consultBrief = (db: Db, task: Task, { author, text }: Words): Promise<Words> =>
  briefOf(db, task, false, `The task is ${task.status}. ${speakerOf(author)} has called on you:`, `> ${quoted(text)}`);
