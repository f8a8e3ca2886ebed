import { ChevronRight, FileDiff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Conversation } from "../../src/protocol/chat.ts";
import { nameFiles } from "../../src/protocol/file-names.ts";
import { showDiff } from "../files/open-panes.tsx";
import { IconButton } from "../ui/button.tsx";
import { count } from "../ui/format.ts";
import { SettleButtons } from "./settle.tsx";
import { Tally } from "./tally.tsx";
import { useChanges } from "./use-changes.ts";

/** Above a thread's composer: what it has changed and not kept. */
export function ChangesSummary({ thread }: { thread: Conversation }): ReactNode {
  const { data: changes } = useChanges(thread.id);
  const [isOpen, setOpen] = useState(false);
  if (!changes || changes.files.length + changes.keeps.length === 0) return null;
  const { files, keeps, truncated } = changes;
  return (
    <section aria-label="Changed files" className="@container mb-2 divide-y rounded-xl border bg-panel text-sm">
      {files.length > 0 && (
        <div className="flex items-center gap-0.5 p-1">
          <button
            type="button"
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
            className="flex h-7 min-w-0 flex-1 items-center gap-1.5 rounded-lg px-1.5 text-left whitespace-nowrap"
          >
            <ChevronRight size={14} className={`shrink-0 text-muted ${isOpen ? "rotate-90" : ""}`} />
            <span className="font-medium">
              {truncated && "Over "}
              {count(files.length, "file")}
              <span className="@max-md:hidden"> changed</span>
            </span>
            <Tally files={files} />
            <span className="truncate pl-1 text-xs text-muted @max-lg:hidden">
              {!isOpen &&
                nameFiles(
                  files.map(({ path }) => path),
                  3,
                )}
            </span>
          </button>
          <IconButton
            icon={FileDiff}
            label="Show changes"
            className="size-7! [&>svg]:size-4"
            onClick={() => showDiff(thread.id)}
          />
          <SettleButtons thread={thread} changes={changes} />
        </div>
      )}
      {isOpen && files.length > 0 && (
        <ul className="max-h-44 overflow-y-auto p-1">
          {files.map((file) => (
            <li key={file.path} className="flex min-h-7 items-center gap-0.5">
              <button
                type="button"
                onClick={() => showDiff(thread.id, file.path)}
                className="flex h-7 min-w-0 flex-1 items-center gap-1.5 rounded-lg pr-2 pl-6.5 text-left -outline-offset-2 hover:bg-wash"
              >
                <span className="truncate">{file.path}</span>
                <span className="flex-1 text-xs text-muted">{file.change !== "modified" && file.change}</span>
                {!file.binary && <Tally files={[file]} />}
              </button>
              <SettleButtons thread={thread} changes={changes} file={file} />
            </li>
          ))}
        </ul>
      )}
      {keeps.map(({ taskKey, state, paths }) => (
        <p
          key={taskKey}
          className={`px-3 py-1.5 text-xs wrap-anywhere ${state === "open" ? "text-muted" : "text-warn"}`}
        >
          <Link href={`/tasks/${taskKey}`} className="link">
            {taskKey}
          </Link>{" "}
          {state === "open"
            ? `is taking ${nameFiles(paths, 2)} to main.`
            : "was cancelled, so its files are listed again."}
        </p>
      ))}
    </section>
  );
}
