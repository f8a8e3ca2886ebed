import { projectAudience, requireContributor } from "../access/rights.ts";
import { hideKeys } from "../chat/keys.ts";
import { authorOf, type ChatContext, causeOf, type Origin } from "../chat/messages.ts";
import { shareFiles } from "../files/shares.ts";
import { countTask } from "../meter/requests.ts";
import { type ProjectWithRoster, requireAgent, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { hasEnded, priorities } from "../protocol/task-moves.ts";
import type { NewTask, Task } from "../protocol/tasks.ts";
import type { Prisma, Task as TaskRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Tx } from "../store/store.ts";
import { announceTask } from "./activity.ts";
import { addDependencies, chainTo, requirePrerequisites } from "./dependencies.ts";
import { sendReceipt } from "./receipts.ts";
import { presentTask } from "./summaries.ts";
import { explainWait } from "./waiting.ts";

type Fields = Omit<Prisma.TaskCreateManyInput, "id" | "key" | "number" | "projectId">;

/** Numbered inside the write, so that two agents filing at once never share a key. */
export async function insertTask(tx: Tx, project: ProjectWithRoster, fields: Fields): Promise<TaskRow> {
  const last = await tx.db.task.findFirst({
    where: { projectId: project.id },
    orderBy: { number: "desc" },
    select: { number: true },
  });
  const number = (last?.number ?? 0) + 1;
  const row = await tx.db.task.create({
    data: { id: newId(), key: `${project.key}-${number}`, number, projectId: project.id, ...fields },
  });
  announceTask(tx, row);
  return row;
}

async function requireRoomUnder(tx: Tx, parent: TaskRow): Promise<TaskRow> {
  if (hasEnded(parent)) throw new CadreError("conflict", `${parent.key} has ended. Reopen it to give it a subtask.`);
  if ((await tx.db.task.count({ where: { parentId: parent.id } })) >= limits.task.subtasks)
    throw new CadreError("limit_reached", `A task can have ${limits.task.subtasks} subtasks.`);
  return parent;
}

/**
 * Files a task, which starts by itself. If a conversation asked for it, its receipts go there.
 * What a run files is a subtask of its own task, unless it is to follow that task.
 */
export async function createTask(
  ctx: ChatContext,
  actor: Actor,
  input: NewTask,
  from?: Origin | { conversationId: string; once?: string },
): Promise<Task> {
  const { store } = ctx;
  const origin = from && "callId" in from ? from : undefined;
  requireContributor(actor, "file a task");
  const project = await requireProject(store, actor, input.project);
  const assignee = requireAgent(project, input.assignee);
  const files = input.attachments?.length ? await ctx.files.require(actor, [...new Set(input.attachments)]) : undefined;

  return store.write(
    async (tx) => {
      const prerequisites = await requirePrerequisites(tx.db, project, input.dependsOn ?? []);
      const { conversationId } = origin ?? {};
      const filer = conversationId && (await tx.db.run.findUnique({ where: { conversationId } }).task());
      const followsFiler = filer && (await chainTo(tx.db, prerequisites, filer));
      const parent = input.parent
        ? await tx.db.task.findFirst({ where: { key: input.parent, projectId: project.id } })
        : !followsFiler && filer;
      if (input.parent && !parent) throw new CadreError("invalid", `${project.key} has no task ${input.parent}.`);

      const cause = await causeOf(tx, actor, origin);
      await countTask(tx, cause);
      const {
        texts: [title = "", description = ""],
      } = await hideKeys(tx, ctx.vault, actor, [input.title, input.description ?? ""]);
      const row = await insertTask(tx, project, {
        title: title.replace(/\s+/g, " "),
        description,
        attachments: JSON.stringify(files),
        status: input.status ?? "todo",
        priority: input.priority ? priorities.indexOf(input.priority) : parent ? parent.priority : undefined,
        parentId: parent ? (await requireRoomUnder(tx, parent)).id : undefined,
        assigneeId: assignee.id,
        author: JSON.stringify(authorOf(actor, origin)),
        // The run will have ended by then, so a task that follows it reports to whoever asked for the first.
        originId: followsFiler ? filer.originId : from?.conversationId,
        address: followsFiler ? filer.address : origin?.address,
        ...cause,
      });
      const labels = [...new Set(input.labels)].map((name) => ({ taskId: row.id, name }));
      if (labels.length > 0) await tx.db.label.createMany({ data: labels });
      await shareFiles(tx, files, projectAudience(project.id));
      await addDependencies(tx, row, prerequisites, { isNew: true });
      await sendReceipt(tx, row, "created");
      if (prerequisites.length > 0) await explainWait(tx, row);
      if (parent) {
        announceTask(tx, parent);
        await explainWait(tx, parent);
      }
      return presentTask(tx.db, row);
    },
    { once: from && ("callId" in from ? from.callId : from.once) },
  );
}
