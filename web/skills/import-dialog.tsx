import { FileUp, FolderUp } from "lucide-react";
import { type ChangeEvent, type ReactNode, useRef, useState } from "react";
import type { SkillPreview } from "../../src/protocol/skills.ts";
import { api, fetchOk } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { FileList } from "./file-list.tsx";

/** `taken` names the skills that are there already. */
type Props = { project?: string; taken: string[]; onClose(): void };

async function uploadFiles(files: File[]): Promise<SkillPreview> {
  const body = new FormData();
  for (const file of files) {
    const path = file.webkitRelativePath || file.name;
    if (!/\/(\.git|node_modules)\//.test(path)) body.append("file", file, path);
  }
  return (await fetchOk("/api/skill-previews/upload", { method: "POST", body })).json();
}

export function ImportDialog(props: Props): ReactNode {
  const look = useAction((source: File[] | Record<string, string>) =>
    Array.isArray(source) ? uploadFiles(source) : api<SkillPreview>("POST", "/skill-previews/git", source),
  );
  const fileInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);
  function onPick({ target }: ChangeEvent<HTMLInputElement>): void {
    if (target.files?.length) look.mutate([...target.files]);
    target.value = "";
  }
  if (look.data) return <Review key={look.data.id} preview={look.data} {...props} />;
  return (
    <Dialog title="Import skills" onClose={props.onClose}>
      <Form
        onSubmit={look.mutate}
        error={look.error}
        actions={<Actions action={look} label="Look inside" onCancel={props.onClose} />}
      >
        <p className="text-sm text-muted">You see what is inside before anything is installed.</p>
        <div className="flex flex-wrap gap-2 border-b pb-4">
          <Button icon={FileUp} disabled={look.isPending} onClick={() => fileInput.current?.click()}>
            Upload a SKILL.md or zip
          </Button>
          <Button icon={FolderUp} disabled={look.isPending} onClick={() => folderInput.current?.click()}>
            Upload a folder
          </Button>
          <input ref={fileInput} hidden type="file" accept=".md,.zip,.skill" onChange={onPick} />
          <input ref={folderInput} hidden type="file" onChange={onPick} {...{ webkitdirectory: "" }} />
        </div>
        <Field
          label="Or a git repository"
          name="url"
          hint="Its address, or that of a folder in it."
          placeholder="https://github.com/owner/skills"
          required
          autoComplete="off"
        />
        <Field
          label="Access token"
          name="token"
          type="password"
          hint="For a private one. It is not kept."
          autoComplete="off"
        />
      </Form>
    </Dialog>
  );
}

function Review({
  preview: { id, skills, problems },
  project,
  taken,
  onClose,
}: Props & { preview: SkillPreview }): ReactNode {
  const all = skills.map(({ name }) => name);
  const isOnly = all.length === 1;
  const [names, setNames] = useState(isOnly ? all : all.filter((name) => !taken.includes(name)));
  const [replaced] = useState(taken);
  const install = useAction(() => api("POST", `/skill-previews/${id}/install`, { project, names }), "skill");
  return (
    <Dialog title={`Install for ${project ?? "the whole org"}`} isWide onClose={onClose}>
      <Form
        onSubmit={() => install.mutate(undefined, { onSuccess: onClose })}
        error={install.error}
        actions={
          <>
            <Actions action={install} label={`Install ${count(names.length, "skill")}`} onCancel={onClose} />
            {!isOnly && (
              <Button look="quiet" className="ml-auto" onClick={() => setNames(names.length > 0 ? [] : all)}>
                {names.length > 0 ? "Pick none" : "Pick all"}
              </Button>
            )}
          </>
        }
      >
        <p className="text-sm text-muted">
          Agents follow a skill's instructions and run its scripts. Install only what you trust.
        </p>
        <ul className="-m-1 flex max-h-[55dvh] flex-col gap-5 overflow-y-auto p-1">
          {skills.map(({ name, description, files }) => (
            <li key={name} className="flex flex-col gap-1.5">
              <CheckField
                label={name}
                hint={replaced.includes(name) && "Replaces the one that is there"}
                checked={names.includes(name)}
                onChange={({ target }) =>
                  setNames(target.checked ? [...names, name] : names.filter((each) => each !== name))
                }
              />
              <p className="text-sm text-muted wrap-anywhere">{description}</p>
              <FileList files={files} at={`/skill-previews/${id}/${name}`} opensFirst={isOnly} />
            </li>
          ))}
          {problems.map((problem) => (
            <li key={problem}>
              <Callout tone="warn">Left out {problem}</Callout>
            </li>
          ))}
        </ul>
      </Form>
    </Dialog>
  );
}
