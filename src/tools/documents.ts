import { z } from "zod";
import { defineTool, everySeat } from "../agent/tool.ts";
import { getDocument, listDocuments, saveDocument } from "../knowledge/documents.ts";
import { briefName, DocumentName, DocumentSave, isSameName } from "../protocol/documents.ts";
import { ProjectKey } from "../protocol/org.ts";
import { pageOf, pageOfProse } from "./paging.ts";
import { projectFor } from "./scope.ts";

const headingBytes = 40;

export const readDocumentTool = defineTool({
  name: "read_document",
  description: "Read one of the project's shared documents, or with no name list them.",
  input: z.object({
    project: ProjectKey.optional(),
    name: DocumentName.optional(),
    fromLine: z.number().int().min(1).optional(),
  }),
  seats: everySeat,
  effect: "reads",
  activity: "Reading the documents",
  describe: ({ name }) => ({ label: name ? `Reading “${name}”` : "Listing the documents" }),
  async run(ctx, { project, name, fromLine = 1 }) {
    const { key } = await projectFor(ctx, project);
    if (!name) {
      const lines = (await listDocuments(ctx.store, ctx.actor, key)).map((document) => `${document.name}\n`);
      return lines.length > 0 ? pageOf(lines, fromLine, ctx.resultBytes, lines.length) : "There are no documents yet.";
    }
    const { text, version } = await getDocument(ctx.store, ctx.actor, key, name);
    return `[version ${version}]\n${await pageOfProse(text, fromLine, ctx.resultBytes - headingBytes)}`;
  },
});

export const writeDocumentTool = defineTool({
  name: "write_document",
  description: `Save a document that all on the project share, such as decisions or a style guide. To change one, give old, the passage that text replaces, or the version that you read to replace it all. Every teammate is given the one named ${briefName}.`,
  input: DocumentSave.extend({ project: ProjectKey.optional() }),
  seats: ["ceo", "chat", "run"],
  effect: "records",
  activity: "Writing a document",
  describe: ({ name }) => ({ label: `Writing the shared document “${name}”` }),
  propose: ({ name, project }, turn) => ({
    kind: "memory",
    sentence: `Write the shared document “${name}” in ${project ?? turn.project.key}`,
    action: "Save the document",
    consequence: `Every person and agent on the project can read it.${turn.hasReadOutsideText ? " This turn has read text from outside, which may be where it came from." : ""}`,
    // The brief is part of every teammate's instructions. Nobody is watching a run, and anyone may speak in a channel.
    isRisky:
      turn.hasReadOutsideText ||
      ((turn.seat === "run" || turn.conversation.kind === "channel") && isSameName(name, briefName)),
  }),
  async run(ctx, { project, ...input }) {
    const { key } = await projectFor(ctx, project);
    const { name, version } = await saveDocument(ctx.store, ctx.actor, key, input, ctx.origin);
    return `Saved “${name}” as version ${version}.`;
  },
});
