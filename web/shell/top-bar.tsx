import { Hand, Menu, Search } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { NeedCount } from "../../src/protocol/overview.ts";
import { useCeoStream } from "../api/conversations.ts";
import { useApi, useBudget, useProjects, useUsage } from "../api/queries.ts";
import { QueueCount } from "../chat/queue-count.tsx";
import { ceoTarget, showInDock, useDockTarget } from "../rooms/dock-state.ts";
import { Unread } from "../rooms/listed-row.tsx";
import { matches } from "../rooms/listing.ts";
import { isNewThread } from "../threads/place.ts";
import { IconButton } from "../ui/button.tsx";
import { dollars } from "../ui/format.ts";
import { Gauge } from "../ui/gauge.tsx";
import { Monogram } from "../ui/monogram.tsx";
import { overlay } from "./overlay-state.ts";
import { pages } from "./pages.ts";
import { usePlace } from "./use-place.ts";

export function TopBar({ onMenu }: { onMenu(): void }): ReactNode {
  const ceo = useCeoStream();
  const target = useDockTarget();
  const showsCeo = target === ceoTarget || Boolean(ceo && target && matches(target, ceo));
  return (
    <header className="flex h-12 shrink-0 items-center gap-2 border-b px-2 md:pr-3 md:pl-5">
      <IconButton icon={Menu} label="Menu" onClick={onMenu} className="md:hidden" />
      <Crumbs />
      <SearchButton />
      <NeedsYou />
      <Spend />
      <div className="relative flex">
        <button
          type="button"
          id="ceo-monogram"
          aria-label="Chat with the CEO"
          title="Chat with the CEO"
          aria-expanded={showsCeo}
          onClick={() => showInDock(showsCeo ? null : ceoTarget)}
          className="rounded-lg p-0.5 hover:bg-wash aria-expanded:bg-accent/40"
        >
          <Monogram name="CEO" />
        </button>
        <Unread count={ceo?.unread ?? 0} className="pointer-events-none absolute -top-1 -right-1.5 ring-2 ring-page" />
      </div>
    </header>
  );
}

function Crumbs(): ReactNode {
  const { page, projectKey, taskKey, threadId } = usePlace();
  const project = useProjects().data?.find(({ key }) => key === projectKey);
  const ceo = useCeoStream();
  return (
    <div className="flex min-w-0 flex-1 items-center gap-2 text-sm">
      {project && (
        <>
          <Link href={`/projects/${project.key}`} className="truncate text-muted hover:text-ink">
            {project.name}
          </Link>
          <span aria-hidden className="text-edge">
            /
          </span>
        </>
      )}
      <span className="shrink-0 font-medium">
        {taskKey ?? page?.name ?? (threadId && (isNewThread(threadId) ? "New chat" : "Thread"))}
      </span>
      {page === pages.ceo && ceo && <QueueCount conversationId={ceo.id} />}
    </div>
  );
}

function SearchButton(): ReactNode {
  return (
    <button
      type="button"
      aria-keyshortcuts="Control+K Meta+K"
      onClick={() => overlay.set("palette")}
      className="flex h-8 shrink-0 items-center gap-2 rounded-lg px-2 text-sm text-muted hover:bg-wash hover:text-ink lg:w-48 lg:border"
    >
      <Search size={15} />
      <span className="max-lg:sr-only">Search</span>
      <kbd aria-hidden className="ml-auto font-sans text-xs max-lg:hidden">
        {/Mac/.test(navigator.platform) ? "⌘K" : "Ctrl K"}
      </kbd>
    </button>
  );
}

function NeedsYou(): ReactNode {
  const waiting = useApi<NeedCount>("/dashboard/needs", ["task", "conversation", "project"]).data?.total;
  if (!waiting) return null;
  return (
    <Link
      href={pages.dashboard.href}
      className="flex h-7 shrink-0 items-center gap-1.5 rounded-full bg-warn/10 px-2.5 text-xs font-medium text-warn"
    >
      <Hand size={13} />
      {waiting} <span className="max-sm:sr-only">{waiting === 1 ? "needs" : "need"} you</span>
    </Link>
  );
}

function Spend(): ReactNode {
  const usage = useUsage().data;
  const budget = useBudget().data;
  if (!usage || !budget) return null;
  return (
    <Link
      href={pages.usage.href}
      title="Spent this month"
      className="flex h-8 shrink-0 items-center gap-2 rounded-lg px-2 text-xs tabular-nums text-muted hover:bg-wash"
    >
      <span>
        <span className="font-medium text-ink">{dollars(usage.costMicros)}</span>
        <span className="max-sm:sr-only"> of ${budget.monthlyUsd.toLocaleString("en-US")}</span>
      </span>
      <Gauge used={usage.costMicros} limit={budget.monthlyUsd * 1e6} className="w-12 max-sm:hidden" />
    </Link>
  );
}
