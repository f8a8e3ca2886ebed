import { currentActor } from "../access/people.ts";
import { choiceOf } from "../chat/choice.ts";
import { beginConversation } from "../chat/conversations.ts";
import { cadre } from "../chat/entries.ts";
import { isKeptFrom } from "../chat/relay.ts";
import { toTitle } from "../chat/titles.ts";
import { postUnattended } from "../chat/unattended.ts";
import { dayIn } from "../meter/calendar.ts";
import { beginFiringRequest } from "../meter/requests.ts";
import { agentById, type ProjectWithRoster, projectById, requireAgent } from "../org/directory.ts";
import type { Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Automation, Conversation, Firing, Prisma } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { roomForNews } from "../tasks/briefs.ts";
import { threadRow } from "../threads/threads.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { underWay } from "./firings.ts";
import { announceAutomation, outOfTrash, requireAuthority, type StoredStep } from "./rows.ts";

export type Fired = Firing & { automation: Automation };

/** An automation has one run at a time. While it is paused, only one that a person asked for starts. */
export const mayStart = {
  status: "waiting",
  automation: { ...outOfTrash, firings: { none: underWay } },
  OR: [{ source: "person" }, { automation: { isPaused: false } }],
} satisfies Prisma.FiringWhereInput;

const choice = { mode: "agent" } as const;
const titleChars = 68;

export const stepsOf = ({ steps }: Pick<Firing, "steps">): StoredStep[] => JSON.parse(steps ?? "[]");

function agentFor(project: ProjectWithRoster, { agentId }: StoredStep): string {
  if (!agentId) return requireAgent(project).id;
  const { handle, removedAt } = agentById(project, agentId);
  if (removedAt) throw new CadreError("conflict", `@${handle} has been removed. Give the step to another agent.`);
  return requireAgent(project, handle).id;
}

/** Puts the firing's current step to its agent, if the author still may. */
export async function postStep(
  tx: Tx,
  firing: Fired,
  project: ProjectWithRoster,
  outside?: Entry["outside"],
): Promise<void> {
  const { automation, step, source, hop } = firing;
  const { id: automationId, authorId, title, app } = automation;
  await requireAuthority(tx.db, await currentActor(tx.db, authorId), project);
  const steps = stepsOf(firing);
  const current = steps[step] as StoredStep;
  const message = {
    ...{ actorId: authorId, requestId: firing.requestId as string, hop },
    agentId: agentFor(project, current),
    author: cadre,
    text: current.prompt,
    extras: {
      choice,
      outside: outside && { ...outside, text: clip(outside.text, await roomForNews(tx.db)) },
      fired: { automationId, title, source, step: step + 1, steps: steps.length, app: app ?? undefined },
    },
  };
  const thread = { id: firing.conversationId as string, choice: null };
  const messageId = await postUnattended(tx, thread, message, step + 1 < steps.length ? "passes_on" : "reports");
  await tx.db.firing.updateMany({ where: { id: firing.id }, data: { status: "running", step, messageId } });
  announceAutomation(tx, automation);
}

/** One that is locked in Focus, or continued in some other app than the automation's, is left to that. */
async function threadOfToday(
  tx: Tx,
  automation: Automation,
  blank: Prisma.ConversationCreateManyInput,
): Promise<Conversation> {
  const { id, threadId, threadDay, timeZone, app } = automation;
  const day = dayIn(timeZone);
  const known =
    threadDay === day && (await tx.db.conversation.findUnique({ where: { id: threadId ?? "", closedAt: null } }));
  if (known && !choiceOf(known)?.focus && !(app && isKeptFrom(app, known))) return known;
  const date = new Date(day).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
  const title = `${toTitle(automation.title, titleChars)} · ${date}`;
  await tx.db.automation.updateMany({ where: { id }, data: { threadId: blank.id, threadDay: day } });
  return beginConversation(tx, { ...blank, title, needsTitle: false, automationId: id });
}

/** Begins a run that was waiting, unless it has been paused or deleted since it was picked. */
export async function startFiring(
  ctx: FilesContext,
  { id, automation: { authorId, projectId } }: Fired,
): Promise<void> {
  const { store } = ctx;
  const project = await projectById(store, projectId);
  const author = await currentActor(store.read, authorId);
  await requireAuthority(store.read, author, project);
  const blank = await threadRow(ctx, author, project, { choice });

  await store.write(async (tx) => {
    const firing = await tx.db.firing.findFirst({ where: { id, ...mayStart }, include: { automation: true } });
    if (!firing) return;
    const { automation, cause, outside } = firing;
    const thread = await threadOfToday(tx, automation, blank);
    const { requestId, hop } = await beginFiringRequest(tx, automation, cause ? JSON.parse(cause) : undefined);
    const data = { requestId, hop, steps: automation.steps, conversationId: thread.id, seq: thread.lastSeq + 1 };
    await tx.db.firing.updateMany({ where: { id }, data: { ...data, startedAt: new Date(), outside: null } });
    await postStep(tx, { ...firing, ...data }, project, outside ? JSON.parse(outside) : undefined);
  });
}
