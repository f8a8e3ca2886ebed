import type { ToolGroup } from "../agent/groups.ts";
import { type SkillParts, skillsGroup } from "./skills.ts";

export type GroupParts = SkillParts;

/** The order is part of every prompt. */
export const allGroups = (parts: GroupParts): ToolGroup[] => [skillsGroup(parts)];
