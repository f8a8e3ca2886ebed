import { History, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useSurroundings } from "../chat/conversation-context.ts";
import { Button } from "../ui/button.tsx";
import { useThread } from "./thread-context.ts";

/** The futures that branch off between two rows, or without `to` after the last. Those are the ones just left, and stand out. */
export function SetAside({ from, to }: { from: number; to?: number }): ReactNode {
  const { restores, checkpoints } = useThread();
  const { canWrite, focus } = useSurroundings();
  const here = restores.filter(({ afterSeq }) => afterSeq >= from && (to === undefined || afterSeq < to));
  if (here.length === 0) return null;
  return (
    <ul
      aria-label="Set aside"
      className={`mt-2 flex flex-col gap-1 text-muted ${to ? "text-xs" : "rounded-xl border bg-panel py-2 pr-2 pl-3 text-sm"}`}
    >
      {here.map(({ id, preview, lasting }) => {
        const label = id === restores[0]?.id ? "Undo restore" : "Return to it";
        function undo(): void {
          checkpoints.undo(id);
          focus();
        }
        return (
          <li key={id}>
            <div className="flex items-center gap-2">
              <History size={14} className="shrink-0" />
              <span className={`truncate ${to ? "" : "flex-1"}`}>
                Set aside{preview && <>: “{preview}” and what followed</>}
              </span>
              {canWrite &&
                (to ? (
                  <button type="button" className="link shrink-0 py-1" onClick={undo}>
                    {label}
                  </button>
                ) : (
                  <Button icon={Undo2} className="text-ink" onClick={undo}>
                    {label}
                  </Button>
                ))}
            </div>
            {lasting.length > 0 && (
              <p className="mb-0.5 ml-5.5 wrap-anywhere">
                <span className="font-medium text-warn">Could not be taken back:</span> {lasting.join(" · ")}
              </p>
            )}
          </li>
        );
      })}
    </ul>
  );
}
