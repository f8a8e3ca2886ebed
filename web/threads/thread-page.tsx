import { MessageSquareOff } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link, Redirect, useSearchParams } from "wouter";
import { ApiError } from "../api/client.ts";
import { spotlight } from "../chat/spotlight.ts";
import { useDockCoversPage } from "../rooms/dock-state.ts";
import { useTarget } from "../rooms/use-target.ts";
import { newChatIn } from "../shell/pages.ts";
import { isNarrow } from "../ui/device.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { NewThread } from "./new-thread.tsx";
import { pane, usePaneOf } from "./pane.ts";
import { isNewThread, projectOfNewThread } from "./place.ts";
import { SentBy } from "./sent-by.tsx";
import { SidePane } from "./side-pane.tsx";
import { ThreadHeader } from "./thread-header.tsx";
import { ThreadView } from "./thread-view.tsx";

export function ThreadPage({ id }: { id: string }): ReactNode {
  return isNewThread(id) ? <NewThread projectKey={projectOfNewThread(id)} /> : <BegunThread id={id} />;
}

function BegunThread({ id }: { id: string }): ReactNode {
  const [beside, narrow, isUnderDock] = [usePaneOf(id), isNarrow.use(), useDockCoversPage()];
  const query = useTarget({ id });
  useTitle(query.data?.title);

  const [search, setSearch] = useSearchParams();
  useEffect(() => {
    const seq = Number(search.get("at"));
    if (!(seq > 0) || search.has("chat")) return;
    spotlight.set({ conversationId: id, seq });
    setSearch(
      [...search].filter(([name]) => name !== "at"),
      { replace: true },
    );
  }, [id, search, setSearch]);
  useEffect(
    () => () => {
      if (pane.get()?.threadId === id) pane.set(null);
      if (spotlight.get()?.conversationId === id) spotlight.set(null);
    },
    [id],
  );

  if (query.error instanceof ApiError && query.error.status === 404) {
    return (
      <Empty icon={MessageSquareOff} title="There is no such thread">
        It has been deleted, or it is someone else's.
        <Link href={newChatIn().href} className="link">
          Start a new chat
        </Link>
      </Empty>
    );
  }
  if (query.data && !query.data.choice) return <Redirect to={`/?chat=${query.data.id}`} replace />;
  const isUnderPane = narrow && Boolean(beside);
  return (
    <Loaded query={query}>
      {(thread) => (
        <div className="relative flex h-full">
          <div inert={isUnderPane} className="flex min-w-0 flex-1 flex-col">
            <ThreadHeader thread={thread} />
            <SentBy thread={thread} />
            <div className="min-h-0 flex-1">
              <ThreadView thread={thread} isCovered={isUnderPane || isUnderDock} />
            </div>
          </div>
          {beside && <SidePane shown={beside} />}
        </div>
      )}
    </Loaded>
  );
}
