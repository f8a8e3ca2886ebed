import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { CopyButton } from "../ui/copy-button.tsx";

/** The ways to get a project's work out of the hub. */
export function TakeAway({ projectKey, clonePath }: { projectKey: string; clonePath: string }): ReactNode {
  const command = `git clone ${location.origin}${clonePath}`;
  return (
    <div className="flex flex-col gap-1.5 text-sm">
      <h3 className="font-medium">Get the work</h3>
      <div className="flex items-start gap-2">
        <code className="min-w-0 flex-1 rounded-lg border bg-panel px-3 py-[7px] font-mono text-xs wrap-anywhere select-all">
          {command}
        </code>
        <CopyButton text={command} />
      </div>
      <p className="text-xs text-muted">
        Give any name, and an{" "}
        <Link href="/settings/account" className="underline hover:text-ink">
          API key
        </Link>{" "}
        as the password. It is read-only.
      </p>
      <div className="mt-1.5 flex flex-wrap gap-x-5 gap-y-2">
        {["zip", "tar.gz"].map((format) => (
          <a
            key={format}
            href={`/api/projects/${projectKey}/archive?format=${format}`}
            download
            className="flex items-center gap-1.5 rounded text-muted hover:text-ink"
          >
            <Download size={15} /> Download .{format}
          </a>
        ))}
      </div>
    </div>
  );
}
