import { unreadableText } from "../agent/attachments.ts";
import type { ToolContext, ToolResult } from "../agent/tool.ts";
import { listAttachments, requireAttachment } from "../chat/attachments.ts";
import { CadreError } from "../protocol/errors.ts";
import { attachmentsPath } from "../protocol/runner.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { pageOf } from "./paging.ts";
import { provideSkills } from "./skill-files.ts";

export async function readAttached(ctx: ToolContext, path: string, fromLine: number): Promise<ToolResult> {
  const file = await requireAttachment(ctx.store.read, ctx.origin.conversationId, path);
  const reading = await ctx.readAttachment(file);
  if (reading.kind === "unreadable") throw new CadreError("invalid", unreadableText(file, reading.reason));
  if (reading.kind === "image") return { text: "The image follows.", attachments: [file] };
  const note = reading.note && fromLine === 1 ? `[${reading.note}]\n` : "";
  const page = await pageOf(ctx.files.lines(file.id), fromLine, ctx.resultBytes - Buffer.byteLength(note));
  return { text: note + page, attachments: [file] };
}

/** A stream never ends, so of its older files only this much is copied unasked. */
const recentBytes = 32 * 2 ** 20;

/** Gives the sandbox the originals that a command may want: all of a run's; in chat, this turn's, those named, and the newest. */
export async function provideAttachments(ctx: ToolContext, checkout: Checkout, command: string): Promise<void> {
  let bytes = 0;
  for (const { id, path, size } of await listAttachments(ctx.store.read, ctx.origin.conversationId)) {
    bytes += size;
    const [folder = ""] = path.slice(attachmentsPath.length + 1).split("/");
    const isWanted =
      (ctx.seat !== "ceo" && ctx.seat !== "chat") ||
      bytes <= recentBytes ||
      command.includes(folder) ||
      ctx.sent.some((file) => file.path === path);
    if (isWanted) await checkout.attach(path, ctx.files.pathOf(id));
  }
  await provideSkills(ctx, checkout, command);
}
