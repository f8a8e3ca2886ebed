import { isStopWord } from "../chat/messages.ts";
import { stopWork } from "../chat/stopping.ts";
import { orgBudget } from "../meter/budget.ts";
import { spendThisMonth } from "../meter/ledger.ts";
import { formatDollars } from "../meter/pricing.ts";
import { headquartersKey, visibleProjects } from "../org/directory.ts";
import { commands } from "../protocol/bridge.ts";
import type { Task, TaskStatus } from "../protocol/tasks.ts";
import type { Conversation } from "../store/generated/client.ts";
import { listTasks } from "../tasks/board.ts";
import { type Arrival, finish } from "./arrival.ts";
import { closeConversations, openConversationsAt } from "./places.ts";
import { backWithCeo, leaveThread, threadName, visitedThread, wayBack } from "./visits.ts";
import { literal, paragraphs } from "./wording.ts";

// Commands are answered by the hub itself, at once and with no model.

type Command = keyof typeof commands;

const mostTasks = 10;

/** Where the replies to this chat come from. */
async function answeringAt(arrival: Arrival): Promise<Conversation[]> {
  const open = await openConversationsAt(arrival.line.store.read, arrival.spot, arrival.actor.id);
  const thread = await visitedThread(arrival);
  return thread ? [...open, thread] : open;
}

/** Any other word after a slash is ordinary text, such as a path. "stop" alone is a command only while something runs. */
export async function commandIn(arrival: Arrival): Promise<Command | undefined> {
  const { text, files } = arrival.message;
  const name = /^\/(\w+)(?:\s|$)/.exec(text.trim())?.[1]?.toLowerCase();
  if (name === "start" || name === "link") return "help";
  if (name && Object.hasOwn(commands, name)) return name as Command;
  if (files?.length || !isStopWord(text)) return undefined;
  const ids = (await answeringAt(arrival)).map(({ id }) => id);
  const where = { conversationId: { in: ids }, status: { in: ["running" as const, "waiting" as const] } };
  return (await arrival.line.store.read.turn.findFirst({ where, select: { id: true } })) ? "stop" : undefined;
}

const taskLines = (tasks: Task[]): string =>
  tasks.map(({ key, status, title }) => `- **${key}** ${status}: ${literal(title)}`).join("\n");

async function help({ line: { store }, actor }: Arrival): Promise<string> {
  const project = (await visibleProjects(store, actor)).findLast(({ key }) => key !== headquartersKey);
  return paragraphs(
    actor.role === "channel"
      ? "Mention me or reply to me, and I read the recent talk here and answer."
      : "Tell the CEO what you want. Files, photos and voice notes work too.",
    project &&
      `To talk to a project's agent, begin with its name, as in \`${project.key}/${project.agents[0]?.handle} how is it going?\``,
    Object.entries(commands)
      .map(([name, about]) => `- \`/${name}\` ${about}`)
      .join("\n"),
  );
}

async function status(arrival: Arrival): Promise<string> {
  const { line, actor } = arrival;
  const { store } = line;
  const thread = await visitedThread(arrival);
  const tasksIn = async (...statuses: TaskStatus[]): Promise<Task[]> =>
    (await Promise.all(statuses.map((one) => listTasks(store, actor, { status: one, limit: mostTasks })))).flatMap(
      ({ items }) => items,
    );
  const [running, waiting] = [await tasksIn("running"), await tasksIn("blocked", "paused")];
  const spent = async (): Promise<string> =>
    `Spent this month: ${formatDollars((await spendThisMonth(store)).costMicros)} of $${(await orgBudget.get(store)).monthlyUsd}.`;
  return paragraphs(
    thread && `You are in the thread ${threadName(thread, line.publicUrl)}. ${wayBack}`,
    waiting.length > 0 ? `**Needs you**\n${taskLines(waiting)}` : "Nothing needs you.",
    running.length > 0 ? `**Running**\n${taskLines(running)}` : "Nothing is running.",
    actor.role !== "channel" && (await spent()),
  );
}

export async function runCommand(arrival: Arrival, command: Command): Promise<void> {
  const {
    line: { store },
    spot,
    actor,
  } = arrival;
  const { app, chatId, topicId } = spot;
  const tasks = async (): Promise<string> =>
    taskLines((await listTasks(store, actor, { limit: mostTasks })).items) || "There are no tasks yet.";
  const reading = await { help, status, tasks, stop: undefined, new: undefined }[command]?.(arrival);
  const answering = command === "stop" ? await answeringAt(arrival) : [];
  await store.write(async (tx) => {
    if (reading) return finish(tx, arrival, reading);
    if (command === "new") {
      if (await leaveThread(tx, spot, actor.id)) return finish(tx, arrival, backWithCeo);
      await closeConversations(tx, { app, chatId, topicId, actorId: actor.id });
      return finish(tx, arrival, "Starting afresh. What is remembered stays.");
    }
    let hasStopped = false;
    for (const { id } of answering) hasStopped = (await stopWork(tx, id)) || hasStopped;
    return finish(tx, arrival, hasStopped ? "Stopped." : "Nothing is being answered here.");
  });
}
