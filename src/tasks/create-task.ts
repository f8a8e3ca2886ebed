import { requireContributor } from "../access/rights.ts";
import { hideKeys } from "../chat/keys.ts";
import { authorOf, type ChatContext, causeOf, type Origin } from "../chat/messages.ts";
import { countTask } from "../meter/requests.ts";
import { requireAgent, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { NewTask, Task } from "../protocol/tasks.ts";
import { newId } from "../store/ids.ts";
import { toTask } from "./read-tasks.ts";
import { announceTask, sendReceipt } from "./status.ts";

/** Files a task, which starts by itself. If a conversation asked for it, its receipts go there. */
export async function createTask(
  ctx: ChatContext,
  actor: Actor,
  input: NewTask,
  from?: Origin | Pick<Origin, "conversationId">,
): Promise<Task> {
  const { store } = ctx;
  const origin = from && "callId" in from ? from : undefined;
  requireContributor(actor, "file a task");
  const project = await requireProject(store, actor, input.project);
  const assignee = requireAgent(project, input.assignee);
  const dependsOn = [...new Set(input.dependsOn)];
  const files = input.attachments?.length ? await ctx.files.require(actor, [...new Set(input.attachments)]) : undefined;

  return store.write(
    async (tx) => {
      // Only tasks that already exist can be named, so there is never a cycle.
      const prerequisites =
        dependsOn.length === 0
          ? []
          : await tx.db.task.findMany({ where: { key: { in: dependsOn }, projectId: project.id } });
      const unknown = dependsOn.find((key) => !prerequisites.some((task) => task.key === key));
      if (unknown) throw new CadreError("invalid", `${project.key} has no task ${unknown} to depend on.`);

      const cause = await causeOf(tx, actor, origin);
      await countTask(tx, cause);
      // Numbered inside the write, so that two agents filing at once never share a key.
      const last = await tx.db.task.findFirst({
        where: { projectId: project.id },
        orderBy: { number: "desc" },
        select: { number: true },
      });
      const number = (last?.number ?? 0) + 1;
      const {
        texts: [title = "", description = ""],
      } = await hideKeys(tx, ctx.vault, actor, [input.title, input.description ?? ""]);
      const row = await tx.db.task.create({
        data: {
          id: newId(),
          key: `${project.key}-${number}`,
          number,
          projectId: project.id,
          title: title.replace(/\s+/g, " "),
          description,
          attachments: JSON.stringify(files),
          status: "todo",
          assigneeId: assignee.id,
          author: JSON.stringify(authorOf(actor, origin)),
          originId: from?.conversationId,
          address: origin?.address,
          ...cause,
        },
      });
      await tx.db.dependency.createMany({
        data: prerequisites.map(({ id }) => ({ dependantId: row.id, prerequisiteId: id })),
      });
      await sendReceipt(tx, row, "created");
      announceTask(tx, row);
      return toTask(row, project, dependsOn);
    },
    { once: origin?.callId },
  );
}
