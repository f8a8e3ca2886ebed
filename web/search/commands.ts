import { FolderPlus, type LucideIcon, MessageCircle, MessageSquare, Plus, Settings } from "lucide-react";
import { useLocation } from "wouter";
import { useConversations } from "../api/conversations.ts";
import { useMe, useProjects } from "../api/queries.ts";
import { ceoTarget, showInDock } from "../rooms/dock-state.ts";
import { agentsOf, roomsOf, threadsIn } from "../rooms/listing.ts";
import { overlay } from "../shell/overlay-state.ts";
import { newChatIn, pages, pagesOf, settingsTabs } from "../shell/pages.ts";
import { usePlace } from "../shell/use-place.ts";
import { threadPath } from "../threads/place.ts";
import { isNarrow } from "../ui/device.ts";

/** Without an icon it shows the monogram of `mark`. `isCommon` offers it before anything is typed. */
export type Command = {
  group: "Actions" | "Go to" | "Chats" | "Threads";
  name: string;
  where?: string;
  icon?: LucideIcon;
  mark?: string;
  isCommon?: boolean;
  run(): void;
};

const mostInGroup = 6;

/** On a phone, the dock would hide the page. */
export function useGoTo(): (href: string) => void {
  const [, navigate] = useLocation();
  return (href) => {
    if (isNarrow.get()) showInDock(null);
    navigate(href);
  };
}

function useActions(): Command[] {
  const isViewer = useMe().data?.role === "viewer";
  const goTo = useGoTo();
  const { href, ...newChat } = newChatIn(usePlace().projectKey);
  return [
    { name: "Ask the CEO", icon: MessageCircle, run: () => showInDock(ceoTarget) },
    { ...newChat, run: () => goTo(href) },
    ...(isViewer ? [] : [{ name: "New task", icon: Plus, run: () => overlay.set("new-task") }]),
    ...(isViewer ? [] : [{ name: "New project", icon: FolderPlus, run: () => overlay.set("new-project") }]),
  ].map((action) => ({ ...action, group: "Actions", isCommon: true }));
}

/** Everything that the palette can do without a search. What belongs to the open project comes first. */
export function useCommands(): Command[] {
  const goTo = useGoTo();
  const { projectKey } = usePlace();
  const conversations = useConversations().data ?? [];
  const projects = (useProjects().data ?? [])
    .filter(({ key }) => key !== "HQ")
    .toSorted((a, b) => Number(b.key === projectKey) - Number(a.key === projectKey));
  const places = [
    ...Object.values(pages).map((page) => ({ ...page, isCommon: page !== pages.trash })),
    ...projects.map(({ key, name }) => ({ href: `/projects/${key}`, name, where: key, mark: key, isCommon: true })),
    ...projects.flatMap(({ key, name }) => pagesOf(key).map((page) => ({ ...page, where: name }))),
    ...settingsTabs.map((name) => ({
      href: `/settings/${name.toLowerCase()}`,
      name,
      where: "Settings",
      icon: Settings,
    })),
  ];
  const chats = projects.flatMap((project) =>
    [...agentsOf(project, conversations), ...roomsOf(project, conversations)].map(
      ({ title, target }): Command => ({
        group: "Chats",
        name: title,
        where: project.name,
        mark: title,
        run: () => showInDock(target),
      }),
    ),
  );
  return [
    ...useActions(),
    ...places.map(({ href, ...place }): Command => ({ ...place, group: "Go to", run: () => goTo(href) })),
    ...chats,
    ...threadsIn(conversations).map(
      ({ id, title, project }): Command => ({
        group: "Threads",
        name: title,
        where: project,
        icon: MessageSquare,
        run: () => goTo(threadPath(id)),
      }),
    ),
  ];
}

const fold = (text: string): string =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Those that have every word of the query. In each group, a name that begins with it comes first. */
export function commandsFor(commands: Command[], query: string): Command[] {
  if (!query) return commands.filter(({ isCommon }) => isCommon);
  const words = fold(query).split(/\s+/);
  const leads = ({ name }: Command): number => Number(fold(name).startsWith(words[0] ?? ""));
  const found = commands
    .filter(({ name, where = "" }) => words.every((word) => fold(`${name} ${where}`).includes(word)))
    .sort((a, b) => leads(b) - leads(a));
  const groups = new Set(found.map(({ group }) => group));
  return [...groups].flatMap((name) => found.filter(({ group }) => group === name).slice(0, mostInGroup));
}
