import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import type Database from "better-sqlite3";
import { LRUCache } from "lru-cache";
import { Prisma, PrismaClient } from "./generated/client.ts";

type Adapter = Awaited<ReturnType<PrismaBetterSqlite3["connect"]>>;
type Transaction = Awaited<ReturnType<Adapter["startTransaction"]>>;

/** Prisma's adapter has no option for pragmas or for how a transaction begins, so both are set on its connection. */
class DurableSqlite extends PrismaBetterSqlite3 {
  transaction: Transaction | undefined;

  override async connect(): Promise<Adapter> {
    const adapter = await super.connect();
    const { client } = adapter as unknown as { client: Database.Database };
    client.pragma("synchronous = FULL");
    client.pragma("secure_delete = ON");
    reuseStatements(client);
    // Prisma assumes the limit of 999 that SQLite had long ago.
    adapter.getConnectionInfo = () => ({ maxBindValues: 32_766, supportsRelationJoins: false });

    // `cadre key create` writes from a second process. A deferred transaction would fail on meeting it; this one waits.
    const start = adapter.startTransaction.bind(adapter);
    adapter.startTransaction = async (level) => {
      const transaction = await start(level);
      try {
        client.exec("COMMIT; BEGIN IMMEDIATE");
      } catch (error) {
        await transaction.rollback();
        throw error;
      }
      this.transaction = transaction;
      return transaction;
    };
    return adapter;
  }
}

/** The adapter compiles every statement anew, as `prepare(sql).bind(args)`. This answers that use from a cache. */
function reuseStatements(client: Database.Database): void {
  const compile = client.prepare.bind(client);
  const compiled = new LRUCache<string, object>({
    max: 500,
    memoMethod(sql) {
      const statement = compile(sql);
      const { reader } = statement;
      const columns = reader ? statement.raw().columns() : [];
      const bind = (args: unknown[] = []) => ({
        reader,
        run: () => statement.run(args),
        columns: () => columns,
        raw: () => ({ all: () => statement.all(args) }),
      });
      return { ...bind(), bind };
    },
  });
  Object.assign(client, { prepare: (sql: string) => compiled.memo(sql) });
}

/** Only strings are read by their type, and Cadre passes no number or date as one. */
const anyType = { scalarType: "unknown", arity: "scalar" } as const;

/** A plain statement needs no plan, and Prisma's way to the adapter takes ten times as long as SQLite's work. */
function withDirectStatements(db: Prisma.TransactionClient, transaction: Transaction): Prisma.TransactionClient {
  const execute = async (sql: string, ...args: unknown[]): Promise<number> =>
    transaction.executeRaw({ sql, args, argTypes: args.map(() => anyType) });
  const executeTemplate = (strings: TemplateStringsArray, ...parts: unknown[]): Promise<number> => {
    const { sql, values } = Prisma.sql(strings, ...parts);
    return execute(sql, ...values);
  };
  return Object.create(db, { $executeRawUnsafe: { value: execute }, $executeRaw: { value: executeTemplate } });
}

// Prisma's own deadline would fail a sound write after a laptop's sleep.
const noDeadline = { maxWait: 2 ** 31 - 1, timeout: 2 ** 31 - 1 };

export type Connection = {
  client: PrismaClient;
  /** One at a time. */
  transact(work: (db: Prisma.TransactionClient) => Promise<void>): Promise<void>;
};

export function connectSqlite(file: string, options: { readonly: boolean }): Connection {
  const adapter = new DurableSqlite({ url: `file:${file}`, ...options });
  // Any other format takes a stack trace for every query.
  const client = new PrismaClient({ errorFormat: "minimal", adapter });
  return {
    client,
    transact: (work) =>
      client.$transaction((db) => work(withDirectStatements(db, adapter.transaction as Transaction)), noDeadline),
  };
}
