import type { ReactNode } from "react";
import { Link } from "wouter";
import { Section } from "../settings/section.tsx";
import { useProject } from "../tasks/queries.ts";
import { BudgetList } from "./budget-list.tsx";
import { holdersIn } from "./holders.ts";
import { ResumeAll } from "./resume-all.tsx";

export function ProjectBudgetSection({ projectKey }: { projectKey: string }): ReactNode {
  const project = useProject(projectKey);
  return (
    <Section title="Budget" about="Ceilings for this project and for its agents, on top of the org's. Chat counts too.">
      {project && <BudgetList holders={holdersIn(project)} none="It has none of its own, so only the org's applies." />}
      <Link href={`/usage?project=${projectKey}`} className="link w-fit text-sm">
        See what it has spent
      </Link>
      <ResumeAll />
    </Section>
  );
}
