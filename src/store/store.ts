import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import type { HubEvent } from "../protocol/events.ts";
import { type Db, type Tx, WriteGate, type WriteOptions } from "./gate.ts";
import { lockDataDir } from "./lock.ts";
import { migrate } from "./migrate.ts";
import { connectSqlite } from "./sqlite.ts";

export type { Db, Tx };

export type Store = {
  /** Sees committed rows only, and cannot write. */
  read: Db;
  /** No network, git or container call belongs inside `work`: every other write waits for it. */
  write<T>(work: (tx: Tx) => Promise<T>, options?: WriteOptions): Promise<T>;
  /** Calls `listener` for each committed event, and returns the way to stop. */
  subscribe(listener: (event: HubEvent) => void): () => void;
  /** Publishes a change that no row records, such as a download's progress. */
  announce(event: HubEvent): void;
  /** Leaves no old page, and so nothing that has been deleted, in the write-ahead log. */
  emptyLog(): Promise<void>;
  close(): Promise<void>;
};

type StoreOptions = {
  dataDir: string;
  migrationsDir: string;
  log: Logger;
  /** A hub owns its folder. A command that only adds a credential runs beside it. */
  exclusive: boolean;
};

export function openStore({ dataDir, migrationsDir, log, exclusive }: StoreOptions): Store {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const unlock = exclusive ? lockDataDir(dataDir) : undefined;
  const file = join(dataDir, "cadre.db");
  try {
    // Made here so that it is private, as SQLite's side files then are, even in a folder that is not.
    closeSync(openSync(file, "a", 0o600));
    migrate(file, migrationsDir);
  } catch (error) {
    unlock?.();
    throw error;
  }

  const listeners = new Set<(event: HubEvent) => void>();
  const writer = connectSqlite(file, { readonly: false });
  const reader = connectSqlite(file, { readonly: true }).client;
  const announce = (event: HubEvent): void => {
    for (const listener of listeners) {
      try {
        listener(event);
      } catch (err) {
        log.error({ err, event: event.type }, "an event listener failed");
      }
    }
  };
  const gate = new WriteGate(writer, announce);

  return {
    announce,
    read: reader,
    write: (work, options) => gate.write(work, options),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    emptyLog: () => gate.betweenCommits(() => writer.client.$queryRawUnsafe("PRAGMA wal_checkpoint(TRUNCATE)")),
    async close() {
      await gate.idle();
      await reader.$disconnect();
      await writer.client.$disconnect();
      unlock?.();
    },
  };
}
