import { LRUCache } from "lru-cache";
import { isContributor, personAudience } from "../access/rights.ts";
import { waitingFor } from "../chat/email-rows.ts";
import { readEntry } from "../chat/entries.ts";
import { headquarters, projectById, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { CardNeed, Changes, Dashboard, NeedCount, TaskNeed } from "../protocol/overview.ts";
import { awaitsVerdict } from "../protocol/task-moves.ts";
import type { Task } from "../protocol/tasks.ts";
import type { Prisma } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { getTaskDiff } from "./read-tasks.ts";
import { presentTasks } from "./summaries.ts";

// The one definition of what needs a person. The dashboard lists it, and the top bar counts it.

const shown = { cards: 20, tasks: 30, files: 6 };
/** Each open card holds up a turn, so there are never many. */
const mostCards = 500;

type OpenCard = Omit<CardNeed, "kind" | "entry"> & { seq: number };

/** The actor's own cards, and for a contributor the questions of any run in their projects. Soonest to expire first, then their e-mails. */
async function openCards(store: Store, actor: Actor, projectIds: string[]): Promise<OpenCard[]> {
  const inSight = { projectId: { in: projectIds }, kind: { not: "channel" as const }, closedAt: null };
  const withCeo = { projectId: (await headquarters(store)).id, audience: personAudience(actor.id) };
  const rows = await store.read.card.findMany({
    where: {
      status: "open",
      OR: [
        { actorId: actor.id, conversation: { OR: [inSight, withCeo] } },
        ...(isContributor(actor) ? [{ conversation: { ...inSight, kind: "run" as const } }] : []),
      ],
    },
    include: { conversation: { include: { run: { select: { task: { select: { key: true, title: true } } } } } } },
    orderBy: { expiresAt: "asc" },
    take: mostCards,
  });
  const emails = await store.read.email.findMany({
    where: waitingFor(actor.id, { projectId: { in: [...projectIds, withCeo.projectId] } }),
    select: { seq: true, entry: { select: { conversation: true } } },
    orderBy: { id: "asc" },
    take: mostCards,
  });
  const drafts = emails.map(({ seq, entry }) => ({
    seq,
    actorId: actor.id,
    conversation: { ...entry.conversation, run: null },
  }));
  const cards: OpenCard[] = [];
  for (const { seq, actorId, conversation } of [...rows, ...drafts]) {
    const { id, kind, title, projectId, run } = conversation;
    // An approval is decided only by the person in whose name it asks.
    if (actorId !== actor.id && (await readEntry(store.read, id, seq))?.card?.kind !== "question") continue;
    const { key: project } = await projectById(store, projectId);
    cards.push({ seq, conversation: { id, kind, title, project }, task: run?.task });
  }
  return cards;
}

/** Holds for the tasks of these projects that go no further without a person. */
const waitingForPeople = (projectIds: string[]): Prisma.TaskWhereInput => ({
  projectId: { in: projectIds },
  status: { in: ["blocked", "paused", "review"] },
  OR: [{ status: { not: "review" } }, { stage: { in: ["person_review", "disputed", "pull_request"] } }],
});

const urgentFirst: Prisma.TaskOrderByWithRelationInput[] = [{ priority: "desc" }, { id: "asc" }];

export function firstWaiting(db: Db, projects: { id: string }[], take: number): Promise<Task[]> {
  return presentTasks(db, { where: waitingForPeople(projects.map(({ id }) => id)), orderBy: urgentFirst, take });
}

export function needOf(task: Task): TaskNeed["kind"] {
  if (awaitsVerdict(task)) return "verdict";
  return task.status === "blocked" || task.status === "paused" ? task.status : "pull_request";
}

type Needs = { cards: OpenCard[]; where: Prisma.TaskWhereInput; total: number };

/** A task whose card is listed is not listed again. A viewer can do nothing for a task, so none needs them. */
async function findNeeds(store: Store, actor: Actor): Promise<Needs> {
  const projectIds = (await visibleProjects(store, actor)).map(({ id }) => id);
  const cards = await openCards(store, actor, projectIds);
  const where = {
    ...waitingForPeople(isContributor(actor) ? projectIds : []),
    key: { notIn: cards.flatMap(({ task }) => task?.key ?? []) },
  };
  return { cards, where, total: cards.length + (await store.read.task.count({ where })) };
}

export async function countNeeds(store: Store, actor: Actor): Promise<NeedCount> {
  return { total: (await findNeeds(store, actor)).total };
}

/** By commit. The dashboard is fetched at every change, and must not run git each time. */
const knownChanges = new LRUCache<string, Changes>({ max: 500 });

async function changesOf(ctx: FilesContext, actor: Actor, { key, submitted }: Task): Promise<Changes | undefined> {
  const known = knownChanges.get(`${key} ${submitted}`);
  if (known || !submitted) return known;
  // The task's own page says what is wrong with its diff. That is no reason to hide everything else.
  const diff = await getTaskDiff(ctx, actor, key, submitted).catch(() => undefined);
  if (!diff) return undefined;
  const files = diff.files.slice(0, shown.files).map(({ path, added, removed }) => ({ path, added, removed }));
  const changes = { files, total: diff.files.length };
  knownChanges.set(`${key} ${submitted}`, changes);
  return changes;
}

async function summariesOf(db: Db, tasks: Task[]): Promise<Map<string, string | null>> {
  const where = { key: { in: tasks.map(({ key }) => key) } };
  const rows = await db.task.findMany({ where, select: { key: true, summary: true } });
  return new Map(rows.map(({ key, summary }) => [key, summary]));
}

/** Cards first, since they expire; then tasks by priority, the oldest first. */
export async function listNeeds(ctx: FilesContext, actor: Actor): Promise<Dashboard["needs"]> {
  const db = ctx.store.read;
  const { cards, where, total } = await findNeeds(ctx.store, actor);
  const items: (CardNeed | TaskNeed)[] = [];
  for (const { seq, ...card } of cards.slice(0, shown.cards)) {
    const entry = await readEntry(db, card.conversation.id, seq);
    if (entry) items.push({ kind: "card", entry, ...card });
  }
  const tasks = await presentTasks(db, { where, orderBy: urgentFirst, take: shown.tasks });
  const summaries = await summariesOf(db, tasks);
  for (const task of tasks) {
    const kind = needOf(task);
    const summary = kind === "verdict" || kind === "pull_request" ? summaries.get(task.key) : undefined;
    const changes = kind === "verdict" ? await changesOf(ctx, actor, task) : undefined;
    items.push({ kind, task, summary: summary ?? undefined, changes });
  }
  return { total, items };
}
