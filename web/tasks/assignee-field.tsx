import type { ReactNode } from "react";
import type { Project } from "../../src/protocol/org.ts";
import { SelectField } from "../ui/form.tsx";

export function AssigneeField({ project, initial }: { project?: Project; initial?: string }): ReactNode {
  return (
    <SelectField key={project?.key} label="Assignee" name="assignee" defaultValue={initial} disabled={!project}>
      {project?.agents
        .filter(({ enabled }) => enabled)
        .map(({ handle, name, summary }) => (
          <option key={handle} value={handle}>
            {name}: {summary.toLowerCase()}
          </option>
        ))}
    </SelectField>
  );
}
