import type { Entry } from "../protocol/chat.ts";
import { attachmentsPath } from "../protocol/runner.ts";

/** Text that neither the person nor Cadre wrote. A subagent's report may repeat whatever the subagent read. */
export function holdsOutsideText({ attachments, outside, delegate, type, tool }: Entry): boolean {
  if (attachments || outside || (type === "message" && delegate)) return true;
  if (tool?.phase === "call") return Boolean(tool.command?.includes(attachmentsPath));
  return Boolean(tool?.isOutside) || tool?.name === "read_chat";
}
