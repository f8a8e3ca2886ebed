import type { List } from "../../src/protocol/common.ts";
import type { SandboxWait } from "../../src/protocol/sandbox.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import { useApi } from "../api/queries.ts";

/** What the check that holds a task up is waiting for, if anything. A run says that by itself, in its activity. */
export function useCheckWait({ key, project, status, stage, dependsOn }: Task): string | undefined {
  const waiting = useApi<List<SandboxWait>>("/sandboxes/waiting", ["pool"]).data?.items ?? [];
  const checks = waiting.filter(({ work }) => work.kind === "check");
  if (stage === "checking") return checks.find(({ work }) => work.task === key)?.words;
  // The check's trial on main, which belongs to no task, comes before a project's next start.
  const isNext = status === "todo" && dependsOn.length === 0;
  return isNext ? checks.find((check) => check.project === project && !check.work.task)?.words : undefined;
}
