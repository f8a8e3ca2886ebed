import { ChevronDown, Search } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { Project } from "../../src/protocol/org.ts";
import { useConversations } from "../api/conversations.ts";
import { useProjects } from "../api/queries.ts";
import { Option } from "../ui/option.tsx";
import { Popover } from "../ui/popover.tsx";
import { useHighlight } from "../ui/use-highlight.ts";
import { ceoTarget, showInDock } from "./dock-state.ts";
import { ListedRow, RoomMark } from "./listed-row.tsx";
import { agentsOf, type Listed, matches, roomsOf, threadsIn, toListed } from "./listing.ts";

type Group = { label: string; items: Listed[]; withProject?: boolean };

const mostInGroup = 50;
/** Until something is typed. */
const mostThreads = 8;

function groupsOf(all: Conversation[], projects: Project[], current: Project | undefined, query: string): Group[] {
  const open = (kind: Conversation["kind"]): Listed[] =>
    all.filter((one) => one.kind === kind && !one.closed).map(toListed);
  const ceo = {
    key: "ceo",
    target: ceoTarget,
    title: "CEO",
    project: "HQ",
    about: "Answers for the whole org",
    conversation: all.find((one) => matches(ceoTarget, one)),
  };
  const others = projects
    .filter((project) => project !== current && project.key !== "HQ")
    .flatMap((project) => [...agentsOf(project, all), ...roomsOf(project, all)]);
  const groups = [
    { label: "Pinned", items: [ceo] },
    { label: "Agents", items: current ? agentsOf(current, all) : [] },
    { label: "Rooms", items: current ? roomsOf(current, all) : [] },
    {
      label: "Threads",
      withProject: true,
      items: threadsIn(all)
        .slice(0, query ? undefined : mostThreads)
        .map(toListed),
    },
    { label: "Chat apps", items: open("app") },
    { label: "Linked channels", items: open("channel") },
    // Inside a project, the rest of the org shows only when it is looked for or has news.
    {
      label: current ? "Other projects" : "Projects",
      withProject: true,
      items: others.filter(({ conversation }) => query || !current || conversation?.unread),
    },
    {
      label: "History",
      withProject: true,
      items: all
        .filter(({ closed }) => closed)
        .reverse()
        .map(toListed),
    },
  ];
  const words = query.toLowerCase().replaceAll("@", "").split(/\s+/);
  const fits = ({ title, project, target }: Listed): boolean =>
    words.every((word) => `${title} ${project} ${"agent" in target ? target.agent : ""}`.toLowerCase().includes(word));
  return groups
    .map((group) => ({ ...group, items: group.items.filter(fits).slice(0, mostInGroup) }))
    .filter(({ items }) => items.length > 0);
}

export function RoomSwitcher({ shown, project }: { shown?: Conversation; project?: Project }): ReactNode {
  const title = shown?.title ?? "Chat";
  const children = (
    <>
      <RoomMark title={title} kind={shown?.kind} />
      <span className="truncate text-sm font-semibold">{title}</span>
      <span className="shrink-0 text-xs text-muted">
        {shown?.kind === "channel" ? shown.app : shown?.project !== "HQ" && shown?.project}
      </span>
      <span className="sr-only">Switch room</span>
      <ChevronDown size={14} className="shrink-0 text-muted" />
    </>
  );
  return (
    <Popover
      label="Rooms"
      trigger={{
        children,
        className: "flex h-9 min-w-0 items-center gap-2 rounded-lg pr-2 pl-1 hover:bg-wash",
      }}
      className="top-11.5 left-2 w-[min(24rem,100%-1rem)]"
    >
      {(close) => <Choices project={project} onDone={close} />}
    </Popover>
  );
}

function Choices({ project, onDone }: { project?: Project; onDone(): void }): ReactNode {
  const id = useId();
  const [query, setQuery] = useState("");
  const groups = groupsOf(useConversations().data ?? [], useProjects().data ?? [], project, query.trim());
  const items = groups.flatMap((group) => group.items);
  const { index, setIndex, onKeyDown } = useHighlight(items, query, pick);

  function pick({ target }: Listed): void {
    onDone();
    showInDock(target);
  }

  return (
    <>
      <label className="flex items-center gap-2 border-b px-3.5">
        <Search size={14} className="shrink-0 text-muted" />
        <input
          // biome-ignore lint/a11y/noAutofocus: the person has just opened it in order to type
          autoFocus
          role="combobox"
          aria-label="Find a room"
          aria-expanded
          aria-controls={id}
          aria-activedescendant={items[index] && id + items[index].key}
          placeholder="Find an agent or a room"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          onKeyDown={onKeyDown}
          className="h-10 min-w-0 flex-1 text-sm outline-none placeholder:text-muted"
        />
      </label>
      {items.length === 0 && <p className="px-3.5 py-4 text-sm text-muted">Nothing is called that.</p>}
      <div
        id={id}
        role="listbox"
        aria-label="Rooms"
        hidden={items.length === 0}
        className="max-h-[min(32rem,65dvh)] overflow-y-auto p-1.5"
      >
        {groups.map(({ label, items: own, withProject }) => (
          // biome-ignore lint/a11y/useSemanticElements: a listbox may hold only groups and options
          <div key={label} role="group" aria-label={label}>
            <p aria-hidden className="px-2 pt-1.5 pb-0.5 text-xs font-medium text-muted">
              {label}
            </p>
            {own.map((listed) => (
              <Option
                key={listed.key}
                id={id + listed.key}
                selected={listed === items[index]}
                onPoint={() => setIndex(items.indexOf(listed))}
                onPick={() => pick(listed)}
              >
                <ListedRow listed={listed} withProject={withProject} />
              </Option>
            ))}
          </div>
        ))}
      </div>
    </>
  );
}
