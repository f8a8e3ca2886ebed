import { PanelLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { IconButton } from "../ui/button.tsx";
import { newChatIn, pages } from "./pages.ts";
import { usePlace } from "./use-place.ts";

/** What is left of the sidebar while a thread's pane needs the room. */
export function Rail({ onUnfold }: { onUnfold(): void }): ReactNode {
  const shown = [newChatIn(usePlace().projectKey), pages.dashboard, pages.ceo, pages.tasks, pages.settings];
  return (
    <nav
      aria-label="Shortcuts"
      className="flex w-13 shrink-0 flex-col items-center gap-0.5 border-r bg-panel pt-2 pb-2.5 max-md:hidden"
    >
      <IconButton icon={PanelLeft} label="Show the sidebar" onClick={onUnfold} className="mb-2" />
      {shown.map(({ href, name, icon: Icon }) => (
        <Link
          key={href}
          href={href}
          aria-label={name}
          title={name}
          className="grid size-8 place-items-center rounded-lg text-muted last:mt-auto hover:bg-wash hover:text-ink"
        >
          <Icon size={16} />
        </Link>
      ))}
    </nav>
  );
}
