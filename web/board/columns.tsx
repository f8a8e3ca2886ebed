import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Task, TaskStatus } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useCanChange } from "../tasks/queries.ts";
import { statuses } from "../tasks/status-mark.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import { BulkBar } from "./bulk-bar.tsx";
import type { Handling } from "./card.tsx";
import { focusCard, walkCards } from "./card-keys.ts";
import { Column } from "./column.tsx";
import { MoveDialog } from "./move-dialog.tsx";
import { moveOf } from "./moves.ts";
import { Refusals } from "./refusals.tsx";
import { type Column as ColumnData, useLiveCosts } from "./use-board.ts";
import { useSelection } from "./use-selection.ts";

type Lane = { statuses: [TaskStatus, TaskStatus]; whenStacked: string };

/** Eight statuses share four lanes: what is ahead, under way, held and over. Stacked, what needs a person comes first. */
const lanes: Lane[] = [
  { statuses: ["todo", "backlog"], whenStacked: "max-md:*:order-3" },
  { statuses: ["running", "review"], whenStacked: "max-md:*:order-2" },
  { statuses: ["blocked", "paused"], whenStacked: "max-md:*:order-1" },
  { statuses: ["done", "cancelled"], whenStacked: "max-md:*:order-4" },
];
const listOrder: TaskStatus[] = ["blocked", "paused", "running", "review", "todo", "backlog", "done", "cancelled"];

type Props = {
  columns: ColumnData[];
  query: string;
  asList: boolean;
  /** What a filter finds is never folded away unasked. */
  isFiltered: boolean;
  onShowMore(status: TaskStatus): void;
};

export function Columns({ columns, query, asList, isFiltered, onShowMore }: Props): ReactNode {
  const [usuallyFolded = ["cancelled"], setUsuallyFolded] = useStoredJson<TaskStatus[]>("board-folded");
  const [foldedInSearch, setFoldedInSearch] = useState<TaskStatus[]>([]);
  const [folded, setFolded] = isFiltered ? [foldedInSearch, setFoldedInSearch] : [usuallyFolded, setUsuallyFolded];
  const order = asList ? listOrder : lanes.flatMap((lane) => lane.statuses);
  const columnOf = (status: TaskStatus): ColumnData | undefined => columns.find((column) => column.status === status);
  const shown = order.flatMap((status) => (folded.includes(status) ? [] : (columnOf(status)?.items ?? [])));
  const selection = useSelection(shown);
  const [draggedKey, setDragged] = useState<string>();
  const [askedKey, setAsked] = useState<string>();
  const asked = shown.find(({ key }) => key === askedKey);

  const move = useAction(async ({ task, to }: { task: Task; to: TaskStatus }) => {
    const { refusal } = moveOf(task, to);
    if (refusal) throw new Error(`${task.key} cannot go to ${statuses[to].name}. ${refusal}`);
    return api<Task>("PATCH", `/tasks/${task.key}`, { status: to, was: { status: task.status } });
  }, "task");

  // A card that changes column is drawn anew, and would drop the focus.
  const focused = useRef<string>(undefined);
  useEffect(() => {
    if (focused.current && document.activeElement === document.body) focusCard(focused.current);
  });

  const handling: Handling = {
    asList,
    canChange: useCanChange(),
    selection,
    costs: useLiveCosts(query, columns),
    moving: move.isPending ? move.variables.task.key : undefined,
    dragged: shown.find(({ key }) => key === draggedKey),
    onDrag: setDragged,
    onAskToMove: setAsked,
  };

  /** The lower status keeps to a heading until it has cards to show. Then the two share the lane by what they need. */
  function rowsOf([, lower]: Lane["statuses"]): string {
    const isShut = folded.includes(lower) || columnOf(lower)?.count === 0;
    return isShut ? "grid-rows-[minmax(0,1fr)_auto]" : "grid-rows-[minmax(0,max-content)_minmax(0,auto)]";
  }

  function draw(status: TaskStatus): ReactNode {
    const column = columnOf(status);
    const isFolded = folded.includes(status);
    return (
      column && (
        <Column
          key={status}
          column={column}
          handling={handling}
          isFolded={isFolded}
          onFold={() => setFolded(isFolded ? folded.filter((other) => other !== status) : [...folded, status])}
          onShowMore={() => onShowMore(status)}
          onDrop={(task, to) => {
            setDragged(undefined);
            move.mutate({ task, to });
          }}
        />
      )
    );
  }

  return (
    <div className="flex h-full flex-col">
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only overhears the links and buttons inside */}
      <div
        onKeyDown={(event) => (event.key === "Escape" ? selection.keepOnly([]) : walkCards(event))}
        onFocus={({ target }) => {
          focused.current = target.closest("article")?.querySelector("a")?.dataset.card;
        }}
        onBlur={({ target }) =>
          queueMicrotask(() => {
            if (target.isConnected && !target.closest("article:focus-within")) focused.current = undefined;
          })
        }
        className={`relative min-h-0 flex-1 overflow-auto ${asList ? "border-t" : "flex gap-2 px-5 pb-4 max-md:flex-col max-sm:px-3"}`}
      >
        {asList
          ? listOrder.map(draw)
          : lanes.map((lane) => (
              <div
                key={lane.statuses[0]}
                className={`gap-2 max-md:contents md:grid md:min-w-52 md:flex-1 md:basis-0 max-md:*:shrink-0 ${lane.whenStacked} ${rowsOf(lane.statuses)}`}
              >
                {lane.statuses.map(draw)}
              </div>
            ))}
      </div>
      <output className="sr-only">
        {move.data && `${move.data.key} is now in ${statuses[move.data.status].name}.`}
      </output>
      {move.error && <Refusals lines={[move.error.message]} onDismiss={move.reset} />}
      <BulkBar selection={selection} />
      {asked && (
        <MoveDialog
          task={asked}
          onClose={() => setAsked(undefined)}
          onMove={(to) => {
            setAsked(undefined);
            focused.current = asked.key;
            move.mutate({ task: asked, to });
          }}
        />
      )}
    </div>
  );
}
