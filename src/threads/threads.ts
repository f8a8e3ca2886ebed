import { isContributor, personAudience, projectRights } from "../access/rights.ts";
import { choose, requireChoosable, spellChoice } from "../chat/choice.ts";
import { beginConversation, getConversation, requireConversation } from "../chat/conversations.ts";
import { announceConversation } from "../chat/entries.ts";
import { toTitle, untitled } from "../chat/titles.ts";
import { autoModel, readPicks } from "../models/picker.ts";
import {
  headquarters,
  headquartersKey,
  type ProjectWithRoster,
  requireAgent,
  requireProject,
} from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation, NewThread, ThreadChange } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { AutoModel, AutoQuery } from "../protocol/picker.ts";
import type { Choice } from "../protocol/threads.ts";
import type { Prisma, Conversation as Row } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store } from "../store/store.ts";
import { git } from "../workspace/git.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { mainRef } from "../workspace/repositories.ts";

export async function requireThread(store: Store, actor: Actor, id: string): Promise<Row> {
  const conversation = await requireConversation(store, actor, id);
  if (conversation.kind === "thread") return conversation;
  throw new CadreError("invalid", "Only a thread can do that. Start one with New chat.");
}

/** The id of a conversation that keeps its changes to files, and the branch that holds them. */
export function ownBranch(): { id: string; branch: string } {
  const id = newId();
  return { id, branch: `thread/${id}` };
}

/** Everyone may have a thread with the CEO. One who may not see HQ's files starts from its first commit, which is empty. */
async function startOf({ store, repositories }: FilesContext, actor: Actor, projectId: string): Promise<string | null> {
  if ((await projectRights(store.read, actor))(projectId)) return null;
  return git(await repositories.open(projectId), ["rev-list", "--max-parents=0", mainRef]);
}

/** The row of a new thread. With no `start`, it sees `main` as that stands until its first change. */
export async function threadRow(
  ctx: FilesContext,
  actor: Actor,
  project: ProjectWithRoster,
  { agent, choice }: { agent?: string; choice: Choice },
): Promise<Prisma.ConversationCreateManyInput> {
  requireChoosable(actor, choice);
  const start = await startOf(ctx, actor, project.id);
  return {
    ...ownBranch(),
    kind: "thread",
    title: untitled,
    needsTitle: true,
    projectId: project.id,
    agentId: requireAgent(project, agent).id,
    audience: personAudience(actor.id),
    choice: spellChoice(choice),
    start,
    checkpoint: start,
  };
}

/** Everyone may have threads at HQ. */
export const projectForThread = (store: Store, actor: Actor, key = headquartersKey): Promise<ProjectWithRoster> =>
  key === headquartersKey ? headquarters(store) : requireProject(store, actor, key);

export async function createThread(ctx: FilesContext, actor: Actor, input: NewThread): Promise<Conversation> {
  const { store } = ctx;
  const { kind: _, project: key, agent, mode = isContributor(actor) ? "agent" : "ask", ...more } = input;
  const project = await projectForThread(store, actor, key);
  const model = (await readPicks(store.read, actor)).projects[project.id];
  const row = await threadRow(ctx, actor, project, { agent, choice: { mode, model } });
  await store.write(async (tx) => choose(tx, actor, (await beginConversation(tx, row)).id, more));
  return getConversation(store, actor, row.id);
}

/** A title that its person has given is never written over. A choice holds from the next message. */
export async function changeThread(
  store: Store,
  actor: Actor,
  id: string,
  { title, ...change }: ThreadChange,
): Promise<Conversation> {
  const thread = await requireThread(store, actor, id);
  await store.write(async (tx) => {
    if (Object.keys(change).length > 0) await choose(tx, actor, thread.id, change);
    if (title)
      await tx.db.conversation.updateMany({
        where: { id: thread.id },
        data: { title: toTitle(title), needsTitle: false },
      });
    announceConversation(tx, thread);
  });
  return getConversation(store, actor, thread.id);
}

/** The model that Auto stands for in such a thread now. */
export async function getAutoModel(store: Store, actor: Actor, query: AutoQuery): Promise<AutoModel> {
  const project = await projectForThread(store, actor, query.project);
  // A thread whose agent has gone or is disabled is answered by whoever leads the project.
  const roster = project.agents.filter(({ enabled }) => enabled);
  const agent = roster.find(({ handle }) => handle === query.agent) ?? roster[0];
  const { projects } = await readPicks(store.read, actor);
  return { ...(await autoModel(store.read, agent?.model ?? null, query.mode)), remembered: projects[project.id] };
}
