import type { ReactNode } from "react";
import { useTarget } from "../rooms/use-target.ts";
import { isNarrow } from "../ui/device.ts";
import { Loaded } from "../ui/states.tsx";
import { usePaneOf } from "./pane.ts";
import { SidePane } from "./side-pane.tsx";
import { PaneButtons } from "./slots.tsx";
import { ThreadView } from "./thread-view.tsx";

export function ThreadPage({ id }: { id: string }): ReactNode {
  const [beside, narrow] = [usePaneOf(id), isNarrow.use()];
  return (
    <Loaded query={useTarget({ id })}>
      {(thread) => (
        <div className="relative flex h-full">
          <div inert={narrow && Boolean(beside)} className="flex min-w-0 flex-1 flex-col">
            <div className="flex h-11 shrink-0 items-center gap-0.5 border-b pr-2 pl-5">
              <h1 className="flex-1 truncate text-sm font-semibold">{thread.title}</h1>
              <PaneButtons thread={thread} />
            </div>
            <div className="min-h-0 flex-1">
              <ThreadView thread={thread} />
            </div>
          </div>
          {beside && <SidePane shown={beside} />}
        </div>
      )}
    </Loaded>
  );
}
