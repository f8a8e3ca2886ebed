import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";

/** Stands between a person and turning Auto on, wherever they do it. */
export function AutoWarning({ onConfirm, onClose }: { onConfirm(): void; onClose(): void }): ReactNode {
  return (
    <Dialog title="Turn on Auto?" onClose={onClose}>
      <div className="flex flex-col gap-3 text-sm">
        <p>
          Agents will run commands, file tasks, set up projects and save memories without asking you first. Commands
          stay inside a sandbox, and spending stays within your budget.
        </p>
        <p className="text-muted">
          A file that an agent reads can hold instructions planted by someone else. In Auto, nothing stops the agent
          from acting on them before you see it.
        </p>
      </div>
      <div className="mt-5 flex gap-2">
        <Button
          look="primary"
          onClick={() => {
            onConfirm();
            onClose();
          }}
        >
          Turn on Auto
        </Button>
        <Button look="quiet" onClick={onClose}>
          Keep asking
        </Button>
      </div>
    </Dialog>
  );
}
