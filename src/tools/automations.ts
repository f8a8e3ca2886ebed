import { z } from "zod";
import { personAudience } from "../access/rights.ts";
import type { ToolGroup } from "../agent/groups.ts";
import { defineTool, type Proposal, type ToolContext, type ToolResult } from "../agent/tool.ts";
import { changeAutomation, deleteAutomation, runNow } from "../automations/control.ts";
import { listAutomations, listFirings } from "../automations/read.ts";
import { definitionOf, requireAuthor, requireAutomation } from "../automations/rows.ts";
import { type Checked, checkDefinition, writeAutomation } from "../automations/save.ts";
import { describeSteps, describeTiming } from "../automations/wording.ts";
import { projectById } from "../org/directory.ts";
import { Definition, type Revision } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import { localTime } from "../protocol/schedules.ts";
import type { Automation } from "../store/generated/client.ts";

const seats = ["ceo", "chat"] as const;
const modes = ["automate"] as const;
const recentRuns = 5;

const Change = Definition.partial().extend({ id: z.string().optional() });
type Change = z.infer<typeof Change>;

const isPrivate = ({ conversation, actor }: ToolContext): boolean => conversation.audience === personAudience(actor.id);

/** Only the CEO reaches beyond its own project. */
function requireInReach({ seat, project }: ToolContext, key: string): void {
  if (seat !== "ceo" && key !== project.key)
    throw new CadreError("forbidden", `You work on ${project.key} only. The CEO can reach other projects.`);
}

async function requireOwn(ctx: ToolContext, id: string): Promise<{ row: Automation; definition: Definition }> {
  const row = await requireAutomation(ctx.store, ctx.actor, id);
  requireAuthor(ctx.actor, row);
  const definition = definitionOf(row, await projectById(ctx.store, row.projectId));
  requireInReach(ctx, definition.project);
  return { row, definition };
}

/** What a call's changes are made to: the conversation's last draft with that id, or else the one that is saved. */
async function baseOf(ctx: ToolContext, id?: string): Promise<{ row?: Automation | null; definition?: Definition }> {
  if (!id) return {};
  const last = ctx.entries.findLast(({ automation }) => automation?.id === id)?.automation;
  if (last && !last.isSaved)
    return { definition: last.definition, row: await ctx.store.read.automation.findUnique({ where: { id } }) };
  // Its steps would be shown to everyone here.
  if (!last && !isPrivate(ctx)) throw new CadreError("forbidden", "That one can be changed only in a private chat.");
  return requireOwn(ctx, id);
}

async function checkChange(ctx: ToolContext, { id, ...change }: Change): Promise<Checked & { id: string }> {
  const { row, definition } = await baseOf(ctx, id);
  const replacesTime = change.cron || change.at ? { cron: undefined, at: undefined } : {};
  // Someone who asks from a chat app expects to hear there.
  const fresh = { project: ctx.project.key, app: ctx.origin.address && ctx.conversation.app?.toLowerCase() };
  const { title, steps, ...rest } = { ...(definition ?? fresh), ...replacesTime, ...change };
  if (!title || !steps) throw new CadreError("invalid", "A new automation needs a title and steps.");
  requireInReach(ctx, rest.project);
  // The call's own id, so that a call which is run again makes no second one.
  return {
    id: id || ctx.origin.callId,
    ...(await checkDefinition(ctx.store, ctx.actor, { ...rest, title, steps }, row)),
  };
}

/** Work that an automation caused gets no say over automations, whatever has been allowed. */
async function proposalFor(ctx: ToolContext, sentence: string, action: string, what: string): Promise<Proposal> {
  const request = await ctx.store.read.request.findUnique({ where: { id: ctx.origin.cause.requestId } });
  const warning = request?.automationId
    ? "\n\nAn automation's own run is asking for this."
    : ctx.hasReadOutsideText && "\n\nThis turn has read text from outside, which may be where it came from.";
  return {
    kind: "automations",
    sentence,
    action,
    consequence: what + (warning || ""),
    isRisky: ctx.hasReadOutsideText,
    isPersonal: Boolean(request?.automationId),
  };
}

function resultFor(automation: Revision, opening: string, closing: string): ToolResult {
  const { id, definition, nextRunAt } = automation;
  return { text: `${opening} (id ${id}). ${describeTiming({ ...definition, nextRunAt })} ${closing}`, automation };
}

const saveAutomationTool = defineTool({
  name: "save_automation",
  description:
    'Save an automation, which then runs by itself. A new one needs title and steps. To change one or save a draft, give its id and only what changes: "" clears cron, at or app, and no events clears onTask.',
  input: Change,
  seats,
  modes,
  effect: "records",
  activity: "Saving an automation",
  describe: ({ title }) => ({ label: title ? `Saving the automation “${title}”` : "Saving an automation" }),
  async propose(input, ctx) {
    const { definition, nextRunAt } = await checkChange(ctx, input);
    const timing = describeTiming({ ...definition, nextRunAt: nextRunAt?.toISOString() });
    const what = `It will act in your name, in ${definition.project}. ${timing}\n\n${describeSteps(definition.steps)}`;
    return proposalFor(ctx, `Save the automation “${definition.title}”`, "Save it", what);
  },
  async run(ctx, input) {
    const { store, vault, actor, origin } = ctx;
    const checked = await checkChange(ctx, input);
    const saved = await store.write((tx) => writeAutomation(tx, vault, actor, checked.id, checked), {
      once: origin.callId,
    });
    const address = saved.definition.webhook
      ? " The webhook's address is on the automation's page in the web app."
      : "";
    const { isPaused } = await store.read.automation.findUniqueOrThrow({ where: { id: saved.id } });
    return resultFor(
      saved,
      isPaused ? "Saved, and still paused" : "Saved",
      `Tell the person when it runs, with the time zone.${address}`,
    );
  },
});

