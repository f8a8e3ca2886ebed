import { type MouseEvent, type ReactNode, useEffect, useState } from "react";
import { useSearchParams } from "wouter";
import { useConversations } from "../api/conversations.ts";
import { sendLeftovers } from "../chat/conversation-store.ts";
import { followChatLink } from "../rooms/chat-link.ts";
import { Dock } from "../rooms/dock.tsx";
import { showInDock, useDockCoversPage, useDockTarget } from "../rooms/dock-state.ts";
import { unreadIn } from "../rooms/listing.ts";
import { pane } from "../threads/pane.ts";
import { isNarrow } from "../ui/device.ts";
import { useUnreadCount } from "../ui/use-title.ts";
import { Banners } from "./banners.tsx";
import { Overlays } from "./overlays.tsx";
import { Rail } from "./rail.tsx";
import { Sidebar } from "./sidebar.tsx";
import { TopBar } from "./top-bar.tsx";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const target = useDockTarget();
  const isFolded = pane.use() !== null;
  const [menuOpen, setMenuOpen] = useState(false);

  useEffect(() => {
    if (!menuOpen) return;
    const closeOnEscape = ({ key }: KeyboardEvent): void => setMenuOpen(key !== "Escape");
    addEventListener("keydown", closeOnEscape);
    return () => removeEventListener("keydown", closeOnEscape);
  }, [menuOpen]);

  useEffect(sendLeftovers, []);
  useUnreadCount(unreadIn(useConversations().data ?? []));

  const [search, setSearch] = useSearchParams();
  useEffect(() => {
    if (!search.has("chat")) return;
    followChatLink(search);
    setSearch(
      [...search].filter(([name]) => name !== "chat" && name !== "at"),
      { replace: true },
    );
  }, [search, setSearch]);

  /** On a phone, the menu and the dock would hide the page that a link has just opened. */
  function makeWayForPage({ target }: MouseEvent): void {
    if (!(target as Element).closest("a[href^='/']")) return;
    setMenuOpen(false);
    if (isNarrow.get()) showInDock(null);
  }

  return (
    // biome-ignore lint/a11y: it only overhears clicks on links, which the keyboard makes too
    <div className="flex h-full overflow-hidden" onClick={makeWayForPage}>
      {isFolded && <Rail onUnfold={() => setMenuOpen(true)} />}
      <Sidebar open={menuOpen} isFolded={isFolded} onClose={() => setMenuOpen(false)} />
      <div inert={menuOpen} className="flex min-w-0 flex-1 flex-col">
        <TopBar onMenu={() => setMenuOpen(true)} />
        <Banners />
        <div className="relative min-h-0 flex-1">
          <main inert={useDockCoversPage()} className="h-full">
            {children}
          </main>
          {target && <Dock target={target} />}
        </div>
      </div>
      <Overlays />
    </div>
  );
}
