import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Dashboard } from "../../src/protocol/overview.ts";
import { useApi } from "../api/queries.ts";
import { Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { CardNeedView } from "./card-need.tsx";
import { Spend } from "./spend.tsx";
import { TaskNeedView } from "./task-need.tsx";
import { FinishedRow, RunningRow } from "./task-rows.tsx";

export function DashboardPage(): ReactNode {
  useTitle("Dashboard");
  const dashboard = useApi<Dashboard>("/dashboard", ["task", "conversation", "project", "usage"]);
  return (
    <Loaded query={dashboard}>
      {({ needs, running, finished, spend }) => (
        <div className="@container h-full overflow-y-auto">
          <h1 className="sr-only">Dashboard</h1>
          <div className="mx-auto grid max-w-6xl items-start gap-x-10 gap-y-7 px-4 py-6 md:px-6 @4xl:grid-cols-[1fr_21rem]">
            <Needs needs={needs} />
            <div className="flex min-w-0 flex-col gap-7">
              <Panel title="Running" total={running.total}>
                <Rows none="No agent is at work.">
                  {running.items.map((task) => (
                    <RunningRow key={task.key} task={task} />
                  ))}
                </Rows>
                <More count={running.total - running.items.length} />
              </Panel>
              <Panel title="Finished">
                <Rows none="Nothing in the last seven days.">
                  {finished.items.map((task) => (
                    <FinishedRow key={task.key} task={task} />
                  ))}
                </Rows>
              </Panel>
              <Panel title="Spend this month">
                <Spend spend={spend} />
              </Panel>
            </div>
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Needs({ needs: { total, items } }: Pick<Dashboard, "needs">): ReactNode {
  return (
    <Panel title="Needs you" total={total}>
      {total === 0 ? (
        <div className="flex flex-col items-center gap-1 rounded-xl border border-dashed px-6 py-10 text-center">
          <CircleCheck size={24} strokeWidth={1.5} className="mb-1 text-good" />
          <p className="font-medium">Nothing needs you</p>
          <p className="max-w-xs text-sm text-muted">
            Questions, approvals and work to review will wait here.{" "}
            <Link href="/ceo" className="link">
              Give the CEO a goal
            </Link>
          </p>
        </div>
      ) : (
        <ul className="flex flex-col gap-3">
          {items.map((need) =>
            need.kind === "card" ? (
              <CardNeedView key={need.entry.id} need={need} />
            ) : (
              <TaskNeedView key={`${need.task.key} ${need.kind}`} need={need} />
            ),
          )}
        </ul>
      )}
      <More count={total - items.length} />
    </Panel>
  );
}

function Panel({ title, total, children }: { title: string; total?: number; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-2.5">
      <h2 className="text-sm font-semibold">
        {title}
        {Boolean(total) && <span className="ml-2 font-normal text-muted tabular-nums">{total}</span>}
      </h2>
      {children}
    </section>
  );
}

function Rows({ none, children }: { none: string; children: ReactNode[] }): ReactNode {
  return children.length === 0 ? <p className="text-sm text-muted">{none}</p> : <ul className="-mx-2">{children}</ul>;
}

function More({ count }: { count: number }): ReactNode {
  if (count <= 0) return null;
  return (
    <Link href="/tasks" className="link w-fit text-xs">
      {count} more
    </Link>
  );
}
