import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { CadreError } from "../protocol/errors.ts";
import { attachFullText, detachFullText } from "./full-text-schema.ts";

/**
 * Applies the shipped migrations that the database lacks, all or none, after copying it to `backups/`.
 * The database's `user_version` counts those applied.
 */
export function migrate(file: string, migrationsDir: string): void {
  const names = readdirSync(migrationsDir, { withFileTypes: true })
    .filter((item) => item.isDirectory())
    .map((item) => item.name)
    .sort();
  const db = new Database(file);
  const applied = (): number => db.pragma("user_version", { simple: true }) as number;
  try {
    db.pragma("journal_mode = WAL");
    if (applied() > names.length) {
      throw new CadreError("conflict", `${file} was written by a newer Cadre. Upgrade Cadre to open it.`);
    }
    if (applied() === names.length) return;

    const backup = applied() > 0 ? backUp(db, join(dirname(file), "backups", `before-${names[applied()]}.db`)) : null;
    // Prisma rebuilds a table to change it, which must not cascade; a transaction cannot turn this off itself.
    db.pragma("foreign_keys = OFF");
    const applyAll = db.transaction(() => {
      detachFullText(db);
      for (const name of names.slice(applied()))
        db.exec(readFileSync(join(migrationsDir, name, "migration.sql"), "utf8"));
      attachFullText(db);
      db.pragma(`user_version = ${names.length}`);
    });
    try {
      applyAll.immediate();
    } catch (error) {
      const copy = backup ? ` The previous version of Cadre still opens it, and a copy is at ${backup}.` : "";
      throw new CadreError(
        "internal",
        `The database could not be upgraded (${(error as Error).message}) and is unchanged.${copy}`,
      );
    }
  } finally {
    db.close();
  }
}

function backUp(db: Database.Database, target: string): string {
  mkdirSync(dirname(target), { recursive: true });
  rmSync(target, { force: true });
  db.prepare("VACUUM INTO ?").run(target);
  return target;
}
