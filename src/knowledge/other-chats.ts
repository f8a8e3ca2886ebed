import { personAudience } from "../access/rights.ts";
import { requireConversation } from "../chat/conversations.ts";
import { readEntry } from "../chat/entries.ts";
import { projectById, trashedProjects, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { pathTo } from "../protocol/links.ts";
import { findMatches } from "../store/full-text.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { appOf, passWords, requireShowableIn } from "./app-words.ts";
import { messageScopes } from "./global-search.ts";
import { scoreOf, termsOf, triesFor } from "./search.ts";

// What one conversation may know of others. It goes by who will see the answer, and where.

const most = { threads: 200, others: 100, titles: 5, hits: 10, hitsInOneChat: 3, matchesLookedAt: 200 };

export type Described = {
  app: string | null;
  id: string;
  kind: Conversation["kind"];
  title: string;
  project: string;
  path: string;
};

/** The conversations that the agent of one private conversation may read. */
export class OtherChats {
  readonly #store: Store;
  readonly #actor: Actor;
  readonly #here: { id: string; app: string | null };

  private constructor(store: Store, actor: Actor, here: { id: string; app: string | null }) {
    this.#store = store;
    this.#actor = actor;
    this.#here = here;
  }

  static async from(store: Store, actor: Actor, conversationId: string): Promise<OtherChats> {
    const here = await requireConversation(store, actor, conversationId);
    if (here.audience !== personAudience(actor.id))
      throw new CadreError("forbidden", "Others can read this conversation, so no other is read from it.");
    return new OtherChats(store, actor, { id: here.id, app: await appOf(store.read, here) });
  }

  /** One that is out of reach answers exactly as one that does not exist. */
  async require(id: string): Promise<Conversation> {
    const conversation = await requireConversation(this.#store, this.#actor, id);
    if (!(await this.#mayShow(conversation))) throw new CadreError("not_found", "There is no such conversation.");
    await requireShowableIn(this.#store.read, this.#here.app, conversation);
    return conversation;
  }

  /** Describes one whose words are about to be read here. */
  async quote(conversation: Conversation, seq: number): Promise<Described> {
    await this.#store.write((tx) => passWords(tx, conversation, this.#here.id));
    return this.describe(conversation, seq);
  }

  async describe(conversation: Conversation, seq?: number): Promise<Described> {
    const { id, kind, projectId } = conversation;
    const task =
      kind === "run" ? await this.#store.read.run.findUnique({ where: { conversationId: id } }).task() : null;
    const { key: project } = await projectById(this.#store, projectId);
    const title = task ? `${task.key} ${task.title}` : conversation.title;
    const app = await appOf(this.#store.read, conversation);
    return { id, kind, title, project, app, path: pathTo(conversation, { seq, taskKey: task?.key }) };
  }

  /** The person's own, and their projects' rooms, the last written in first. */
  async list(): Promise<{ conversation: Conversation; lastAt: Date }[]> {
    const [store, actor] = [this.#store, this.#actor];
    const audience = personAudience(actor.id);
    const projectIds = (await visibleProjects(store, actor)).map(({ id }) => id);
    const trashed = (await trashedProjects(store, actor)).map(({ id }) => id);
    const listed = [];
    for (const [which, take] of [
      [{ audience, kind: "thread" }, most.threads],
      [{ audience, kind: "stream" }, most.others],
      [{ audience, kind: "app" }, most.others],
      [{ kind: "room", projectId: { in: projectIds } }, most.others],
    ] as const) {
      const where = {
        projectId: { notIn: trashed },
        ...which,
        isHidden: false,
        lastSeq: { gt: 0 },
        id: { not: this.#here.id },
      };
      const rows = await store.read.conversation.findMany({ where, orderBy: { id: "desc" }, take });
      const newest = await store.read.entry.findMany({
        where: { OR: rows.map(({ id, lastSeq }) => ({ conversationId: id, seq: lastSeq })) },
        select: { conversationId: true, createdAt: true },
      });
      for (const conversation of rows) {
        const lastAt = newest.find(({ conversationId }) => conversationId === conversation.id)?.createdAt;
        if (lastAt && (await this.#mayShow(conversation))) listed.push({ conversation, lastAt });
      }
    }
    return listed.sort((a, b) => b.lastAt.getTime() - a.lastAt.getTime());
  }

  async byTitle(query: string): Promise<Conversation[]> {
    const terms = termsOf(query);
    return (await this.list())
      .map(({ conversation }) => ({ conversation, score: scoreOf(conversation.title, terms) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, most.titles)
      .map(({ conversation }) => conversation);
  }

  /** Those with the most of the query's words first, then the newest. No one conversation takes every place. */
  async byMessage(query: string): Promise<{ conversation: Conversation; entry: Entry }[]> {
    const [store, actor] = [this.#store, this.#actor];
    const scopes = await messageScopes(
      store,
      actor,
      (await visibleProjects(store, actor)).map(({ id }) => id),
    );
    const known = new Map<string, Conversation | undefined>([[this.#here.id, undefined]]);
    const seen = new Set<string>();
    const hits: { conversation: Conversation; entry: Entry }[] = [];

    for (const patterns of await triesFor(store.read, query)) {
      for (const { sourceId, seq } of await findMatches(store.read, {
        scopes,
        patterns,
        limit: most.matchesLookedAt,
      })) {
        if (!known.has(sourceId)) known.set(sourceId, await this.require(sourceId).catch(unlessRefused));
        const conversation = known.get(sourceId);
        const isFull = hits.filter((hit) => hit.conversation === conversation).length >= most.hitsInOneChat;
        if (!conversation || isFull || seen.has(`${sourceId} ${seq}`)) continue;
        seen.add(`${sourceId} ${seq}`);
        const entry = await readEntry(store.read, sourceId, seq);
        if (entry && hits.push({ conversation, entry }) === most.hits) return hits;
      }
    }
    return hits;
  }

  async #mayShow(conversation: Conversation): Promise<boolean> {
    const { app } = this.#here;
    return !app || ((await appOf(this.#store.read, conversation)) ?? app) === app;
  }
}

function unlessRefused(error: unknown): undefined {
  if (error instanceof CadreError && ["not_found", "forbidden"].includes(error.code)) return undefined;
  throw error;
}
