import { ArrowRightLeft, ListTree } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";
import { Link } from "wouter";
import type { Task } from "../../src/protocol/tasks.ts";
import { PriorityMark } from "../tasks/priority-mark.tsx";
import { dollars, nameOf, when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";
import { Tag } from "../ui/tag.tsx";
import { CardLine } from "./card-line.tsx";
import type { Selection } from "./use-selection.ts";

/** What the board around a card knows and can do. */
export type Handling = {
  asList: boolean;
  canChange: boolean;
  selection: Selection;
  costs: Record<string, number | undefined>;
  /** The key of the task whose move is on its way to the hub. */
  moving?: string;
  dragged?: Task;
  onDrag(key: string | undefined): void;
  onAskToMove(key: string): void;
};

const mostLabelsShown = 3;

export const onHover = "opacity-0 group-focus-within:opacity-100 group-hover:opacity-100 pointer-coarse:opacity-100";

/** A task on the board: a card in a column, or a row of the list. */
export function Card({ task, handling }: { task: Task; handling: Handling }): ReactNode {
  const { key, title, labels, subtasks, parent } = task;
  const { asList, canChange, selection, onDrag, onAskToMove } = handling;
  const isSelected = selection.has(key);
  // Spend only grows, so the larger figure is the newer.
  const cost = Math.max(task.costMicros ?? 0, handling.costs[key] ?? 0);

  function onKeyDown(event: KeyboardEvent): void {
    if (!canChange || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.toLowerCase() === "x") selection.toggle(key, event.shiftKey);
    else if (event.key.toLowerCase() === "m") onAskToMove(key);
    else return;
    event.preventDefault();
  }

  const checkbox = canChange && (
    <input
      type="checkbox"
      aria-label={`Select ${key}`}
      checked={isSelected}
      onChange={({ nativeEvent }) => selection.toggle(key, (nativeEvent as MouseEvent).shiftKey)}
      className={`relative size-3.5 shrink-0 accent-accent pointer-coarse:size-5 ${selection.tasks.length > 0 ? "" : onHover}`}
    />
  );
  const mover = canChange && (
    <button
      type="button"
      aria-label={`Move ${key}`}
      title="Move (M)"
      onClick={() => onAskToMove(key)}
      className={`relative -my-1 grid size-6 shrink-0 place-items-center rounded-md text-muted hover:bg-wash pointer-coarse:-my-2 pointer-coarse:size-9 ${onHover}`}
    >
      <ArrowRightLeft size={13} />
    </button>
  );
  const link = (
    <Link
      href={`/tasks/${key}`}
      data-card={key}
      draggable={false}
      aria-keyshortcuts={canChange ? "M X" : undefined}
      className={`scroll-my-12 font-medium outline-none after:absolute after:inset-0 after:rounded-lg focus-visible:after:outline-2 focus-visible:after:-outline-offset-1 focus-visible:after:outline-accent ${asList ? "min-w-0 truncate" : "line-clamp-3 wrap-anywhere"}`}
    >
      {title}
    </Link>
  );
  const tags = labels.length > 0 && (
    <span className="flex min-w-0 flex-wrap items-center gap-1 text-xs text-muted">
      {labels.slice(0, mostLabelsShown).map((name) => (
        <Tag key={name} name={name} />
      ))}
      {labels.length > mostLabelsShown && `+${labels.length - mostLabelsShown}`}
    </span>
  );
  const progress = subtasks.total > 0 && (
    <span className="flex shrink-0 items-center gap-1 tabular-nums">
      <ListTree size={13} />
      {subtasks.ended}/{subtasks.total}
      <span className="sr-only"> subtasks ended</span>
    </span>
  );
  const assignee = (
    <span className={`flex min-w-0 items-center gap-1.5 ${asList ? "lg:w-24" : "flex-1"}`}>
      <Monogram name={task.assignee} size="small" />
      <span className={`truncate ${asList ? "max-lg:sr-only" : ""}`}>{nameOf(task.assignee)}</span>
    </span>
  );
  const spent = cost > 0 && <span className="shrink-0 tabular-nums">{dollars(cost)}</span>;

  const shape = asList
    ? `flex min-h-10 items-center gap-3 border-b px-3 py-1.5 ${isSelected ? "bg-accent/8" : "hover:bg-panel"}`
    : `flex flex-col gap-1.5 rounded-lg border bg-raised px-2.5 py-2 shadow-xs ${isSelected ? "border-accent" : "hover:border-edge"}`;
  return (
    <article
      aria-label={`${key} ${title}`}
      draggable={canChange}
      onKeyDown={onKeyDown}
      onDragStart={({ dataTransfer }) => {
        dataTransfer.setData("text/plain", key);
        dataTransfer.effectAllowed = "move";
        onDrag(key);
      }}
      onDragEnd={() => onDrag(undefined)}
      className={`group relative text-sm ${shape} ${handling.dragged?.key === key || handling.moving === key ? "opacity-50" : ""}`}
    >
      {asList ? (
        <>
          <span className="z-10 flex empty:hidden">{checkbox}</span>
          <span className="min-w-14 shrink-0 text-xs text-muted">{key}</span>
          <div className="flex min-w-0 flex-1 flex-col">
            {link}
            <CardLine task={task} />
          </div>
          <span className="flex max-w-64 max-lg:hidden">{tags}</span>
          <span className="flex items-center gap-3 text-xs text-muted max-sm:hidden">
            {progress}
            {spent}
            <PriorityMark priority={task.priority} />
          </span>
          <span className="text-xs text-muted">{assignee}</span>
          <span className="w-26 text-right text-xs text-muted max-xl:hidden">{when(task.updatedAt)}</span>
          {mover}
        </>
      ) : (
        <>
          <div className="order-2 flex flex-col">{link}</div>
          <div className="order-1 flex items-center gap-1.5 text-xs text-muted">
            <span className="truncate">{parent ? `${parent} › ${key}` : key}</span>
            <PriorityMark priority={task.priority} />
            <span className="z-10 ml-auto flex items-center gap-1">
              {mover}
              {checkbox}
            </span>
          </div>
          <div className="order-3 flex flex-col gap-1.5">
            <CardLine task={task} />
            {tags}
            <div className="flex items-center gap-2.5 text-xs text-muted">
              {assignee}
              {progress}
              {spent}
            </div>
          </div>
        </>
      )}
    </article>
  );
}
