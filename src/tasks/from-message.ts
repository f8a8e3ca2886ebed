import { personAudience } from "../access/rights.ts";
import { isRoom } from "../chat/addressing.ts";
import { requireConversation } from "../chat/conversations.ts";
import { readEntries } from "../chat/entries.ts";
import type { ChatContext } from "../chat/messages.ts";
import { agentById, headquartersKey, projectById, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Task, TaskDraft, TaskFromMessage } from "../protocol/tasks.ts";
import type { Store } from "../store/store.ts";
import { clip, oneLine } from "../store/text.ts";
import { createTask } from "./create-task.ts";

const context = { messages: 4, bytesEach: 1500, entriesLookedAt: 100 };
const messageBytes = 50_000;
const titleChars = 80;

const titleOf = ({ text, attachments = [] }: Entry): string => {
  const firstLine = /^(?! *```).*\S.*$/m.exec(text)?.[0] ?? `Look at ${attachments[0]?.name ?? "this"}`;
  const plain = oneLine(firstLine, 4 * titleChars).replace(/^(@[\w-]+[,:]? +)+/, "");
  return oneLine(/^.{12,}?([.!?](?= )|[。！？])/.exec(plain)?.[0] ?? plain, titleChars).replace(/[.。]$/, "");
};

const quote = ({ author, text }: Entry): string =>
  `> **${author.name}:** ${clip(text, context.bytesEach).replaceAll("\n", "\n> ")}`;

/** A task as it would be filed from a message. Filing publishes it to the project, so the person sees it first. */
export async function draftTask(store: Store, actor: Actor, id: string, seq: number): Promise<TaskDraft> {
  const conversation = await requireConversation(store, actor, id);
  const entries = await readEntries(store.read, conversation.id, { before: seq + 1, limit: context.entriesLookedAt });
  const earlier = entries.filter(({ type }) => type === "message").slice(-context.messages - 1);
  const message = earlier.pop();
  if (message?.seq !== seq) throw new CadreError("not_found", "There is no such message.");

  const project = await projectById(store, conversation.projectId);
  const partner = isRoom(conversation) ? undefined : agentById(project, conversation.agentId);
  const leadUp = earlier.length > 0 ? `\n\nWhat led up to this:\n${earlier.map(quote).join("\n>\n")}` : "";
  // An agent's reply is about whatever the person had attached just before it.
  const withFiles = message.status ? earlier.findLast(({ status }) => !status) : message;
  return {
    ...(project.key !== headquartersKey && {
      project: project.key,
      assignee: (partner?.enabled ? partner : requireAgent(project)).handle,
    }),
    title: titleOf(message) || "Follow up on a message",
    description: (clip(message.text, messageBytes) + leadUp).trim(),
    attachments: withFiles?.attachments ?? [],
  };
}

/** What is left out is taken from the draft. The receipts come back to the conversation. */
export async function convertMessage(
  ctx: ChatContext,
  actor: Actor,
  id: string,
  seq: number,
  input: TaskFromMessage,
): Promise<Task> {
  const draft = await draftTask(ctx.store, actor, id, seq);
  const { project = draft.project, title = draft.title, description = draft.description } = input;
  if (!project) throw new CadreError("invalid", "Pick a project for the task.");
  const { id: conversationId, audience } = await requireConversation(ctx.store, actor, id);
  // Its receipts would show another project's work to everyone here.
  if (project !== draft.project && audience !== personAudience(actor.id)) {
    throw new CadreError("invalid", "From a shared conversation, a task can be filed only in its own project.");
  }
  const assignee = input.assignee ?? (project === draft.project ? draft.assignee : undefined);
  const attachments = input.attachments ?? draft.attachments.map((file) => file.id);
  return createTask(ctx, actor, { ...input, project, title, description, assignee, attachments }, { conversationId });
}
