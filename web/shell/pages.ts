import {
  BookText,
  ChartColumn,
  Clock,
  Files,
  LayoutDashboard,
  ListChecks,
  type LucideIcon,
  MessageCircle,
  Settings,
  Settings2,
  SquareKanban,
  SquarePen,
  Trash2,
  Users,
} from "lucide-react";
import { newThreadId, threadPath } from "../threads/place.ts";

/** A page as the sidebar, the crumbs and the command palette name it. */
export type Page = { href: string; name: string; icon: LucideIcon };

export const pages = {
  dashboard: { href: "/dashboard", name: "Dashboard", icon: LayoutDashboard },
  ceo: { href: "/ceo", name: "CEO", icon: MessageCircle },
  tasks: { href: "/tasks", name: "All tasks", icon: ListChecks },
  automations: { href: "/automations", name: "Automations", icon: Clock },
  usage: { href: "/usage", name: "Usage", icon: ChartColumn },
  trash: { href: "/trash", name: "Trash", icon: Trash2 },
  settings: { href: "/settings", name: "Settings", icon: Settings },
} satisfies Record<string, Page>;

export const newChatIn = (projectKey?: string): Page => ({
  href: threadPath(newThreadId(projectKey)),
  name: "New chat",
  icon: SquarePen,
});

export const pagesOf = (projectKey: string): Page[] => [
  { href: `/projects/${projectKey}`, name: "Board", icon: SquareKanban },
  { href: `/projects/${projectKey}/files`, name: "Files", icon: Files },
  { href: `/projects/${projectKey}/documents`, name: "Documents", icon: BookText },
  { href: `/projects/${projectKey}/team`, name: "Team", icon: Users },
  { href: `/projects/${projectKey}/settings`, name: "Settings", icon: Settings2 },
];

export const settingsGroups = {
  Agents: ["Models", "Web", "Skills", "Services", "Secrets"],
  You: ["Account", "Appearance", "Chat", "Mail"],
  Limits: ["Budget", "Hours", "Sandbox"],
} as const;

export const settingsTabs = Object.values(settingsGroups).flat();
