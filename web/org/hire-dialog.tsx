import { type ReactNode, useState } from "react";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Field, Form, TextField } from "../ui/form.tsx";
import { agentFields } from "./agent-fields.ts";

const handleFor = (name: string): string =>
  (
    name
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .slice(0, 40)
      .match(/[a-z][a-z\d]*/g) ?? []
  ).join("-");

export function HireDialog({ projectKey, onClose }: { projectKey: string; onClose(): void }): ReactNode {
  const [name, setName] = useState("");
  const [handle, setHandle] = useState<string>();
  const hire = useAction((fields: object) => api("POST", `/projects/${projectKey}/agents`, fields), "project");
  return (
    <Dialog title="Hire an agent" onClose={onClose}>
      <Form
        onSubmit={(fields) => hire.mutate(fields, { onSuccess: onClose })}
        error={hire.error}
        actions={<Actions action={hire} label="Hire" onCancel={onClose} />}
      >
        <div className="grid grid-cols-2 gap-3">
          <Field
            {...agentFields.name}
            name="name"
            placeholder="Writer"
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
          <Field
            label="Handle"
            name="handle"
            placeholder="writer"
            required
            maxLength={40}
            autoComplete="off"
            spellCheck={false}
            value={handle ?? handleFor(name)}
            onChange={({ target }) => setHandle(target.value)}
          />
        </div>
        <Field {...agentFields.summary} name="summary" placeholder="Writes the help pages" />
        <TextField
          {...agentFields.instructions}
          name="instructions"
          placeholder="How it should work, and what good work looks like."
        />
      </Form>
    </Dialog>
  );
}
