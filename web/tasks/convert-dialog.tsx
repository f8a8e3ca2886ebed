import { type ReactNode, useState } from "react";
import type { TaskDraft } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useProjects } from "../api/queries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form, SelectField, TextField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { AssigneeField } from "./assignee-field.tsx";

/** Files a task from a message. All that the project will see is on show here first. */
export function ConvertDialog({
  conversationId,
  seq,
  onClose,
}: {
  conversationId: string;
  seq: number;
  onClose(): void;
}): ReactNode {
  const path = `/conversations/${conversationId}/entries/${seq}/task`;
  return (
    <Dialog title="Turn into a task" onClose={onClose}>
      <Loaded query={useApi<TaskDraft>(path, ["project"])}>
        {(draft) => <Fields path={path} draft={draft} onClose={onClose} />}
      </Loaded>
    </Dialog>
  );
}

function Fields({ path, draft, onClose }: { path: string; draft: TaskDraft; onClose(): void }): ReactNode {
  // HQ, which is the oldest, comes last.
  const projects = useProjects().data?.toReversed() ?? [];
  const [key, setKey] = useState(draft.project ?? (projects.length <= 2 ? projects[0]?.key : ""));
  const project = projects.find((candidate) => candidate.key === key);
  const file = useAction(({ title, description, assignee, ...ticked }: Record<string, string>) => {
    const attachments = draft.attachments.map(({ id }) => id).filter((id) => ticked[id]);
    return api("POST", path, { project: key, title, description, assignee, attachments });
  }, "task");

  return (
    <Form
      onSubmit={(fields) => file.mutate(fields, { onSuccess: onClose })}
      error={file.error}
      actions={<Actions action={file} label="File and start" onCancel={onClose} />}
    >
      <Field
        label="Title"
        name="title"
        required
        autoFocus
        maxLength={200}
        autoComplete="off"
        defaultValue={draft.title}
      />
      {!draft.project && (
        <SelectField label="Project" required value={key} onChange={({ target }) => setKey(target.value)}>
          {!key && <option value="">Pick a project</option>}
          {projects.map((option) => (
            <option key={option.key} value={option.key}>
              {option.name} ({option.key})
            </option>
          ))}
        </SelectField>
      )}
      <AssigneeField project={project} initial={draft.assignee} />
      <TextField
        label="Description"
        name="description"
        rows={9}
        defaultValue={draft.description}
        hint="This is all that the agent is told. Everyone in the project can read it."
      />
      {draft.attachments.map(({ id, name }) => (
        <CheckField key={id} name={id} label={`Include ${name}`} defaultChecked />
      ))}
    </Form>
  );
}
