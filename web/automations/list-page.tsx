import { Clock } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { AutomationSummary } from "../../src/protocol/automations.ts";
import { describeTriggers } from "../../src/protocol/schedules.ts";
import { useMe } from "../api/queries.ts";
import { Page } from "../org/page.tsx";
import { useRights } from "../org/queries.ts";
import { LinkButton } from "../ui/link-button.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Tag } from "../ui/tag.tsx";
import { Badge, iconOf } from "./canvas.tsx";
import { More } from "./more.tsx";
import { automationPath, usePages } from "./queries.ts";
import { Status } from "./statuses.tsx";

export function ListPage(): ReactNode {
  const query = usePages<AutomationSummary>("/automations");
  const { mayChange } = useRights();
  const action = mayChange && (
    <LinkButton href={automationPath("new")} look="primary">
      New automation
    </LinkButton>
  );
  return (
    <Page title="Automations" about="Work that starts by itself, in your name." action={action}>
      <div className="mt-6 flex flex-col gap-3">
        <Loaded query={query}>
          {(items) =>
            items.length === 0 ? (
              <Empty icon={Clock} title="No automations yet">
                {mayChange
                  ? "Make one here, or ask in any chat: “Every weekday at 8, send me what is blocked.”"
                  : "A viewer cannot have automations."}
              </Empty>
            ) : (
              <ul aria-label="Automations" className="divide-y overflow-hidden rounded-lg border bg-raised">
                {items.map((automation) => (
                  <Row key={automation.id} automation={automation} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <More query={query} />
      </div>
    </Page>
  );
}

function Row({ automation }: { automation: AutomationSummary }): ReactNode {
  const { id, title, project, author, paused, lastRun } = automation;
  const whose = useMe().data?.id === author.id ? [] : [author.name];
  return (
    <li>
      <Link href={automationPath(id)} className="flex items-center gap-3 px-3 py-2.5 -outline-offset-2 hover:bg-wash">
        <Badge icon={iconOf(automation)} />
        <span className="flex min-w-0 flex-1 flex-col">
          <span className="truncate text-sm font-medium">{title}</span>{" "}
          <span className="truncate text-xs text-muted">
            {[project, ...whose, ...describeTriggers(automation)].join(" · ")}
          </span>
        </span>{" "}
        <span className="flex text-xs">
          {paused ? <Tag name="Paused" /> : lastRun && <Status status={lastRun.status} />}
        </span>
      </Link>
    </li>
  );
}
