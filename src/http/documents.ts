import { z } from "zod";
import { deleteDocument, getDocument, listDocuments, listVersions, saveDocument } from "../knowledge/documents.ts";
import { listOf } from "../protocol/common.ts";
import {
  Document,
  DocumentName,
  DocumentSave,
  DocumentSummary,
  DocumentVersion,
  Version,
} from "../protocol/documents.ts";
import { noContent, type Routes } from "./context.ts";
import { KeyParams as params } from "./projects.ts";

// A name may hold any character, so it travels in the query and not in the path.
const Named = z.object({ name: DocumentName });
const VersionInQuery = z.coerce.number().pipe(Version);

export const documentRoutes: Routes = async (app, { ctx: { store } }) => {
  app.get(
    "/api/projects/:key/documents",
    { schema: { params, response: { 200: listOf(DocumentSummary) } } },
    async ({ actor, params }) => ({ items: await listDocuments(store, actor, params.key) }),
  );

  app.put(
    "/api/projects/:key/document",
    { schema: { params, body: DocumentSave, response: { 200: DocumentSummary } } },
    ({ actor, params, body }) => saveDocument(store, actor, params.key, body),
  );

  app.get(
    "/api/projects/:key/document",
    {
      schema: {
        params,
        querystring: Named.extend({ version: VersionInQuery.optional() }),
        response: { 200: Document },
      },
    },
    ({ actor, params, query }) => getDocument(store, actor, params.key, query.name, query.version),
  );

  app.get(
    "/api/projects/:key/document/versions",
    {
      schema: {
        params,
        querystring: Named.extend({ cursor: VersionInQuery.optional() }),
        response: { 200: listOf(DocumentVersion) },
      },
    },
    ({ actor, params, query }) => listVersions(store, actor, params.key, query.name, query.cursor),
  );

  app.delete(
    "/api/projects/:key/document",
    { schema: { params, querystring: Named.extend({ version: VersionInQuery }) } },
    ({ actor, params, query }, reply) =>
      noContent(reply, deleteDocument(store, actor, params.key, query.name, query.version)),
  );
};
