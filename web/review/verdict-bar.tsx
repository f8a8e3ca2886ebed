import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import type { NewReview, Task, Verdict } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { Button } from "../ui/button.tsx";
import { shortCommit } from "../ui/format.ts";
import { useStored, writeStored } from "../ui/use-stored.ts";

type Review = UseMutationResult<Task, Error, NewReview>;

const draftIdOf = (key: string): string => `verdict:${key}`;

/** `onGiven` gets the task as the verdict left it. */
export function useReview(key: string, onGiven: (task: Task) => void): Review {
  return useMutation({
    mutationFn: (review) => api<Task>("POST", `/tasks/${key}/review`, review),
    onSuccess(task) {
      writeStored(draftIdOf(key), "");
      onGiven(task);
    },
    onSettled: () => void refresh("task"),
  });
}

/** `commit` is the one whose diff is on show, and the verdict holds for no other. */
export function VerdictBar({ task, commit, review }: { task: Task; commit: string; review: Review }): ReactNode {
  const [comment, setComment] = useStored(draftIdOf(task.key));
  const giving = (verdict: Verdict): object => ({
    busy: review.isPending && review.variables.verdict === verdict,
    onClick: () => review.isPending || review.mutate({ verdict, commit, comment }),
  });

  return (
    <section aria-label="Your review" className="flex flex-col gap-2">
      <textarea
        aria-label="What you think"
        placeholder="Say what should change, or click a line's number to comment on it"
        rows={1}
        maxLength={8000}
        value={comment}
        onChange={({ target }) => setComment(target.value)}
        className="control field-sizing-content max-h-40 resize-none text-sm"
      />
      <InlineKeyWarning text={comment} />
      {review.error && review.variables.commit === commit && (
        <p role="alert" className="text-sm text-bad">
          {review.error.message}
        </p>
      )}
      <div className="flex flex-wrap items-center justify-end gap-1.5">
        <p className="flex-1 basis-40 text-xs text-muted">
          Your verdict is on commit <code>{shortCommit(commit)}</code>.
          {task.stage === "disputed" && " Approving overrules the reviewer."}
        </p>
        <div className="flex gap-1.5">
          <Button {...giving("request_changes")}>Request changes</Button>
          <Button look="primary" icon={Check} {...giving("approve")}>
            Approve
          </Button>
        </div>
      </div>
    </section>
  );
}
