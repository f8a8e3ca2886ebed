import { z } from "zod";
import { defineTool } from "../agent/tool.ts";
import { appendEntries } from "../chat/entries.ts";
import { actingModes } from "../protocol/modes.ts";
import { Handle, ProjectKey } from "../protocol/org.ts";
import { mergeBatch, requireSubagent } from "../threads/delegates.ts";
import { askProject, sendSubagent } from "../threads/delegating.ts";
import { filesFor } from "./scope.ts";

const errand = { title: z.string().trim().min(1).max(200), brief: z.string().trim().min(1).max(50_000) };

const carryOn = "Its report will wake you, so do other work or end your reply. Do not wait or poll.";

export const delegateTool = defineTool({
  name: "delegate",
  description:
    "Send a subagent to do one part of the work in the background. Several run at once. It has your files and this message's attachments, and knows only its brief. With changesFiles it can also write and run commands, on a branch of its own.",
  input: z.object({ ...errand, changesFiles: z.boolean().optional(), agent: Handle.optional() }),
  seats: [],
  modes: actingModes,
  effect: "records",
  staysInLog: true,
  activity: "Sending a subagent",
  describe: ({ title }) => ({ label: `Sending a subagent: ${title}` }),
  propose: ({ title }) => ({
    kind: "tasks",
    sentence: `Send a subagent: “${title}”`,
    action: "Send it",
    consequence: "It works in the background, within this request's budget, and asks for its own approvals.",
  }),
  async run(ctx, { changesFiles = false, ...input }) {
    const delegate = await sendSubagent(ctx, ctx.actor, ctx.origin, { ...input, changesFiles, attachments: ctx.sent });
    return { text: `Sent, as ${delegate.id}. ${carryOn}`, delegate };
  },
});

export const applySubagentTool = defineTool({
  name: "apply_subagent",
  description: "Merge the files that a subagent changed into yours, once it has reported.",
  input: z.object({ id: z.string() }),
  seats: [],
  modes: actingModes,
  effect: "records",
  staysInLog: true,
  activity: "Applying a subagent's changes",
  propose: () => ({ kind: "files", sentence: "Apply a subagent's changes to the files", action: "Apply them" }),
  async run(ctx, { id }) {
    const { store, repositories, project, origin } = ctx;
    const threadId = origin.conversationId;
    const work = await requireSubagent(store.read, threadId, id);
    const checkout = await filesFor(ctx);
    const files = { repository: await repositories.open(project.id), head: await checkout.commit(), threadId };
    const merged = await mergeBatch(store.read, files, work, "applied");
    if (!merged) return "They are applied already.";
    const { draft, conflicts } = merged;
    await store.write((tx) => appendEntries(tx, threadId, [draft], origin.turnId));
    await checkout.moveTo(draft.commit);
    const text =
      conflicts.length > 0 ? `Applied, with conflict markers to settle in: ${conflicts.join(", ")}` : "Applied.";
    return { text, commit: draft.commit };
  },
});

export const askProjectTool = defineTool({
  name: "ask_project",
  description:
    "Ask another project's Captain, as when the person writes @KEY. It answers in a linked thread, and knows only your brief.",
  input: z.object({ project: ProjectKey, ...errand }),
  seats: [],
  modes: actingModes,
  effect: "records",
  activity: "Asking another project",
  describe: ({ project, title }) => ({ label: `Asking ${project}: ${title}` }),
  propose: ({ project, title }) => ({ kind: "tasks", sentence: `Ask ${project}'s Captain: “${title}”`, action: "Ask" }),
  async run(ctx, input) {
    const delegate = await askProject(ctx, ctx.actor, ctx.origin, { ...input, attachments: ctx.sent });
    return { text: `Asked. ${carryOn}`, delegate };
  },
});
