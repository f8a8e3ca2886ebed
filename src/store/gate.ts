import { AsyncLocalStorage } from "node:async_hooks";
import type { HubEvent } from "../protocol/events.ts";
import type { Prisma } from "./generated/client.ts";
import { insert } from "./insert.ts";
import type { Connection } from "./sqlite.ts";

export type Db = Prisma.TransactionClient;
export type Tx = { db: Db; emit(event: HubEvent): void };

export type WriteOptions = {
  /** A write with this key happens once. A replay gets the stored result, which must survive JSON. */
  once?: string;
};

type Write = WriteOptions & {
  work: (tx: Tx) => Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
};

const mostInOneCommit = 64;

/**
 * The only way to write. Writes run one at a time; those that wait together share a commit, each
 * behind a savepoint so that a failure undoes only itself. Events are published after the commit.
 */
export class WriteGate {
  readonly #connection: Connection;
  readonly #publish: (event: HubEvent) => void;
  readonly #insideWrite = new AsyncLocalStorage<true>();
  readonly #waiting: Write[] = [];
  readonly #chores: (() => Promise<void>)[] = [];
  #draining: Promise<void> | undefined;

  constructor(connection: Connection, publish: (event: HubEvent) => void) {
    this.#connection = connection;
    this.#publish = publish;
  }

  write<T>(work: (tx: Tx) => Promise<T>, options?: WriteOptions): Promise<T> {
    if (this.#insideWrite.getStore()) throw new Error("A write cannot start inside another. Pass `tx` down instead.");
    return new Promise<T>((resolve, reject) => {
      this.#waiting.push({ work, once: options?.once, resolve: resolve as Write["resolve"], reject });
      this.#draining ??= this.#drain();
    });
  }

  /** For what cannot be done inside a transaction. */
  betweenCommits(work: () => Promise<unknown>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#chores.push(() => work().then(() => resolve(), reject));
      this.#draining ??= this.#drain();
    });
  }

  /** Resolves when nothing is left to write. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length + this.#chores.length > 0) {
      // Sockets get their turn between commits, and whatever they write joins the next one.
      await new Promise(setImmediate);
      for (const chore of this.#chores.splice(0)) await chore();
      if (this.#waiting.length > 0) await this.#commit(this.#waiting.splice(0, mostInOneCommit));
    }
    this.#draining = undefined;
  }

  async #commit(writes: Write[]): Promise<void> {
    const events: HubEvent[] = [];
    const answers: (() => void)[] = [];
    const shared = writes.length > 1;
    try {
      await this.#connection.transact(async (db) => {
        for (const write of writes) {
          const eventsBefore = events.length;
          if (shared) await db.$executeRawUnsafe("SAVEPOINT write");
          try {
            const value = await this.#insideWrite.run(true, () =>
              apply(write, { db, emit: (event) => events.push(event) }),
            );
            answers.push(() => write.resolve(value));
          } catch (error) {
            if (!shared) throw error;
            events.length = eventsBefore;
            await db.$executeRawUnsafe("ROLLBACK TO write");
            answers.push(() => write.reject(error));
          }
        }
      });
    } catch (error) {
      for (const write of writes) write.reject(error);
      return;
    } finally {
      // While it is enabled, every promise in the process pays for it.
      this.#insideWrite.disable();
    }
    for (const event of events) this.#publish(event);
    for (const answer of answers) answer();
  }
}

async function apply({ work, once }: Write, tx: Tx): Promise<unknown> {
  if (once === undefined) return work(tx);
  const [earlier] = await tx.db.$queryRaw<{ result: string }[]>`SELECT "result" FROM "Once" WHERE "key" = ${once}`;
  if (earlier) return JSON.parse(earlier.result).value;
  const value = await work(tx);
  await insert(tx.db, "Once", { key: once, result: JSON.stringify({ value }), createdAt: new Date() });
  return value;
}