const draftAutomationTool = defineTool({
  name: "draft_automation",
  description:
    "Draw an automation on the canvas beside the chat, without saving it. It takes what save_automation does.",
  input: Change,
  seats: [],
  modes,
  effect: "records",
  staysInLog: true,
  activity: "Drawing up an automation",
  async run(ctx, input) {
    const { id, definition, nextRunAt } = await checkChange(ctx, input);
    const draft = { id, definition, isSaved: false, nextRunAt: nextRunAt?.toISOString() };
    return resultFor(draft, "Drawn, and not saved", "If you end your turn now, the person is offered Approve.");
  },
});

const readAutomationsTool = defineTool({
  name: "read_automations",
  description: "List the person's automations, or with id read one's steps and last runs.",
  input: z.object({ id: z.string().optional(), cursor: z.string().optional() }),
  seats,
  effect: "reads",
  activity: "Looking at automations",
  async run(ctx, { id, cursor }) {
    const { store, actor, seat } = ctx;
    if (!isPrivate(ctx)) throw new CadreError("forbidden", "A person's automations are read only in a private chat.");
    if (!id) {
      const project = seat === "ceo" ? undefined : ctx.project.key;
      const { items, next } = await listAutomations(store, actor, { project, cursor, onlyOwn: true });
      const lines = items.map(
        (one) =>
          `${one.id} ${JSON.stringify(one.title)} in ${one.project}${one.paused ? ", paused" : ""}. ${describeTiming(one)}`,
      );
      return [...lines, ...(next ? [`More with cursor ${next}.`] : [])].join("\n") || "There are none.";
    }
    const { row, definition } = await requireOwn(ctx, id);
    const runs = (await listFirings(store, actor, id)).items
      .slice(0, recentRuns)
      .map(({ dueAt, status, note = "" }) => `${localTime(dueAt, row.timeZone)}: ${status}. ${note}`.trim());
    const timing = row.isPaused
      ? "It is paused."
      : describeTiming({ ...definition, nextRunAt: row.nextRunAt?.toISOString() });
    return `${JSON.stringify(definition)}\n${timing}\nLast runs:\n${runs.join("\n") || "none"}`;
  },
});

const actions = {
  run: { verb: "Run", what: "It runs once, now.", done: "It is in line to run, and answers in its own thread." },
  pause: { verb: "Pause", what: "Nothing fires it until it is resumed.", done: "Paused." },
  resume: { verb: "Resume", what: "It will run by itself again.", done: "Resumed." },
  delete: { verb: "Delete", what: "Its history goes too. Its threads stay.", done: "Deleted." },
};

const controlAutomationTool = defineTool({
  name: "control_automation",
  description: "Run a saved automation now, or pause, resume or delete it.",
  input: z.object({ id: z.string(), action: z.enum(["run", "pause", "resume", "delete"]) }),
  seats,
  modes,
  effect: "records",
  activity: "Changing an automation",
  describe: ({ action }) => ({
    label: `${{ run: "Running", pause: "Pausing", resume: "Resuming", delete: "Deleting" }[action]} an automation`,
  }),
  async propose({ id, action }, ctx) {
    const { verb, what } = actions[action];
    const { title } = (await requireOwn(ctx, id)).row;
    const proposal = await proposalFor(ctx, `${verb} the automation “${title}”`, `${verb} it`, what);
    return action === "delete" ? { ...proposal, isRisky: true } : proposal;
  },
  async run(ctx, { id, action }) {
    const { store, actor, origin } = ctx;
    if (action === "run") await runNow(store, actor, id, origin);
    else if (action === "delete") await deleteAutomation(ctx, actor, id);
    else await changeAutomation(store, actor, id, { paused: action === "pause" });
    return actions[action].done;
  },
});

export const automationsGroup: ToolGroup = {
  name: "automations",
  summary: "reminders, schedules, webhooks",
  guide: `An automation is triggers and steps. Triggers: cron (five fields), or at (once, such as 2030-05-17T09:00); webhook; onTask. Leave timeZone out for the person's own, unless they name one or you count from the time now, which is given with its zone. Each step is an instruction to an agent who has not seen this chat, so make it stand alone. The last step's reply reaches the person in a thread, and in the chat app that app names (telegram, slack or discord; by default the one that they are asking from), so write no step to send it. For "only if", have the step stay quiet otherwise.`,
  tools: [saveAutomationTool, draftAutomationTool, readAutomationsTool, controlAutomationTool],
  modes,
};
