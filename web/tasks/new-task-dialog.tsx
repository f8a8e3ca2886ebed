import type { ReactNode } from "react";
import type { Project } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { useAction, useProjects } from "../api/queries.ts";
import { FileDrop } from "../composer/drop-zone.tsx";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { attachPasted, setStaged, useStagedFiles } from "../composer/staged-files.ts";
import { AttachButton, DraftFiles } from "../composer/staged-picker.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form, SelectField, TextField } from "../ui/form.tsx";
import { Tag } from "../ui/tag.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import { AssigneeField } from "./assignee-field.tsx";
import { LabelPicker, TaskPicker } from "./pickers.tsx";
import { priorityChoices } from "./priority-mark.tsx";

const blank = {
  project: "",
  title: "",
  description: "",
  labels: [] as string[],
  dependsOn: [] as string[],
  isForLater: false,
};

type Props = {
  /** Without one, the dialog asks. */
  project?: Project;
  /** The key of the task that this is to be a subtask of. */
  parent?: string;
  onClose(): void;
};

export function NewTaskDialog({ project: given, parent, onClose }: Props): ReactNode {
  // The draft outlives the dialog, which one stray Escape closes.
  const draftId = `task-draft:${parent ?? given?.key ?? ""}`;
  const [draft = blank, setDraft] = useStoredJson<typeof blank>(draftId);
  const { title, description, labels, dependsOn, isForLater } = draft;
  const change = (fields: Partial<typeof blank>): void => setDraft({ ...draft, ...fields });
  const { files, uploads } = useStagedFiles(draftId);
  const projects = useProjects().data ?? [];
  const project = given ?? projects.find(({ key }) => key === draft.project);

  const file = useAction(async ({ assignee, priority }: Record<string, string>) => {
    if (uploads.length > 0) throw new Error("Wait for the files to upload, or remove them.");
    await api("POST", `/projects/${project?.key}/tasks`, {
      ...{ title, description, assignee, labels, dependsOn, parent },
      priority: priority || undefined,
      attachments: files.map(({ id }) => id),
      status: isForLater ? "backlog" : "todo",
    });
    onClose();
    setDraft(undefined);
    setStaged(draftId, []);
  }, "task");

  return (
    <Dialog title={parent ? `New subtask of ${parent}` : "New task"} onClose={onClose}>
      <FileDrop draftId={draftId} className="text-sm">
        <Form
          onSubmit={file.mutate}
          error={file.error}
          actions={
            <>
              <Actions action={file} label={isForLater ? "File for later" : "File and start"} onCancel={onClose} />
              <span className="flex-1" />
              <AttachButton draftId={draftId} />
            </>
          }
        >
          <Field
            label="Title"
            name="title"
            required
            maxLength={200}
            autoComplete="off"
            value={title}
            onChange={({ target }) => change({ title: target.value })}
          />
          {!given && (
            <SelectField
              label="Project"
              required
              value={project?.key ?? ""}
              onChange={({ target }) => change({ project: target.value, dependsOn: [] })}
            >
              {!project && <option value="">Pick a project</option>}
              {projects.map(({ key, name }) => (
                <option key={key} value={key}>
                  {name} ({key})
                </option>
              ))}
            </SelectField>
          )}
          <TextField
            label="Description"
            rows={4}
            value={description}
            onChange={({ target }) => change({ description: target.value })}
            onPaste={(event) => attachPasted(draftId, event)}
            hint="The agent sees only what you write and attach here."
          />
          <InlineKeyWarning text={`${title}\n${description}`} />
          <DraftFiles draftId={draftId} />
          <div className="grid gap-x-3 gap-y-4 sm:grid-cols-2">
            <AssigneeField project={project} />
            <SelectField label="Priority" name="priority" defaultValue={parent ? "" : "normal"}>
              {parent && <option value="">The same as {parent}</option>}
              {priorityChoices.map(({ value, name }) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </SelectField>
            <Picked title="Labels" names={labels} onChange={(labels) => change({ labels })}>
              <LabelPicker
                label="Add a label"
                project={project?.key}
                taken={labels}
                keepsTyped
                onPick={(name) => change({ labels: [...labels, name] })}
              />
            </Picked>
            {project && (
              <Picked title="Waits for" names={dependsOn} onChange={(dependsOn) => change({ dependsOn })}>
                <TaskPicker
                  label="Find a task"
                  project={project.key}
                  taken={parent ? [...dependsOn, parent] : dependsOn}
                  onPick={(key) => change({ dependsOn: [...dependsOn, key] })}
                />
              </Picked>
            )}
          </div>
          <CheckField
            label="Keep it in the backlog"
            checked={isForLater}
            onChange={({ target }) => change({ isForLater: target.checked })}
          />
        </Form>
      </FileDrop>
    </Dialog>
  );
}

type PickedProps = { title: string; names: string[]; onChange(names: string[]): void; children: ReactNode };

function Picked({ title, names, onChange, children }: PickedProps): ReactNode {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 text-sm font-medium">{title}</legend>
      {children}
      <div className="mt-1.5 flex flex-wrap gap-1 empty:hidden">
        {names.map((name) => (
          <Tag key={name} name={name} onRemove={() => onChange(names.filter((other) => other !== name))} />
        ))}
      </div>
    </fieldset>
  );
}
