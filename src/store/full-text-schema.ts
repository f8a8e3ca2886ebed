import type Database from "better-sqlite3";

// The full-text index, in SQLite's FTS5. Prisma cannot describe it, and drops a table's triggers whenever it rebuilds
// the table, so it is in no migration file: `migrate` takes the triggers off before an upgrade and puts them back after.
// It is all plain SQL, so that any program that writes to the database keeps the index right.

/** Thai and Lao, Burmese, Khmer, kana and Han, Hangul: written without spaces, so each character is indexed as a word. */
export const unspacedScripts =
  "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\u{20000}-\u{3134f}";

/** A private-use character begins every scope, so that no word of a query is ever the start of one. */
export const scopeMark = "\ue000";

/** ASCII is told by its length, far sooner than by the pattern. The walk is by bytes, since taking the nth character would read the text from its start. */
const spacedOut = (text: string): string => `
  CASE WHEN octet_length(${text}) = length(${text}) OR ${text} NOT GLOB '*[${unspacedScripts}]*' THEN ${text} ELSE (
    WITH RECURSIVE walk(at, piece) AS (
      SELECT 1, '' UNION ALL
      SELECT at + octet_length(piece), substr(CAST(substr(CAST(${text} AS BLOB), at + octet_length(piece), 4) AS TEXT), 1, 1)
      FROM walk WHERE at = 1 AND piece = '' OR piece <> '')
    SELECT group_concat(iif(piece GLOB '[${unspacedScripts}]', ' ' || piece || ' ', piece), '') FROM walk) END`;

/** One word, of a name and ids. `scopeOf` makes the same for a query. */
const scope = (...parts: string[]): string => `'${scopeMark}' || replace(${parts.join(" || ")}, '-', '')`;

/** Whose a conversation is: one person's, the admins' if it is a channel, and otherwise its project's. */
const readers = `CASE WHEN c."audience" LIKE 'person:%' THEN substr(c."audience", 8) WHEN c."kind" = 'channel' THEN 'channel' ELSE '' END`;

/** In a run, all but its agent's own words is a copy of the task or of a comment. */
const isOriginal = `r."type" = 'message' AND (c."kind" <> 'run' OR c."role" IS NOT 'consult' AND r."fields" ->> 'status' IS NOT NULL)`;

/** How a table's row `r` is indexed. A change to one of `edited` indexes it anew. */
type Source = {
  kind: string;
  table: string;
  key: [sourceId: string, seq?: string];
  join?: string;
  where?: string;
  scopes: string;
  title?: string;
  body: string;
  edited: string[];
};

const sources: Source[] = [
  {
    kind: "task",
    table: "Task",
    key: ["id"],
    scopes: scope("'task'", `r."projectId"`),
    title: `r."key" || ' ' || r."title"`,
    body: `r."description"`,
    edited: ["title", "description"],
  },
  {
    kind: "document",
    table: "Document",
    key: ["id"],
    scopes: scope("'document'", `r."projectId"`),
    title: `r."name"`,
    body: `r."text"`,
    edited: ["name", "text"],
  },
  {
    kind: "comment",
    table: "Activity",
    key: ["id"],
    join: `JOIN "Task" t ON t."id" = r."taskId"`,
    where: `r."kind" IN ('comment', 'review') AND r."text" <> ''`,
    scopes: scope("'comment'", `t."projectId"`),
    body: `r."text"`,
    edited: ["text"],
  },
  {
    kind: "message",
    table: "Entry",
    key: ["conversationId", "seq"],
    join: `JOIN "Conversation" c ON c."id" = r."conversationId"`,
    where: `r."type" IN ('message', 'receipt', 'card')`,
    scopes: `${scope("'log'", `c."id"`)} || iif(${isOriginal}, ' ' || ${scope("'message'", readers, `c."projectId"`)}, '')`,
    body: `r."text"`,
    edited: ["text"],
  },
];

const keyOf = ({ kind, key: [sourceId, seq] }: Source, row: string): string =>
  `'${kind}', ${row}."${sourceId}", ${seq ? `${row}."${seq}"` : 0}`;

const slotOf = (source: Source, row: string): string =>
  `"Searchable" WHERE ("kind", "sourceId", "seq") = (${keyOf(source, row)})`;

function addRows(source: Source, which: string): string {
  const { table, join = "", where = "true", scopes, title = "''", body } = source;
  return `INSERT INTO "SearchIntake" SELECT ${keyOf(source, "r")}, ${scopes}, ${title}, ${body}
    FROM "${table}" r ${join} WHERE ${where} AND ${which}`;
}

function triggersOf(source: Source): string {
  const { table, edited } = source;
  const add = addRows(source, "r.rowid = new.rowid");
  const remove = `DELETE FROM ${slotOf(source, "old")}`;
  const isEdited = edited.map((column) => `new."${column}" <> old."${column}"`).join(" OR ");
  return `
    CREATE TRIGGER "search_${table}_added" AFTER INSERT ON "${table}" BEGIN ${add}; END;
    CREATE TRIGGER "search_${table}_edited" AFTER UPDATE OF ${edited} ON "${table}" WHEN ${isEdited} BEGIN ${remove}; ${add}; END;
    CREATE TRIGGER "search_${table}_removed" AFTER DELETE ON "${table}" BEGIN ${remove}; END;`;
}

/**
 * The index holds no copy of the texts. It is keyed by `Searchable`, whose ids neither VACUUM nor a rebuild changes.
 * Each commit adds a segment, and merging twelve at a time instead of four rewrites each word half as often.
 */
const index = `
  CREATE VIRTUAL TABLE IF NOT EXISTS "SearchIndex" USING fts5(
    scopes, title, body, content = '', contentless_delete = 1, prefix = '2 3', tokenize = 'unicode61 remove_diacritics 2');
  INSERT INTO "SearchIndex" ("SearchIndex", rank) VALUES ('automerge', 12);
  CREATE VIRTUAL TABLE IF NOT EXISTS "SearchWords" USING fts5vocab("SearchIndex", instance);
  CREATE VIEW "SearchIntake" (kind, sourceId, seq, scopes, title, body) AS SELECT '', '', 0, '', '', '' WHERE false;
  CREATE TRIGGER "search_intake" INSTEAD OF INSERT ON "SearchIntake" BEGIN
    INSERT INTO "Searchable" ("kind", "sourceId", "seq") VALUES (new.kind, new.sourceId, new.seq);
    INSERT INTO "SearchIndex" (rowid, scopes, title, body)
      VALUES (last_insert_rowid(), new.scopes, ${spacedOut("new.title")}, ${spacedOut("new.body")});
  END;
  CREATE TRIGGER "search_removed" AFTER DELETE ON "Searchable" BEGIN DELETE FROM "SearchIndex" WHERE rowid = old."id"; END;`;

/** SQLite refuses to rebuild a table that a trigger on another one names. */
export function detachFullText(db: Database.Database): void {
  const names = db
    .prepare("SELECT name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB 'search_*'")
    .pluck()
    .all();
  for (const name of names) db.exec(`DROP TRIGGER "${name}"`);
  db.exec(`DROP VIEW IF EXISTS "SearchIntake"`);
}

/** Also indexes whatever is not indexed yet. A migration that rewrites a text deletes its `Searchable` row. */
export function attachFullText(db: Database.Database): void {
  if (!db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'Searchable'").get()) return;
  db.exec(index);
  for (const source of sources) {
    db.exec(triggersOf(source));
    db.exec(`${addRows(source, `NOT EXISTS (SELECT 1 FROM ${slotOf(source, "r")})`)} ORDER BY r.rowid`);
  }
}
