import type { ReactNode } from "react";
import type { Project } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Field, Form, TextField } from "../ui/form.tsx";
import { useStored } from "../ui/use-stored.ts";
import { AssigneeField } from "./assignee-field.tsx";

export function NewTaskDialog({ project, onClose }: { project: Project; onClose(): void }): ReactNode {
  // It outlives the dialog, which one stray Escape closes.
  const [description, setDescription] = useStored(`new-task:${project.key}`);
  const file = useAction(
    (fields: object) => api("POST", `/projects/${project.key}/tasks`, fields).then(() => setDescription("")),
    "task",
  );
  return (
    <Dialog title="New task" onClose={onClose}>
      <Form
        onSubmit={(fields) => file.mutate(fields, { onSuccess: onClose })}
        error={file.error}
        actions={<Actions action={file} label="File and start" onCancel={onClose} />}
      >
        <Field label="Title" name="title" required maxLength={200} autoComplete="off" />
        <TextField
          label="Description"
          name="description"
          value={description}
          onChange={({ target }) => setDescription(target.value)}
          rows={5}
          hint="The agent sees only what you write here."
        />
        <AssigneeField project={project} />
      </Form>
    </Dialog>
  );
}
