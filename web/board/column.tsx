import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Task, TaskStatus } from "../../src/protocol/tasks.ts";
import { actionWords } from "../tasks/action-words.ts";
import { StatusMark, statuses } from "../tasks/status-mark.tsx";
import { Button } from "../ui/button.tsx";
import { Card, type Handling, onHover } from "./card.tsx";
import { moveOf } from "./moves.ts";
import type { Column as ColumnData } from "./use-board.ts";

type Props = {
  column: ColumnData;
  handling: Handling;
  isFolded: boolean;
  onFold(): void;
  onShowMore(): void;
  onDrop(task: Task, to: TaskStatus): void;
};

/** The tasks of one status. While a card is dragged it says what a drop would do, or why there can be none. */
export function Column({ column, handling, isFolded, onFold, onShowMore, onDrop }: Props): ReactNode {
  const { status, count, items, next } = column;
  const { asList, canChange, dragged, selection } = handling;
  const { name } = statuses[status];
  const [isOver, setOver] = useState(false);
  const move = dragged && dragged.status !== status ? moveOf(dragged, status) : undefined;
  const keys = items.map(({ key }) => key);
  const isOpen = count > 0 && !isFolded;

  return (
    <section
      aria-label={name}
      onDragOver={(event) => {
        if (!move) return;
        // One that refuses takes the drop too, so that the reason can stay on show afterwards.
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setOver(false)
      }
      onDrop={(event) => {
        setOver(false);
        if (!dragged || !move) return;
        event.preventDefault();
        onDrop(dragged, status);
      }}
      className={`relative flex min-h-0 min-w-0 flex-col ${asList ? "" : "rounded-xl bg-panel"} ${count > 0 ? "" : asList ? "hidden" : "max-md:hidden md:first:pb-20"}`}
    >
      <div className={`group flex h-10 shrink-0 items-center gap-2 px-3 text-sm ${asList ? "border-b bg-panel" : ""}`}>
        <h2 className="min-w-0 flex-1">
          <button
            type="button"
            aria-expanded={isOpen}
            disabled={count === 0}
            onClick={onFold}
            className="flex items-center gap-2 rounded-md whitespace-nowrap text-muted"
          >
            <StatusMark status={status} /> <span className="tabular-nums">{count.toLocaleString()}</span>
            {count > 0 && <ChevronRight size={13} className={isOpen ? `rotate-90 ${onHover}` : ""} />}
          </button>
        </h2>
        {canChange && isOpen && (
          <input
            type="checkbox"
            aria-label={`Select all shown in ${name}`}
            checked={keys.every(selection.has)}
            onChange={({ target }) => selection.mark(keys, target.checked)}
            className={`mr-1.75 size-3.5 accent-accent pointer-coarse:size-5 ${selection.tasks.length > 0 ? "" : onHover}`}
          />
        )}
      </div>
      {isOpen && (
        <div className={`relative flex flex-col ${asList ? "" : "gap-1.5 overflow-y-auto px-1.5 pb-1.5"}`}>
          {items.map((task) => (
            <Card key={task.key} task={task} handling={handling} />
          ))}
          {next && (
            <Button look="quiet" onClick={onShowMore}>
              Show more ({(count - items.length).toLocaleString()})
            </Button>
          )}
        </div>
      )}
      {move && (
        <p
          className={`pointer-events-none absolute inset-0 z-20 flex items-start justify-end overflow-hidden rounded-xl border text-xs ${move.action ? `border-accent ${isOver ? "bg-accent/10" : "border-dashed"}` : `border-transparent ${isOver ? "bg-panel" : "bg-page/60"}`}`}
        >
          {move.action ? (
            <span className="m-2 rounded-md bg-accent px-1.5 py-0.5 font-medium text-on-accent">
              {actionWords[move.action].name}
            </span>
          ) : (
            isOver && <span className="m-auto px-3 text-center text-muted">{move.refusal}</span>
          )}
        </p>
      )}
    </section>
  );
}
