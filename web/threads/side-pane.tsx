import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Boundary } from "../ui/boundary.tsx";
import { IconButton } from "../ui/button.tsx";
import { isComposing } from "../ui/form.tsx";
import { type Pane, pane } from "./pane.ts";

/** Beside the chat, and on a phone over it. The keys go to it as it opens, and back to where they were as it closes. */
export function SidePane({ shown: { name, title, content, isUnasked } }: { shown: Pane }): ReactNode {
  const box = useRef<HTMLElement>(null);
  const opener = useRef(document.activeElement as HTMLElement | null);
  const takesKeys = useRef(!isUnasked);
  useEffect(() => {
    if (!takesKeys.current) return;
    if (!box.current?.contains(document.activeElement)) box.current?.focus();
    return () => opener.current?.focus();
  }, []);
  return (
    <aside
      ref={box}
      tabIndex={-1}
      aria-label={title}
      onKeyDown={(event) => event.key === "Escape" && !event.defaultPrevented && !isComposing(event) && pane.set(null)}
      className="flex min-w-0 flex-col bg-page outline-none max-md:absolute max-md:inset-0 max-md:z-10 md:w-[54%] md:border-l"
    >
      <div className="flex h-11 shrink-0 items-center gap-2 border-b pr-2 pl-4">
        <h2 className="flex-1 truncate text-sm font-semibold">{title}</h2>
        <IconButton icon={X} label="Close the pane" onClick={() => pane.set(null)} />
      </div>
      <div className="relative min-h-0 flex-1">
        <Boundary key={name}>{content}</Boundary>
      </div>
    </aside>
  );
}
