import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Hours } from "../../src/protocol/meter.ts";
import { useApi, useUsage } from "../api/queries.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { Callout } from "../ui/callout.tsx";

/** Said before anything is typed. It only tells: whether a reply needs a new container is not known until it does. */
export function HoursNotice(): ReactNode {
  const isAdmin = useIsAdmin();
  const [usage, hours] = [useUsage().data, useApi<Hours>("/hours", ["budget"]).data];
  if (!usage || !hours || usage.containerSeconds < hours.monthlyHours * 3600) return null;
  return (
    <div role="status" className="mb-2">
      <Callout tone="warn">
        This month's container hours are spent. You can still talk, but a reply that needs a new container will not
        start.{" "}
        {isAdmin ? (
          <Link href="/settings/hours" className="link">
            Raise the allowance
          </Link>
        ) : (
          "An admin can raise the allowance."
        )}
      </Callout>
    </div>
  );
}
