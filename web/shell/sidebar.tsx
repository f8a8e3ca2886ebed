import { Box, KeyRound, type LucideIcon, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { engineFacts } from "../../src/protocol/engines.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import { useCeoStream, useConversations } from "../api/conversations.ts";
import { useList, useMe, useProjects, useSandbox } from "../api/queries.ts";
import icon from "../icon.svg";
import { ChatCards } from "../rooms/chat-cards.tsx";
import { Unread } from "../rooms/listed-row.tsx";
import { unreadIn } from "../rooms/listing.ts";
import { Boundary } from "../ui/boundary.tsx";
import { IconButton } from "../ui/button.tsx";
import { Monogram } from "../ui/monogram.tsx";
import { lazily } from "./lazily.tsx";
import { overlay } from "./overlay-state.ts";
import { newChatIn, type Page, pages, pagesOf } from "./pages.ts";
import { usePlace } from "./use-place.ts";

type ItemProps = {
  href: string;
  current?: boolean;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
};

function Item({ href, current, icon: Icon, title, children }: ItemProps): ReactNode {
  return (
    <Link
      href={href}
      title={title}
      aria-current={current ? "page" : undefined}
      className={`flex h-8 shrink-0 items-center gap-2 rounded-lg px-2 text-sm ${current ? "bg-wash font-medium" : "text-muted hover:bg-wash hover:text-ink"}`}
    >
      {Icon && <Icon size={16} className="mx-0.5 shrink-0" />}
      {children}
    </Link>
  );
}

function PageItem({ page: { href, name, icon }, children }: { page: Page; children?: ReactNode }): ReactNode {
  return (
    <Item href={href} current={usePlace().page?.href === href} icon={icon}>
      {name}
      {children}
    </Item>
  );
}

const ThreadList = lazily(async () => (await import("../threads/thread-list.tsx")).ThreadList, null);

/** On a phone, or when it is folded, it is a drawer, shown while `open`. */
export function Sidebar({ open, isFolded, onClose }: { open: boolean; isFolded: boolean; onClose(): void }): ReactNode {
  const { path, projectKey } = usePlace();
  const newChat = newChatIn(projectKey);
  const me = useMe().data;
  const conversations = useConversations().data ?? [];
  const ceo = useCeoStream();
  const sandbox = useSandbox().data;
  const engine = sandbox && engineFacts[sandbox.engine];
  // HQ is the CEO's own project, and worth a place only once it has a task.
  const hqIsUsed = useList<Task>("/tasks?project=HQ&limit=1", ["task"]).data?.length;
  const projects = useProjects().data?.filter(({ key }) => key !== "HQ" || hqIsUsed);

  return (
    <>
      {open && (
        <button type="button" aria-label="Close the menu" onClick={onClose} className="fixed inset-0 z-30 bg-[#0006]" />
      )}
      <nav
        aria-label="Main"
        className={`z-40 w-64 shrink-0 flex-col gap-0.5 border-r bg-panel px-2.5 pb-2.5 ${isFolded ? "fixed inset-y-0" : "max-md:fixed max-md:inset-y-0 md:flex"} ${open ? "flex" : "hidden"}`}
      >
        <div className="flex h-12 shrink-0 items-center gap-2 px-2 font-semibold tracking-tight">
          <img src={icon} alt="" className="size-5" />
          Cadre
        </div>
        <Item href={newChat.href} icon={newChat.icon} current={path === newChat.href}>
          {newChat.name}
        </Item>
        <PageItem page={pages.dashboard} />
        <PageItem page={pages.ceo}>
          <Unread count={ceo?.unread ?? 0} className="ml-auto" />
        </PageItem>
        <PageItem page={pages.tasks} />
        <PageItem page={pages.automations} />

        <div className="mb-1 flex min-h-0 flex-1 flex-col gap-0.5 overflow-y-auto border-b **:-outline-offset-2">
          {conversations.some(({ kind }) => kind === "thread") && (
            <Boundary fallback={false}>
              <ThreadList />
            </Boundary>
          )}

          <div className="mt-3 flex shrink-0 items-center justify-between pl-2">
            <h2 className="py-1.75 text-xs font-medium text-muted">Projects</h2>
            {me?.role !== "viewer" && (
              <IconButton
                icon={Plus}
                label="New project"
                onClick={() => {
                  onClose();
                  overlay.set("new-project");
                }}
                className="[&>svg]:size-4"
              />
            )}
          </div>
          {projects?.length === 0 && <p className="px-2 text-sm text-muted">None yet. Ask the CEO to set one up.</p>}
          {projects?.map((project) => {
            const { key, name } = project;
            const isOpen = key === projectKey;
            return (
              <div key={key} className="flex flex-col gap-0.5">
                <Item href={`/projects/${key}`}>
                  <Monogram name={key} size="small" />
                  <span className="truncate text-ink">{name}</span>
                  {!isOpen && key !== "HQ" && (
                    <Unread count={unreadIn(conversations.filter((one) => one.project === key))} className="ml-auto" />
                  )}
                </Item>
                {isOpen && (
                  <div className="ml-4.5 flex flex-col gap-0.5 border-l pl-1.5">
                    {pagesOf(key).map((page) => (
                      <PageItem key={page.href} page={page} />
                    ))}
                    {key !== "HQ" && <ChatCards project={project} onOpen={onClose} />}
                  </div>
                )}
              </div>
            );
          })}
        </div>

        {me?.hasPassword === false && (
          <Item href="/settings/account" icon={KeyRound}>
            Set a password
          </Item>
        )}
        {engine && (
          <Item href="/settings/sandbox" icon={Box} title={engine.cannot}>
            {engine.name} sandbox
          </Item>
        )}
        <PageItem page={pages.trash} />
        <PageItem page={pages.settings} />
      </nav>
    </>
  );
}
