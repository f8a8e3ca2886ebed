import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { useCanChange } from "../tasks/queries.ts";
import { Button } from "../ui/button.tsx";
import { count } from "../ui/format.ts";

/** It keeps to the foot of the window, so that it is in sight of whichever limit has just been raised. */
export function ResumeAll(): ReactNode {
  const paused = useApi<{ count: number }>("/tasks/resumable", ["task"]).data?.count ?? 0;
  const resume = useAction(() => api<{ resumed: string[] }>("POST", "/tasks/resume-all"), "task");
  if (!useCanChange()) return null;
  if (paused === 0 && !resume.data) return null;
  return (
    <section
      aria-label="Paused tasks"
      className="sticky bottom-3 my-3 flex min-h-12 flex-wrap items-center gap-x-3 gap-y-2 rounded-xl border border-edge bg-raised px-4 py-2 text-sm shadow-md"
    >
      <output className="min-w-44 flex-1">
        {paused > 0 ? (
          <>
            <span className="font-medium">{count(paused, "task")} paused at a limit.</span>{" "}
            <span className="text-muted">Raising it restarts nothing by itself.</span>
          </>
        ) : (
          `Resumed ${count(resume.data?.resumed.length ?? 0, "task")}.`
        )}
      </output>
      {paused > 0 && (
        <Button look="primary" icon={Play} busy={resume.isPending} onClick={() => resume.mutate()}>
          Resume all
        </Button>
      )}
      {resume.error && (
        <p role="alert" className="w-full text-bad">
          {resume.error.message}
        </p>
      )}
    </section>
  );
}
