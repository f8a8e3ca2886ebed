import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import type { TemplateSummary } from "../../src/protocol/org.ts";
import type { Finding, ImportProgress, Repository } from "../../src/protocol/repositories.ts";
import { api, fetchOk } from "../api/client.ts";
import { useAction, useList, useProjects } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Field, Form, SelectField } from "../ui/form.tsx";
import { fileSize } from "../ui/format.ts";
import { Findings } from "./findings.tsx";
import { keyFor, nameIn } from "./project-names.ts";
import { RemoteFields, remoteInputOf } from "./remote-fields.tsx";
import { type Source, SourcePicker } from "./source-picker.tsx";

type Created = { key: string; findings: Finding[] };

/** Makes a project and goes to its board. What an import has to say is shown first. */
export function NewProjectDialog({ onClose }: { onClose(): void }): ReactNode {
  const [, navigate] = useLocation();
  const [created, setCreated] = useState<Created>();
  function open({ key }: Created): void {
    onClose();
    navigate(`/projects/${key}`);
  }
  if (!created) {
    return (
      <Dialog title="New project" onClose={onClose}>
        <ProjectForm
          onCancel={onClose}
          onCreated={(made) => (made.findings.length > 0 ? setCreated(made) : open(made))}
        />
      </Dialog>
    );
  }
  return (
    <Dialog title={`${created.key} is ready`} onClose={() => open(created)}>
      <div className="flex flex-col gap-3">
        <Findings findings={created.findings} />
        <Button look="primary" autoFocus className="mt-1 self-start" onClick={() => open(created)}>
          Open the project
        </Button>
      </div>
    </Dialog>
  );
}

function ProjectForm({ onCancel, onCreated }: { onCancel(): void; onCreated(created: Created): void }): ReactNode {
  const templates = useList<TemplateSummary>("/templates", []);
  const taken = useProjects().data?.map(({ key }) => key) ?? [];
  const [source, setSource] = useState<Source>("empty");
  const [template, setTemplate] = useState("software");
  // The name follows the repository, and the key the name, until each is typed in.
  const [place, setPlace] = useState("");
  const [typedName, setName] = useState<string>();
  const [typedKey, setKey] = useState<string>();
  const name = typedName ?? nameIn(place);
  const key = typedKey ?? keyFor(name, taken);

  // Closing the dialog calls an import off.
  const request = useRef<AbortController>(null);
  useEffect(() => () => request.current?.abort(), []);
  const create = useAction(async (fields: Record<string, string>): Promise<Created> => {
    const repository = source === "empty" ? undefined : remoteInputOf(fields);
    request.current = new AbortController();
    // Or the suggestion would move on as soon as the project exists.
    setKey(key);
    await fetchOk("/api/projects", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ name, key, template, repository }),
      signal: request.current.signal,
    });
    const state = repository && (await api<Repository>("GET", `/projects/${key}/repository`).catch(() => undefined));
    return { key, findings: state?.remote?.findings ?? [] };
  }, "project");

  // On a small screen the form scrolls, and its error is at the foot.
  const foot = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    if (create.error) foot.current?.scrollIntoView();
  }, [create.error]);

  return (
    <Form
      onSubmit={(fields) => create.isPending || create.mutate(fields, { onSuccess: onCreated })}
      error={create.error}
      actions={
        <>
          <Actions action={create} label={source === "empty" ? "Create project" : "Import"} onCancel={onCancel} />
          {create.isPending && source !== "empty" && <Progress projectKey={key} />}
          <span ref={foot} />
        </>
      }
    >
      <div className="grid grid-cols-[1fr_6.5rem] gap-3">
        <Field
          label="Name"
          value={name}
          onChange={({ target }) => setName(target.value)}
          required
          maxLength={80}
          autoComplete="off"
        />
        <Field
          label="Key"
          value={key}
          onChange={({ target }) => setKey(target.value.toUpperCase())}
          required
          pattern="[A-Z][A-Z0-9]{1,9}"
          title="2 to 10 letters or digits, starting with a letter. It begins each task's name, as in WEB-1."
          placeholder="WEB"
          autoComplete="off"
        />
      </div>
      <SelectField
        label="Team"
        value={template}
        onChange={({ target }) => setTemplate(target.value)}
        hint={templates.error?.message ?? templates.data?.find(({ id }) => id === template)?.summary}
      >
        {(templates.data ?? [{ id: "software", name: "Software" }]).map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </SelectField>
      <SourcePicker label="Start from" sources={["empty", "url", "path"]} value={source} onChange={setSource} />
      {source !== "empty" && <RemoteFields key={source} source={source} onPlace={setPlace} />}
    </Form>
  );
}

function Progress({ projectKey }: { projectKey: string }): ReactNode {
  const path = `/imports/${projectKey}`;
  const { data } = useQuery({
    queryKey: [path],
    queryFn: () => api<ImportProgress>("GET", path),
    refetchInterval: 500,
    gcTime: 0,
  });
  return (
    <output className="ml-auto text-sm text-muted tabular-nums">
      Fetching…{data?.receivedBytes ? ` ${fileSize(data.receivedBytes)}` : ""}
    </output>
  );
}
