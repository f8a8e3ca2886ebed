import { isAdmin } from "../access/rights.ts";
import { readEntry } from "../chat/entries.ts";
import { headquarters, projectById, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Entry } from "../protocol/chat.ts";
import { pathTo } from "../protocol/links.ts";
import type { SearchHit, SearchQuery } from "../protocol/search.ts";
import { findMatches, type Match, patternsOf, phrasesOf, type Scope } from "../store/full-text.ts";
import type { Db, Store } from "../store/store.ts";
import { finderOf, mark, snippetOf } from "./snippets.ts";

type Kind = SearchHit["kind"];
type Found = Pick<SearchHit, "href" | "author"> & { projectId: string; title: string; body: string; at: Date };

const named = { select: { key: true, title: true, projectId: true } };

/** In the order in which hits are listed. A row may have gone since the index was asked. */
const readers: Record<Kind, (db: Db, match: Match) => Promise<Found | null>> = {
  async task(db, { sourceId: id }) {
    const task = await db.task.findUnique({ where: { id } });
    if (!task) return null;
    const { projectId, key, title, description: body, updatedAt: at } = task;
    return { projectId, title: `${key} ${title}`, body, at, href: `/tasks/${key}` };
  },
  async document(db, { sourceId: id }) {
    const document = await db.document.findUnique({ where: { id } });
    if (!document) return null;
    const { projectId, name, text: body, updatedAt: at } = document;
    const { key } = await db.project.findUniqueOrThrow({ where: { id: projectId }, select: { key: true } });
    return { projectId, title: name, body, at, href: `/projects/${key}/documents?${new URLSearchParams({ name })}` };
  },
  async comment(db, { sourceId: id }) {
    const comment = await db.activity.findUnique({ where: { id }, include: { task: named } });
    if (!comment) return null;
    const { task, text: body, createdAt: at } = comment;
    const { author }: Pick<Entry, "author"> = JSON.parse(comment.fields);
    const href = `/tasks/${task.key}#activity-${id}`;
    return { projectId: task.projectId, title: `${task.key} ${task.title}`, body, at, author: author.name, href };
  },
  async message(db, { sourceId: id, seq }) {
    const conversation = await db.conversation.findUnique({
      where: { id, isHidden: false },
      include: { run: { select: { task: named } } },
    });
    const entry = await readEntry(db, id, seq);
    if (!conversation || !entry) return null;
    const task = conversation.run?.task;
    return {
      projectId: conversation.projectId,
      title: task ? `${task.key} ${task.title}` : conversation.title,
      body: entry.text,
      at: new Date(entry.createdAt),
      author: entry.author.name,
      href: pathTo(conversation, { seq, taskKey: task?.key }),
    };
  },
};

/** What is private to one person is private from admins too. Everyone has their own talk with the CEO. */
export async function messageScopes(store: Store, actor: Actor, projectIds: string[]): Promise<Scope[]> {
  const own = [...new Set([...projectIds, (await headquarters(store)).id])];
  return [
    ...projectIds.map((projectId) => ({ projectId })),
    ...own.map((projectId) => ({ projectId, reader: actor.id })),
    ...(isAdmin(actor) ? projectIds.map((projectId) => ({ projectId, reader: "channel" })) : []),
  ].map((scope) => ({ kind: "message", ...scope }));
}

/**
 * Up to `limit` hits of each kind among what the actor may see: a task's own key first, then titles, then the newest.
 * Nothing is ranked by how rare a word is, which would depend on what the actor may not see.
 */
export async function searchEverything(store: Store, actor: Actor, { q, limit }: SearchQuery): Promise<SearchHit[]> {
  const db = store.read;
  const phrases = phrasesOf(q);
  if (phrases.length === 0) return [];
  const [patterns, finder] = [await patternsOf(db, phrases), finderOf(phrases)];
  const projectIds = (await visibleProjects(store, actor)).map(({ id }) => id);

  async function matchesOf(kind: Kind): Promise<Match[]> {
    if (kind === "message")
      return findMatches(db, { scopes: await messageScopes(store, actor, projectIds), patterns, limit });
    const search = { scopes: projectIds.map((projectId) => ({ kind, projectId })), patterns, limit };
    if (kind === "comment") return findMatches(db, search);
    const where = { key: q.trim().toUpperCase(), projectId: { in: projectIds } };
    const byKey = kind === "task" ? await db.task.findMany({ where, select: { id: true } }) : [];
    const matches = [...(await findMatches(db, { ...search, inTitles: true })), ...(await findMatches(db, search))];
    const ids = new Set([...byKey.map(({ id }) => id), ...matches.map(({ sourceId }) => sourceId)]);
    return [...ids].slice(0, limit).map((sourceId) => ({ sourceId, seq: 0 }));
  }

  const hits: SearchHit[] = [];
  for (const kind of Object.keys(readers) as Kind[]) {
    for (const match of await matchesOf(kind)) {
      const found = await readers[kind](db, match);
      if (!found) continue;
      const { projectId, title, body, at, ...place } = found;
      const { key: project } = await projectById(store, projectId);
      hits.push({
        kind,
        project,
        title: mark(title, finder),
        snippet: snippetOf(body, finder),
        at: at.toISOString(),
        ...place,
      });
    }
  }
  return hits;
}
