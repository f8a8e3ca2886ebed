import { type ReactNode, Suspense } from "react";
import { Boundary } from "../ui/boundary.tsx";
import { createSignal } from "../ui/signal.ts";
import { lazily } from "./lazily.ts";

const NewProjectDialog = lazily(async () => (await import("../repositories/new-project-dialog.tsx")).NewProjectDialog);

/** The dialog that is open over every page, if any. */
export const overlay = createSignal<"new-project" | null>(null);

export function Overlays(): ReactNode {
  const shown = overlay.use();
  return (
    <Boundary key={shown} fallback={false}>
      <Suspense>{shown === "new-project" && <NewProjectDialog onClose={() => overlay.set(null)} />}</Suspense>
    </Boundary>
  );
}
