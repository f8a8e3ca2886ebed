import { posix } from "node:path";
import { Readable } from "node:stream";
import { z } from "zod";
import { defineTool, type ToolContext } from "../agent/tool.ts";
import { isAttachmentPath, requireAttachment, shareFile } from "../chat/attachments.ts";
import type { StoredFile } from "../protocol/files.ts";
import { ProjectKey } from "../protocol/org.ts";
import { filesFor } from "./scope.ts";

async function fileAt(ctx: ToolContext, path: string, project?: string): Promise<StoredFile> {
  if (isAttachmentPath(path)) return requireAttachment(ctx.store.read, ctx.origin.conversationId, path);
  const bytes = await (await filesFor(ctx, project)).readFile(path);
  return ctx.files.save(ctx.actor, posix.basename(path), Readable.from([bytes]));
}

export const sendFileTool = defineTool({
  name: "send_file",
  description: "Send the person a file or image of the project, or one that a command just made there.",
  input: z.object({ path: z.string().min(1), project: ProjectKey.optional() }),
  seats: ["ceo", "chat"],
  effect: "records",
  staysInLog: true,
  activity: "Sending a file",
  describe: ({ path }) => ({ label: `Sending ${posix.basename(path)}` }),
  async run(ctx, { path, project }) {
    const file = await fileAt(ctx, path, project);
    await ctx.store.write((tx) => shareFile(tx, ctx.origin, file), { once: ctx.origin.callId });
    return `Sent ${file.name}.`;
  },
});
