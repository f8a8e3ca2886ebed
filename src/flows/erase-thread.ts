import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { announceConversation } from "../chat/entries.ts";
import { stopWork } from "../chat/stopping.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation } from "../store/generated/client.ts";
import { scrub } from "../store/scrub.ts";
import type { Tx } from "../store/store.ts";
import { onceAtRest } from "../threads/at-rest.ts";
import { requireThread } from "../threads/threads.ts";
import { git } from "../workspace/git.ts";
import { repositoryPath } from "../workspace/repositories.ts";
import { type ErasingContext, eraseLog, eraseMentions, eraseUploads } from "./erase-conversations.ts";

type Context = ErasingContext & { log: Logger };

/** A large search index takes longer than this to scrub, which then goes on behind the answer. */
const answerWithinMs = 3000;

/** A thread, its subagents, and the threads in which it asked other projects. */
async function familyOf({ db }: Tx, thread: Conversation): Promise<Conversation[]> {
  const family = [thread];
  for (const { id } of family)
    family.push(...(await db.conversation.findMany({ where: { sentBy: { threadId: id } } })));
  return family;
}

/** Hiding a thread is the stored intent to erase it. Its row goes last, so the next start finishes what a crash cut short. */
export class ThreadEraser {
  readonly #ctx: Context;
  readonly #closing = new AbortController();
  #erasing: Promise<void> = Promise.resolve();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  async delete(actor: Actor, id: string): Promise<void> {
    const { store } = this.#ctx;
    const thread = await requireThread(store, actor, id);
    const ids = await store.write(async (tx) => {
      await stopWork(tx, thread.id);
      const family = await familyOf(tx, thread);
      for (const conversation of family) {
        await stopWork(tx, conversation.id);
        const data = { isHidden: true, closedAt: new Date(), title: "" };
        await tx.db.conversation.updateMany({ where: { id: conversation.id }, data });
        announceConversation(tx, conversation);
      }
      return family.map((conversation) => conversation.id);
    });
    await Promise.race([this.#eraseInTurn(ids), sleep(answerWithinMs, undefined, { ref: false })]);
  }

  /** For a fork that failed, which holds the words of a thread that may just have been deleted. */
  discard(id: string): void {
    void this.#eraseInTurn([id]);
  }

  /** Call it before any fork can begin: one that is being copied is hidden too. */
  async finishLeftovers(): Promise<void> {
    const hidden = await this.#ctx.store.read.conversation.findMany({ where: { isHidden: true } });
    if (hidden.length > 0) void this.#eraseInTurn(hidden.map(({ id }) => id));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#erasing;
  }

  #eraseInTurn(ids: string[]): Promise<void> {
    this.#erasing = this.#erasing
      .then(() => this.#erase(ids))
      .catch((err) => this.#closing.signal.aborted || this.#ctx.log.error({ err }, "could not erase a thread"))
      .then(() => {});
    return this.#erasing;
  }

  async #erase(ids: string[]): Promise<void> {
    const ctx = this.#ctx;
    const { store, dataDir } = ctx;
    const { signal } = this.#closing;
    const where = { id: { in: ids } };
    const conversations = await onceAtRest(
      store,
      async ({ db }) => {
        const rows = await db.conversation.findMany({ where });
        return rows.some(({ turnId }) => turnId) ? undefined : rows;
      },
      signal,
    );
    await eraseUploads(ctx, where);
    for (const conversation of conversations) {
      const repository = repositoryPath(dataDir, conversation.projectId);
      if (existsSync(repository)) await git(repository, ["update-ref", "-d", `refs/heads/${conversation.branch}`]);
      await eraseLog(ctx, conversation);
    }
    await store.write((tx) => eraseMentions(tx, conversations));
    await scrub(store, signal);
    await store.write(({ db }) => db.conversation.deleteMany({ where }));
    await store.emptyLog();
  }
}
