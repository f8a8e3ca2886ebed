import { useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Skill } from "../../src/protocol/skills.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Field, Form, TextField } from "../ui/form.tsx";
import { when } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { FileList } from "./file-list.tsx";

type EditorProps = { project?: string; skill?: Skill; onDelete?(): void; onClose(): void };

function Editor({ project, skill, onDelete, onClose }: EditorProps): ReactNode {
  // The fields keep the text that they opened with, so the save names that version.
  const [version] = useState(skill?.version);
  const [name, setName] = useState(skill?.name ?? "");
  const save = useAction(
    (fields: object) =>
      skill
        ? api("PATCH", `/skills/${skill.id}`, { ...fields, version })
        : api("POST", "/skills", { ...fields, project }),
    "skill",
  );
  return (
    <Form
      onSubmit={(fields) => save.mutate(fields, { onSuccess: onClose })}
      error={save.error}
      actions={
        <>
          <Actions action={save} onCancel={onClose} />
          {onDelete && (
            <Button look="quiet" icon={Trash2} className="ml-auto" onClick={onDelete}>
              Delete
            </Button>
          )}
        </>
      }
    >
      <Field
        label="Name"
        name="name"
        hint={`Write #${name || "release-notes"} in a message to use it.`}
        placeholder="release-notes"
        required
        maxLength={64}
        autoComplete="off"
        spellCheck={false}
        value={name}
        onChange={({ target }) => setName(target.value.toLowerCase().replace(/[\s_]/g, "-"))}
      />
      <TextField
        label="Description"
        name="description"
        hint="What it does, and when to use it. Agents pick a skill by this alone."
        rows={2}
        required
        maxLength={1024}
        defaultValue={skill?.description}
      />
      <TextField label="Instructions" name="instructions" rows={10} required defaultValue={skill?.instructions} />
      {skill && <Contents skill={skill} opensFirst={false} />}
    </Form>
  );
}

function Contents({ skill, opensFirst }: { skill: Skill; opensFirst: boolean }): ReactNode {
  return (
    <div className="flex flex-col gap-1.5">
      <FileList files={skill.files} at={`/skills/${skill.id}`} opensFirst={opensFirst} />
      <p className="text-xs text-muted wrap-anywhere">
        Saved by {skill.author}, {when(skill.updatedAt)}.{skill.source && ` From ${skill.source}`}
      </p>
    </div>
  );
}

export function NewSkillDialog(props: Pick<EditorProps, "project" | "onClose">): ReactNode {
  return (
    <Dialog title="Write a skill" isWide onClose={props.onClose}>
      <Editor {...props} />
    </Dialog>
  );
}

type Props = { id: string; name: string; mayChange: boolean; onDelete(): void; onClose(): void };

export function SkillDialog({ id, name, mayChange, onDelete, onClose }: Props): ReactNode {
  const path = `/skills/${id}`;
  // No copy is kept, since an edit must begin from the newest.
  const query = useQuery({ queryKey: [path], queryFn: () => api<Skill>("GET", path), gcTime: 0 });
  return (
    <Dialog title={name} isWide onClose={onClose}>
      <Loaded query={query}>
        {(skill) =>
          mayChange ? (
            <Editor skill={skill} onDelete={onDelete} onClose={onClose} />
          ) : (
            <div className="flex flex-col gap-4">
              <Contents skill={skill} opensFirst />
              <Button className="self-start" onClick={onClose}>
                Close
              </Button>
            </div>
          )
        }
      </Loaded>
    </Dialog>
  );
}
