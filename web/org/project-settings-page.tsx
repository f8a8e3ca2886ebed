import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { briefName } from "../../src/protocol/documents.ts";
import { type Contents, describeContents, type Project } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { ProjectBudgetSection } from "../budgets/project-budget-section.tsx";
import { NetworkSection } from "../network/network-section.tsx";
import { RepositorySection } from "../repositories/repository-section.tsx";
import { showInDock } from "../rooms/dock-state.ts";
import { SandboxSection } from "../sandboxes/sandbox-section.tsx";
import { ProjectServices } from "../services/switches.tsx";
import { Section } from "../settings/section.tsx";
import { SkillsSection } from "../skills/skills-section.tsx";
import { PolicySection } from "../tasks/policy-section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Actions, Field, Form } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { DocumentEditor } from "./document-editor.tsx";
import { aboutBrief } from "./document-view.tsx";
import { Page } from "./page.tsx";
import { useDocument, useRights } from "./queries.ts";

export function ProjectSettingsPage({ projectKey }: { projectKey: string }): ReactNode {
  const { mayChange } = useRights();
  return (
    <Loaded query={useApi<Project>(`/projects/${projectKey}`, ["project"])}>
      {(project) => (
        <Page title="Project settings">
          <About project={project} />
          <PolicySection projectKey={project.key} />
          <SkillsSection project={project.key} />
          <ProjectBudgetSection projectKey={project.key} />
          <NetworkSection projectKey={project.key} />
          <ProjectServices project={project.key} />
          <RepositorySection projectKey={project.key} />
          <SandboxSection projectKey={project.key} />
          {mayChange && project.key !== "HQ" && <Deletion project={project} />}
        </Page>
      )}
    </Loaded>
  );
}

function About({ project: { key, name } }: { project: Project }): ReactNode {
  const { mayChange } = useRights();
  const [typed, setTyped] = useState<string>();
  const rename = useAction(() => api("PATCH", `/projects/${key}`, { name: typed ?? name }), "project");
  const field = { label: briefName, hint: aboutBrief, rows: 5 };
  return (
    <Section title="About">
      <Form
        onSubmit={() => rename.mutate(undefined, { onSuccess: () => setTyped(undefined) })}
        error={rename.error}
        actions={(typed !== undefined || rename.isSuccess) && <Actions action={rename} label="Rename" />}
      >
        <Field
          label="Name"
          hint={`Its key stays ${key}.`}
          required
          maxLength={80}
          readOnly={!mayChange}
          value={typed ?? name}
          onChange={({ target }) => {
            rename.reset();
            setTyped(target.value);
          }}
        />
      </Form>
      <Loaded query={useDocument(key, briefName)}>
        {(saved) => <DocumentEditor projectKey={key} name={briefName} saved={saved} field={field} />}
      </Loaded>
    </Section>
  );
}

function Deletion({ project: { key, name } }: { project: Project }): ReactNode {
  const [, navigate] = useLocation();
  // Counted at the press, so that the dialog never opens on old numbers or on none.
  const counting = useAction(() => api<Contents>("GET", `/projects/${key}/contents`));
  const trash = useAction(async () => {
    await api("DELETE", `/projects/${key}`);
    showInDock(null);
    navigate("/trash");
  }, "project");
  return (
    <Section title="Delete the project" about="It goes to the Trash, from which it can be restored.">
      <Button icon={Trash2} className="self-start text-bad" busy={counting.isPending} onClick={() => counting.mutate()}>
        Delete project…
      </Button>
      {counting.error && <Callout tone="bad">{counting.error.message}</Callout>}
      {counting.data && (
        <ConfirmDialog title={`Delete ${name}?`} label="Move to Trash" action={trash} onClose={counting.reset}>
          <p>
            <strong className="font-semibold">{describeContents(counting.data)}</strong> and its files go to the Trash,
            for everyone.
          </p>
          <p className="text-muted">
            Its work stops and it spends nothing. A repository outside Cadre is not touched. You can restore it whole.
          </p>
        </ConfirmDialog>
      )}
    </Section>
  );
}
