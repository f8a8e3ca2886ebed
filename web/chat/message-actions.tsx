import { Check, Copy, GitBranch, ListPlus, type LucideIcon, TextQuote } from "lucide-react";
import { type MouseEvent, type ReactNode, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { useSurroundings } from "./conversation-context.ts";
import { asQuote, selectedIn } from "./quotes.ts";

type ActionProps = { icon: LucideIcon; label: string; onClick(event: MouseEvent): void; onLeave?(): void };

/** It shows on hover or focus, and always where nothing can hover. Pressing it leaves a selection as it is. */
function Action({ icon: Icon, label, onClick, onLeave }: ActionProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      onMouseDown={(event) => event.preventDefault()}
      onClick={onClick}
      onBlur={onLeave}
      onMouseLeave={onLeave}
      className="grid size-6 shrink-0 place-items-center rounded-md text-muted group-hover:opacity-100 group-has-focus-visible:opacity-100 hover:bg-wash hover:text-ink pointer-coarse:w-9 [@media(hover:hover)]:opacity-0"
    >
      <Icon size={14} />
    </button>
  );
}

export function ConvertButton({ entry }: { entry: Entry }): ReactNode {
  const { kind, convert } = useSurroundings();
  return kind !== "run" && <Action icon={ListPlus} label="Turn into a task" onClick={() => convert(entry)} />;
}

/** A page that is not on HTTPS or localhost has no clipboard, but can still copy as the keys do. */
async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  function fill(event: ClipboardEvent): void {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
  }
  addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  removeEventListener("copy", fill);
  if (!copied) throw new Error("The browser would not copy.");
}

const copyLabels = { ready: "Copy the reply", done: "Copied", failed: "It could not be copied" };

export function ReplyActions({ entry }: { entry: Entry }): ReactNode {
  const { id, canWrite, draft, branch } = useSurroundings();
  const [copying, setCopying] = useState<keyof typeof copyLabels>("ready");
  function quote({ currentTarget }: MouseEvent): void {
    const selected = selectedIn(id);
    draft(asQuote(selected?.reply.parentElement?.contains(currentTarget) ? selected.text : entry.text));
  }
  return (
    <div className="-mb-2 -ml-1.25 flex pt-0.5">
      <Action
        icon={copying === "done" ? Check : Copy}
        label={copyLabels[copying]}
        onClick={() =>
          copy(entry.text).then(
            () => setCopying("done"),
            () => setCopying("failed"),
          )
        }
        onLeave={() => setCopying("ready")}
      />
      {canWrite && <Action icon={TextQuote} label="Quote" onClick={quote} />}
      {branch && <Action icon={GitBranch} label="Branch from here" onClick={() => branch(entry)} />}
      <ConvertButton entry={entry} />
    </div>
  );
}
