import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import type Database from "better-sqlite3";
import { LRUCache } from "lru-cache";
import { PrismaClient } from "./generated/client.ts";

type Adapter = Awaited<ReturnType<PrismaBetterSqlite3["connect"]>>;

/** Prisma's adapter has no option for pragmas or for how a transaction begins, so both are set on its connection. */
class DurableSqlite extends PrismaBetterSqlite3 {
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

export function connectSqlite(file: string, options: { readonly: boolean }): PrismaClient {
  // Any other format takes a stack trace for every query.
  return new PrismaClient({ errorFormat: "minimal", adapter: new DurableSqlite({ url: `file:${file}`, ...options }) });
}
