import type { ToolGroup } from "../agent/groups.ts";
import { type SkillParts, skillsGroup } from "./skills.ts";
import { type WebContext, webGroup } from "./web.ts";

export type GroupParts = WebContext & SkillParts;

/** The order is part of every prompt. */
export const allGroups = (parts: GroupParts): ToolGroup[] => [webGroup(parts), skillsGroup(parts)];
