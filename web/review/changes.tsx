import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { awaitsVerdict, hasEnded } from "../../src/protocol/task-moves.ts";
import type { Activity, TaskDetail } from "../../src/protocol/tasks.ts";
import type { Diff } from "../../src/protocol/workspace.ts";
import { api } from "../api/client.ts";
import { queryOf, useCanChange, useHistory } from "../tasks/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { shortCommit } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { DiffView } from "./diff-view.tsx";
import { useReview, VerdictBar } from "./verdict-bar.tsx";

/** Comments on lines may lie anywhere in the history, so all of it is fetched. */
function useLineComments(key: string): Activity[] {
  const { data = [], hasNextPage, isFetching, isError, fetchNextPage } = useHistory(key);
  useEffect(() => {
    if (hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [hasNextPage, isFetching, isError, fetchNextPage]);
  return data.filter(({ line }) => line);
}

/**
 * The diff follows the work until a verdict is wanted. From then on it stays at the commit that the reader began
 * with, so that nothing is approved that they have not been shown.
 */
export function Changes({ task }: { task: TaskDetail }): ReactNode {
  const { key, status, submitted, commit } = task;
  const canChange = useCanChange();
  // For a moment after the reader's own verdict, the page still holds the task as it was before.
  const [judgedAt, setJudgedAt] = useState("");
  const upForReview = (awaitsVerdict(task) && task.updatedAt >= judgedAt && submitted) || undefined;
  const [reading, setReading] = useState(upForReview);
  if (!reading && upForReview) setReading(upForReview);
  if (reading && hasEnded(task) && !upForReview) setReading(undefined);

  const diff = useQuery({
    queryKey: reading ? ["diff", key, reading] : ["diff", key, status, submitted, commit],
    // A checkpoint is not announced, but each comes between two model calls.
    meta: { resources: !reading && status === "running" ? ["usage"] : [] },
    queryFn: () => api<Diff>("GET", `/tasks/${key}/diff?${queryOf({ commit: reading })}`),
    refetchOnMount: "always",
    placeholderData: (previous) => (reading ? undefined : previous),
  });
  const comments = useLineComments(key);
  const review = useReview(key, ({ updatedAt }) => {
    setJudgedAt(updatedAt);
    setReading(undefined);
  });

  return (
    <div className="flex min-h-full flex-col">
      <div className="flex flex-1 flex-col gap-3 pb-6">
        <Loaded query={diff}>{(data) => <DiffView diff={data} task={task} comments={comments} />}</Loaded>
      </div>
      {reading && (
        <div className="sticky bottom-0 z-10 border-t bg-page py-3 empty:hidden">
          {reading === upForReview || review.isPending ? (
            canChange && diff.data && <VerdictBar task={task} commit={reading} review={review} />
          ) : (
            <div role="alert">
              <Callout tone="warn">
                <p>
                  {submitted === reading
                    ? "It no longer waits for a verdict."
                    : "It has been handed in again while you were reading."}{" "}
                  You are looking at <code className="text-xs">{shortCommit(reading)}</code>.
                </p>
                <Button className="mt-2" onClick={() => setReading(upForReview)}>
                  Show the latest changes
                </Button>
              </Callout>
            </div>
          )}
        </div>
      )}
    </div>
  );
}
