import { Download, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { SkillSummary } from "../../src/protocol/skills.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { useRights } from "../org/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tag } from "../ui/tag.tsx";
import { ImportDialog } from "./import-dialog.tsx";
import { NewSkillDialog, SkillDialog } from "./skill-dialog.tsx";

type Open = { is: "writing" | "importing" } | { is: "reading" | "deleting"; skill: SkillSummary };

const searchedFrom = 8;

function aboutSkills(project?: string): string {
  if (!project)
    return "Instructions and scripts that every agent reads when they fit the work. A project's own are in its settings.";
  return `Instructions and scripts that ${project === "HQ" ? "HQ's tasks use" : "this project's agents read"} when they fit the work. One of its own outranks the org's of the same name.`;
}

/** The org's skills, or with `project` those that a project has. */
export function SkillsSection({ project }: { project?: string }): ReactNode {
  const query = useList<SkillSummary>(`/skills?project=${project ?? ""}`, ["skill"]);
  const rights = useRights();
  const mayChange = project ? rights.mayChange : rights.isAdmin;
  const isOwn = (skill: SkillSummary): boolean => skill.project === project;
  const [open, setOpen] = useState<Open>();
  const [typed, setTyped] = useState("");
  const close = (): void => setOpen(undefined);
  const toggle = useAction(
    ({ id, enabled }: SkillSummary) => api("PATCH", `/skills/${id}`, { enabled: !enabled }),
    "skill",
  );

  function list(skills: SkillSummary[]): ReactNode {
    if (skills.length === 0) return <p className="text-sm text-muted">There are no skills yet.</p>;
    const shown = skills.filter(({ name, description }) =>
      `${name} ${description}`.toLowerCase().includes(typed.toLowerCase()),
    );
    return (
      <>
        {(typed || skills.length >= searchedFrom) && (
          <input
            type="search"
            aria-label="Search the skills"
            placeholder={`Search ${skills.length} skills`}
            className="control"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        )}
        <ul aria-label="Skills" className="max-h-[28rem] divide-y overflow-y-auto rounded-lg border text-sm">
          {shown.map((skill) => (
            <li key={skill.id} className="flex items-center gap-1 pr-1.5">
              <button
                type="button"
                className="group min-w-0 flex-1 rounded-lg px-3 py-2 text-left -outline-offset-2"
                onClick={() => setOpen({ is: "reading", skill })}
              >
                <span className="flex flex-wrap items-center gap-x-2">
                  <span className="truncate font-medium group-hover:text-accent">{skill.name}</span>
                  {!isOwn(skill) && <Tag name={skill.outranked ? "The org's, outranked" : "The org's"} />}
                  {!skill.enabled && <Tag name="Disabled" />}
                </span>
                <span className="block truncate text-muted">{skill.description}</span>
              </button>
              {mayChange && isOwn(skill) && (
                <Button
                  look="quiet"
                  aria-label={`${skill.enabled ? "Disable" : "Enable"} ${skill.name}`}
                  onClick={() => toggle.mutate(skill)}
                >
                  {skill.enabled ? "Disable" : "Enable"}
                </Button>
              )}
            </li>
          ))}
          {shown.length === 0 && <li className="px-3 py-2 text-muted">No skill matches.</li>}
        </ul>
      </>
    );
  }

  return (
    <Section title="Skills" about={aboutSkills(project)}>
      <Loaded query={query}>{list}</Loaded>
      {toggle.error && <Callout tone="bad">{toggle.error.message}</Callout>}
      {mayChange && (
        <div className="flex gap-2">
          <Button icon={Plus} onClick={() => setOpen({ is: "writing" })}>
            Write a skill
          </Button>
          <Button icon={Download} onClick={() => setOpen({ is: "importing" })}>
            Import skills
          </Button>
        </div>
      )}
      {open?.is === "writing" && <NewSkillDialog project={project} onClose={close} />}
      {open?.is === "importing" && (
        <ImportDialog
          project={project}
          taken={query.data?.filter(isOwn).map(({ name }) => name) ?? []}
          onClose={close}
        />
      )}
      {open?.is === "reading" && (
        <SkillDialog
          id={open.skill.id}
          name={open.skill.name}
          mayChange={mayChange && isOwn(open.skill)}
          onDelete={() => setOpen({ ...open, is: "deleting" })}
          onClose={close}
        />
      )}
      {open?.is === "deleting" && <Deletion skill={open.skill} onClose={close} />}
    </Section>
  );
}

function Deletion({ skill: { id, name }, onClose }: { skill: SkillSummary; onClose(): void }): ReactNode {
  const remove = useAction(() => api("DELETE", `/skills/${id}`).then(onClose), "skill");
  return (
    <ConfirmDialog title={`Delete ${name}?`} label="Delete the skill" action={remove} onClose={onClose}>
      <p>Its instructions and files go for good. To keep them, disable it instead.</p>
    </ConfirmDialog>
  );
}
