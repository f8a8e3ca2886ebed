import type { ReactNode } from "react";
import { Link } from "wouter";
import { settingsGroups } from "../shell/pages.ts";

/** A column beside the page where there is room, and otherwise a row for each group above it. */
export function SettingsNav({ current }: { current: string }): ReactNode {
  return (
    <nav aria-label="Settings" className="grid gap-0.5 border-b pb-3 @4xl:-ml-2 @4xl:gap-4 @4xl:border-0">
      {Object.entries(settingsGroups).map(([group, names]) => (
        <div key={group} className="-ml-2 flex flex-wrap items-center gap-0.5 @4xl:ml-0 @4xl:grid">
          <span className="hidden w-16 px-2 text-xs text-muted @lg:block @4xl:pb-1">{group}</span>
          {names.map((name) => (
            <Link
              key={name}
              href={`/settings/${name.toLowerCase()}`}
              aria-current={name === current ? "page" : undefined}
              className="flex h-8 items-center rounded-lg px-2 text-sm hover:bg-wash aria-[current]:bg-wash aria-[current]:font-medium"
            >
              {name}
            </Link>
          ))}
        </div>
      ))}
    </nav>
  );
}
