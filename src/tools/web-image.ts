import { Readable } from "node:stream";
import type { ToolContext, ToolResult } from "../agent/tool.ts";
import { shareFile } from "../chat/attachments.ts";

/** Puts an image in the conversation, where the person sees it at once and the model on its next step. */
export async function showImage(ctx: ToolContext, name: string, image: Buffer, about: string): Promise<ToolResult> {
  const { store, files, actor, origin } = ctx;
  const saved = await files.save(actor, name, Readable.from([image]));
  const attachments = await store.write((tx) => shareFile(tx, origin, saved), { once: origin.callId });
  const [file] = attachments;
  if (!file) throw new Error("A shared file has its attachment");
  // A call that runs again after a crash keeps the image that it had already shown.
  if (file.id !== saved.id) await files.discard(saved.id);

  const reading = await ctx.readAttachment(file);
  const shown = `${about}\nIt is shown in the conversation, and saved at ${file.path}.`;
  return reading.kind === "unreadable"
    ? { text: `${shown} You cannot see it: ${reading.reason}` }
    : { text: `${shown} The image follows.`, attachments };
}
