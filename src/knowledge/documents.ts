import { LRUCache } from "lru-cache";
import { requireContributor } from "../access/rights.ts";
import { authorOf, type Origin } from "../chat/messages.ts";
import { requireProject } from "../org/directory.ts";
import { changeProjectRow } from "../org/project-row.ts";
import type { Actor } from "../protocol/access.ts";
import type { List } from "../protocol/common.ts";
import {
  briefName,
  type Document,
  type DocumentSave,
  type DocumentSummary,
  type DocumentVersion,
  isSameName,
} from "../protocol/documents.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { Document as DocumentRow, Project } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

type Heading = Omit<DocumentRow, "text">;

const versionsInPage = 200;

/** The last to be saved comes first. A project never has many. */
const headingsOf = (db: Db, projectId: string): Promise<Heading[]> =>
  db.document.findMany({ where: { projectId }, omit: { text: true }, orderBy: { updatedAt: "desc" } });

/** Capitals do not tell two documents apart. */
const named = (headings: Heading[], name: string): Heading | undefined =>
  headings.find((heading) => isSameName(heading.name, name));

async function requireHeading(db: Db, { id, key }: Project, name: string): Promise<Heading> {
  const heading = named(await headingsOf(db, id), name);
  if (!heading) throw new CadreError("not_found", `${key} has no document “${name}”.`);
  return heading;
}

const namesByProject = cachedUntilChange("document", async () => new LRUCache<string, string[]>({ max: 200 }));

/** For a prompt, which has the brief already. */
export async function documentNames(store: Store, projectId: string): Promise<string[]> {
  const cache = await namesByProject(store);
  const names = cache.get(projectId) ?? (await headingsOf(store.read, projectId)).map(({ name }) => name);
  cache.set(projectId, names);
  return names.filter((name) => name !== briefName);
}

export async function listDocuments(store: Store, actor: Actor, key: string): Promise<DocumentSummary[]> {
  const headings = await headingsOf(store.read, (await requireProject(store, actor, key)).id);
  return headings
    .map(({ name, version, updatedAt }) => ({ name, version, updatedAt: updatedAt.toISOString() }))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** As it stands, or as it was at `version`. */
export async function getDocument(
  store: Store,
  actor: Actor,
  key: string,
  name: string,
  version?: number,
): Promise<Document> {
  const heading = await requireHeading(store.read, await requireProject(store, actor, key), name);
  const saved = await store.read.documentVersion.findUnique({
    where: { documentId_version: { documentId: heading.id, version: version ?? heading.version } },
    omit: { documentId: true },
  });
  if (!saved) throw new CadreError("not_found", `“${heading.name}” has no version ${version}.`);
  return { ...saved, name: heading.name, createdAt: saved.createdAt.toISOString() };
}

/** Newest first. */
export async function listVersions(
  store: Store,
  actor: Actor,
  key: string,
  name: string,
  before?: number,
): Promise<List<DocumentVersion>> {
  const { id: documentId } = await requireHeading(store.read, await requireProject(store, actor, key), name);
  const rows = await store.read.documentVersion.findMany({
    where: { documentId, version: { lt: before } },
    omit: { documentId: true, text: true },
    orderBy: { version: "desc" },
    take: versionsInPage,
  });
  const oldest = rows.at(-1)?.version ?? 1;
  return {
    items: rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() })),
    next: oldest > 1 ? String(oldest) : undefined,
  };
}

function requireVersion({ name, version }: Heading, seen: number | undefined): void {
  if (seen === version) return;
  const problem = seen ? "was changed meanwhile" : "already exists";
  throw new CadreError(
    "conflict",
    `“${name}” ${problem}, so it was left as it is. Read it again: it is at version ${version}.`,
  );
}

/** A passage is replaced in the text as it stands, so that two who change different parts both succeed. */
function textAfter(current: DocumentRow | null, { name, text, version, old }: DocumentSave): string {
  if (!current) {
    if (version || old) throw new CadreError("conflict", `There is no “${name}” to change. It may have been deleted.`);
    return text;
  }
  if (version || !old) requireVersion(current, version);
  if (!old) return text;
  const parts = current.text.split(old);
  if (parts.length === 2) return parts.join(text);
  const problem = parts.length === 1 ? "is not in" : "is more than once in";
  throw new CadreError(
    "conflict",
    `That passage ${problem} “${current.name}”. Read it again, and quote a passage that is there once.`,
  );
}

function requireSize(name: string, text: string): void {
  const most = name === briefName ? limits.document.briefBytes : limits.document.bytes;
  if (Buffer.byteLength(text) <= most) return;
  throw new CadreError(
    "too_large",
    `${name === briefName ? "A brief" : "A document"} can hold ${most / 1024} KiB of text. Move some of it to another document.`,
  );
}

/** The project's row keeps a copy of the brief, which every prompt needs and must not wait for. */
async function announce(tx: Tx, project: Project, { id, name }: Heading, text: string): Promise<void> {
  if (name === briefName) await changeProjectRow(tx, project, { brief: text });
  tx.emit({ type: "changed", resource: "document", id, projectId: project.id });
}

/** Adds a version, and never takes one away. */
export async function saveDocument(
  store: Store,
  actor: Actor,
  key: string,
  input: DocumentSave,
  origin?: Origin,
): Promise<DocumentSummary> {
  requireContributor(actor, "write a document");
  const project = await requireProject(store, actor, key);
  const wanted = isSameName(input.name, briefName) ? briefName : maskKeys(input.name);
  return store.write(
    async (tx) => {
      const headings = await headingsOf(tx.db, project.id);
      const { id = newId(), name = wanted } = named(headings, wanted) ?? {};
      const current = await tx.db.document.findUnique({ where: { id } });
      const written = storable(textAfter(current, input));
      requireSize(name, written);
      if (!current && name !== briefName && headings.length >= limits.document.inProject)
        throw new CadreError(
          "limit_reached",
          `A project can have ${limits.document.inProject} documents. Delete one first.`,
        );

      const text = maskKeys(written);
      if (current?.text === text) return { name, version: current.version, updatedAt: current.updatedAt.toISOString() };
      const state = { text, version: (current?.version ?? 0) + 1, updatedAt: new Date() };
      const row = await tx.db.document.upsert({
        where: { id },
        create: { id, projectId: project.id, name, ...state },
        update: state,
      });
      await tx.db.documentVersion.createMany({
        data: { documentId: id, version: row.version, text, author: authorOf(actor, origin).name },
      });
      await announce(tx, project, row, text);
      return { name, version: row.version, updatedAt: row.updatedAt.toISOString() };
    },
    { once: origin?.callId },
  );
}

/** Its versions go with it, so no agent has a tool for this. `version` is the one that the person saw. */
export async function deleteDocument(
  store: Store,
  actor: Actor,
  key: string,
  name: string,
  version: number,
): Promise<void> {
  requireContributor(actor, "delete a document");
  const project = await requireProject(store, actor, key);
  await store.write(async (tx) => {
    const heading = await requireHeading(tx.db, project, name);
    requireVersion(heading, version);
    await tx.db.document.deleteMany({ where: { id: heading.id } });
    await announce(tx, project, heading, "");
  });
}
