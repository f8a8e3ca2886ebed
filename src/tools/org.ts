import { z } from "zod";
import { defineTool } from "../agent/tool.ts";
import { orgBudget } from "../meter/budget.ts";
import { hoursAllowance } from "../meter/hours.ts";
import { formatDollars } from "../meter/pricing.ts";
import { getUsage } from "../meter/usage.ts";
import { createProject, listProjects } from "../org/projects.ts";
import { NewProject, type Project } from "../protocol/org.ts";
import { countTasks, listTasks } from "../tasks/board.ts";
import { taskLine } from "./tasks.ts";

const rosterOf = ({ agents }: Project): string =>
  agents.flatMap(({ handle, enabled }) => (enabled ? `@${handle}` : [])).join(" ");

export const createProjectTool = defineTool({
  name: "create_project",
  description: "Set up a project: a team, a board and a git repository. key is 2-10 capital letters.",
  input: NewProject,
  seats: ["ceo"],
  effect: "records",
  activity: "Setting up a project",
  describe: ({ name }) => ({ label: `Setting up the project ${name}` }),
  propose: ({ name, key, template }) => ({
    kind: "projects",
    sentence: `Set up the project ${name} (${key})`,
    action: "Set up the project",
    consequence: `It gets ${template === "solo" ? "a Captain" : "a team"}, a board and a git repository.`,
  }),
  async run({ store, actor, origin }, input) {
    const project = await createProject(store, actor, input, origin.callId);
    return `Project ${project.key} is ready, with ${rosterOf(project)}.`;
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
    const [projects, counts, usage, budget, allowance, ...waiting] = await Promise.all([
      listProjects(store, actor),
      countTasks(store, actor),
      getUsage(ctx),
      orgBudget.get(store),
      hoursAllowance.get(store),
      listTasks(store, actor, { status: "blocked", limit: 20 }),
      listTasks(store, actor, { status: "paused", limit: 20 }),
    ]);
    const boardOf = (key: string): string =>
      Object.entries(counts.get(key) ?? {})
        .map(([status, count]) => `${count} ${status}`)
        .join(", ") || "no tasks";
    return [
      actor.role !== "channel" &&
        `Spent this month: ${formatDollars(usage.costMicros)} of $${budget.monthlyUsd}; ${(usage.containerSeconds / 3600).toFixed(2)} of ${allowance.monthlyHours} container hours.`,
      `Waiting for the person:\n${waiting.flatMap(({ items }) => items.map(taskLine)).join("\n") || "nothing"}`,
      `Projects:\n${projects.map((project) => `${project.key} (${project.name}): ${boardOf(project.key)}; ${rosterOf(project)}`).join("\n")}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  },
});
