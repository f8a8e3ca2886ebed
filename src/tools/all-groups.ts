import type { ToolGroup } from "../agent/groups.ts";

export type GroupParts = object;

/** The order is part of every prompt. */
export const allGroups = (_parts: GroupParts): ToolGroup[] => [];
