import { personAudience } from "../access/rights.ts";
import { requireProject, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { About, Topic } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { storable } from "../store/text.ts";

type Found = { topic: Topic; projectId: string };

async function findTopic(store: Store, actor: Actor, about: About): Promise<Found> {
  if ("project" in about) {
    const { id, key, name } = await requireProject(store, actor, about.project);
    const file = about.file && maskKeys(storable(about.file));
    return { topic: { project: key, file, title: file ?? name }, projectId: id };
  }
  const task = await store.read.task.findUnique({
    where: { key: about.task },
    select: { projectId: true, title: true },
  });
  const project = (await visibleProjects(store, actor)).find(({ id }) => id === task?.projectId);
  if (!task || !project) throw new CadreError("not_found", `There is no task ${about.task}.`);
  return { topic: { project: project.key, task: about.task, title: task.title }, projectId: project.id };
}

/** What a message is about, as it stands now. The sender must see it, and so must everyone who reads the conversation. */
export async function requireTopic(
  store: Store,
  actor: Actor,
  conversation: Conversation,
  about: About,
): Promise<Topic> {
  const { topic, projectId } = await findTopic(store, actor, about);
  if (conversation.audience === personAudience(actor.id) || conversation.projectId === projectId) return topic;
  throw new CadreError(
    "invalid",
    `People who read this conversation may not see ${topic.project}. Ask in one of its own rooms, or in private.`,
  );
}

/** Names are quoted, since they are someone else's words. */
export function describeTopic({ project, task, file, title }: Topic): string {
  if (task) return `task ${task}, ${JSON.stringify(title)}`;
  return file
    ? `the file ${JSON.stringify(file)} in project ${project}`
    : `project ${project}, ${JSON.stringify(title)}`;
}
