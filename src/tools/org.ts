import { z } from "zod";
import { defineTool } from "../agent/tool.ts";
import { contentsOf, trashProject } from "../flows/trash.ts";
import { orgBudget } from "../meter/budget.ts";
import { hoursAllowance } from "../meter/hours.ts";
import { formatDollars } from "../meter/pricing.ts";
import { getUsage } from "../meter/usage.ts";
import { hireAgent } from "../org/agents.ts";
import { requireProject, visibleProjects } from "../org/directory.ts";
import { createProject } from "../org/projects.ts";
import { limits } from "../protocol/limits.ts";
import { Contents, describeContents, NewAgent, NewProject, type Project, ProjectKey } from "../protocol/org.ts";
import type { Finding } from "../protocol/repositories.ts";
import { spelt } from "../protocol/spelt.ts";
import { countTasks } from "../tasks/board.ts";
import { firstWaiting } from "../tasks/dashboard-needs.ts";
import { projectFor } from "./scope.ts";
import { taskLine } from "./tasks.ts";

const mostWaitingNamed = 40;

const rosterOf = ({ agents }: Project): string =>
  agents.flatMap(({ handle, enabled }) => (enabled ? `@${handle}` : [])).join(" ");

const PublicAddress = z
  .string()
  .trim()
  .max(2000)
  .refine(
    (url) => !/^[^/]*\/\/(?!git@)[^/]*@/.test(url),
    "Give no credentials here. The person starts a private repository under New project, which keeps its token",
  );

export const createProjectTool = defineTool({
  name: "create_project",
  description:
    "Set up a project: a team, a board and a git repository. key is 2-10 capital letters. url is a public git repository to start from.",
  input: NewProject.extend({ url: PublicAddress.optional() }),
  seats: ["ceo"],
  effect: "records",
  activity: "Setting up a project",
  describe: ({ name }) => ({ label: `Setting up the project ${name}` }),
  propose: ({ name, key, template, url }) => ({
    kind: "projects",
    sentence: `Set up the project ${name} (${key})`,
    action: "Set up the project",
    consequence: `It gets ${template === "solo" ? "a Captain" : "a team"}, a board and ${url ? `a copy of ${spelt(url)}` : "a git repository"}.`,
    // The hub dials an address that a model wrote, and the repository's AGENTS.md will instruct the team.
    isPersonal: Boolean(url),
  }),
  async run({ store, imports, actor, origin: { callId: once }, signal }, { url, ...input }) {
    const project = url
      ? await imports.start(actor, input, { url, delivery: "none" }, { signal, once })
      : await createProject(store, actor, input, { once });
    const ready = `Project ${project.key} is ready, with ${rosterOf(project)}.`;
    if (!url) return ready;
    const remote = await store.read.remote.findUnique({
      where: { projectId: (await requireProject(store, actor, project.key)).id },
    });
    const findings: Finding[] = JSON.parse(remote?.findings ?? "[]");
    const kept = "Its work stays in Cadre until the person chooses a delivery in the project's settings.";
    return [ready, ...findings.map(({ text }) => text), kept].join(" ");
  },
});

export const readOrgTool = defineTool({
  name: "read_org",
  description:
    "The state of the whole org: projects, teams, task counts, what waits for the person, and this month's spend.",
  input: z.object({}),
  seats: ["ceo"],
  effect: "reads",
  activity: "Looking over the org",
  async run(ctx) {
    const { store, actor } = ctx;
    const projects = await visibleProjects(store, actor);
    const [counts, usage, budget, allowance, waiting] = await Promise.all([
      countTasks(store, actor),
      getUsage(ctx),
      orgBudget.get(store),
      hoursAllowance.get(store),
      firstWaiting(store.read, projects, mostWaitingNamed),
    ]);
    const boardOf = (key: string): string =>
      Object.entries(counts.get(key) ?? {})
        .map(([status, count]) => `${count} ${status}`)
        .join(", ") || "no tasks";
    return [
      actor.role !== "channel" &&
        `Spent this month: ${formatDollars(usage.costMicros)} of $${budget.monthlyUsd}; ${(usage.containerSeconds / 3600).toFixed(2)} of ${allowance.monthlyHours} container hours.`,
      `Waiting for the person:\n${waiting.map(taskLine).join("\n") || "nothing"}`,
      `Projects:\n${projects.map((project) => `${project.key} (${project.name}): ${boardOf(project.key)}; ${rosterOf(project)}`).join("\n")}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  },
});

export const readProjectTool = defineTool({
  name: "read_project",
  description: "One project's contents, team and brief.",
  input: z.object({ project: ProjectKey }),
  seats: ["ceo"],
  effect: "reads",
  activity: "Looking at a project",
  describe: ({ project }) => ({ label: `Looking at ${project}` }),
  async run(ctx, input) {
    const project = await projectFor(ctx, input.project);
    const team = project.agents.map(
      ({ handle, summary, enabled }) => `@${handle}: ${summary}${enabled ? "" : " (disabled)"}`,
    );
    return [
      `${project.key} (${project.name}). contents: ${JSON.stringify(await contentsOf(ctx.store.read, project))}`,
      team.join("\n"),
      `Brief: ${project.brief || "none yet"}`,
    ].join("\n\n");
  },
});

export const deleteProjectTool = defineTool({
  name: "delete_project",
  description: "Offer the person a button that moves a project to the Trash. contents is from read_project.",
  input: z.object({ project: ProjectKey, contents: Contents }),
  seats: ["ceo"],
  effect: "records",
  activity: "Asking about deleting a project",
  describe: ({ project }) => ({ label: `Moving ${project} to the Trash` }),
  propose: ({ project, contents }) => ({
    kind: "projects",
    sentence: `Delete the project ${project}`,
    action: "Move to Trash",
    consequence: `${describeContents(contents)} and its files go to the Trash, and its work is stopped. It can be restored from there.`,
    isPersonal: true,
  }),
  async run({ store, actor, origin }, { project, contents }) {
    await trashProject(store, actor, project, { shown: contents, once: origin.callId });
    return `${project} is in the Trash. The person can restore it on the Trash page.`;
  },
});

/** `toolsetOf` gives it only to the agent who leads a project. */
export const proposeHireTool = defineTool({
  name: "propose_hire",
  description: "Propose a new agent, for lasting work that no teammate's role covers. The person decides.",
  input: NewAgent.extend({
    instructions: NewAgent.shape.instructions.max(limits.roster.proposedChars),
    project: ProjectKey.optional(),
  }),
  seats: ["ceo", "chat", "run"],
  effect: "records",
  activity: "Proposing a hire",
  describe: ({ handle }) => ({ label: `Proposing to hire @${handle}` }),
  propose: ({ handle, name, summary, instructions, project }, turn) => ({
    kind: "projects",
    sentence: `Hire ${name} (@${handle}) into ${project ?? turn.project.key}`,
    action: "Hire",
    consequence: spelt(`Role: “${summary}”. Instructions: “${instructions}”`),
    isPersonal: true,
  }),
  async run(ctx, { project: key, ...role }) {
    const project = await projectFor(ctx, key);
    await hireAgent(ctx.store, ctx.actor, project.key, role, ctx.origin.callId);
    return `@${role.handle} has joined ${project.key}, and can be given tasks.`;
  },
});
