import type { ReactNode } from "react";
import { useTitle } from "../ui/use-title.ts";

type Props = { title: string; about?: string; action?: ReactNode; children: ReactNode };

/** One column under a heading. */
export function Page({ title, about, action, children }: Props): ReactNode {
  useTitle(title);
  return (
    <div className="h-full overflow-y-auto">
      <div className="mx-auto max-w-2xl px-5 py-6">
        <header className="flex items-start justify-between gap-4">
          <div>
            <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
            {about && <p className="mt-0.5 text-sm text-muted">{about}</p>}
          </div>
          {action}
        </header>
        {children}
      </div>
    </div>
  );
}
