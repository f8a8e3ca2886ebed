import { type ReactNode, useEffect } from "react";
import { useProjects } from "../api/queries.ts";
import { Palette } from "../search/palette.tsx";
import { Boundary } from "../ui/boundary.tsx";
import { lazily } from "./lazily.tsx";
import { overlay } from "./overlay-state.ts";
import { usePlace } from "./use-place.ts";

// The palette is not among these: what is typed right after its shortcut must land in it.
const NewProjectDialog = lazily(
  async () => (await import("../repositories/new-project-dialog.tsx")).NewProjectDialog,
  null,
);
const NewTaskDialog = lazily(async () => (await import("../tasks/new-task-dialog.tsx")).NewTaskDialog, null);

const close = (): void => overlay.set(null);

function togglePalette(event: KeyboardEvent): void {
  if (!(event.metaKey || event.ctrlKey) || event.shiftKey || event.altKey || event.key.toLowerCase() !== "k") return;
  event.preventDefault();
  if (overlay.get() === "palette") close();
  // Going elsewhere would lose what has been typed into another dialog.
  else if (!document.querySelector("dialog[open]")) overlay.set("palette");
}

export function Overlays(): ReactNode {
  const shown = overlay.use();
  const { projectKey } = usePlace();
  const project = useProjects().data?.find(({ key }) => key === projectKey);
  useEffect(() => {
    addEventListener("keydown", togglePalette, { capture: true });
    return () => removeEventListener("keydown", togglePalette, { capture: true });
  }, []);
  return (
    <Boundary key={shown} fallback={false}>
      {shown === "palette" && <Palette onClose={close} />}
      {shown === "new-project" && <NewProjectDialog onClose={close} />}
      {shown === "new-task" && <NewTaskDialog project={project} onClose={close} />}
    </Boundary>
  );
}
