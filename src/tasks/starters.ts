import { isAdmin, isContributor } from "../access/rights.ts";
import { type ProjectWithRoster, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Starter, TaskNeed } from "../protocol/overview.ts";
import type { Task } from "../protocol/tasks.ts";
import type { Db, Store } from "../store/store.ts";
import { firstWaiting, needOf } from "./dashboard-needs.ts";

const mostStarters = 3;

const questions: Record<TaskNeed["kind"], (key: string) => string> = {
  blocked: (key) => `What does ${key} need in order to go on?`,
  paused: (key) => `Why is ${key} paused, and what is left to do?`,
  verdict: (key) => `What should a reviewer look at in ${key}?`,
  pull_request: (key) => `What is in the pull request for ${key}?`,
};

const aboutNeed = (task: Task): Starter => ({
  text: questions[needOf(task)](task.key),
  about: { project: task.project, task: task.key, title: task.title },
});

/** Only what this person is able to set up. */
function unfinishedSetUp({ brief, check, template }: ProjectWithRoster, actor: Actor, hasWork: boolean): string[] {
  const wantsCheck = template === "software" && !check && hasWork && isAdmin(actor);
  return [
    ...(brief ? [] : ["Help me write this project's brief. Ask me one question at a time."]),
    ...(wantsCheck ? ["Which command should check work before it is merged?"] : []),
  ];
}

async function fitting(db: Db, { id: projectId }: ProjectWithRoster, mayFile: boolean): Promise<string[]> {
  const has = async (...statuses: Task["status"][]): Promise<boolean> =>
    (await db.task.findFirst({ where: { projectId, status: { in: statuses } }, select: { id: true } })) !== null;
  const offers: [boolean, string][] = [
    [await has("todo", "running", "review"), "What is the team working on right now?"],
    [await has("done"), "What has been finished lately?"],
    [await has("backlog"), "What in the backlog matters most?"],
    [mayFile, "Suggest three tasks that would move this project forward."],
    [true, "What can this team do?"],
    [!mayFile, "What is this project for?"],
  ];
  return offers.flatMap(([fits, text]) => (fits ? text : []));
}

/** What to ask in a project's empty chat: what needs the person, then set-up, then what fits. A viewer gets only questions. */
export async function listStarters(store: Store, actor: Actor, key: string): Promise<Starter[]> {
  const db = store.read;
  const project = await requireProject(store, actor, key);
  const waiting = await firstWaiting(db, [project], mostStarters);
  const hasWork = (await db.task.findFirst({ where: { projectId: project.id }, select: { id: true } })) !== null;
  const texts = [
    ...(isContributor(actor) ? unfinishedSetUp(project, actor, hasWork) : []),
    ...(await fitting(db, project, isContributor(actor))),
  ];
  return [...waiting.map(aboutNeed), ...texts.map((text) => ({ text }))].slice(0, mostStarters);
}
