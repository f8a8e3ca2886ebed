import type { Entry } from "../protocol/chat.ts";
import { attachmentsPath } from "../protocol/runner.ts";
import { skillsPath } from "../protocol/skills.ts";

/** Text that neither the person nor Cadre wrote. A subagent's brief or report may repeat whatever its writer read. */
export function holdsOutsideText({
  attachments,
  outside,
  round,
  delegate,
  type,
  tool,
  choice,
  author,
}: Entry): boolean {
  const isPassedOn = type === "message" && (delegate || (choice && author.kind === "agent"));
  // A round may show a screen.
  if (attachments || outside || round || isPassedOn) return true;
  // Skills lie among the attachments, but a person has installed them.
  if (tool?.phase === "call") return Boolean(tool.command?.replaceAll(skillsPath, "").includes(attachmentsPath));
  return Boolean(tool?.isOutside) || tool?.name === "read_chat";
}
