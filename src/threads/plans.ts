import { hash } from "node:crypto";
import { appendEntries, notice, readEntry } from "../chat/entries.ts";
import { authorOf, type ChatContext, submit } from "../chat/messages.ts";
import { beginRequest } from "../meter/requests.ts";
import { projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Plan, PlanDecision } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { paragraphs } from "../tasks/briefs.ts";
import { createTask } from "../tasks/create-task.ts";
import { requireThread } from "./threads.ts";

const indented = (text: string): string => text.replace(/\n(?=.)/g, "\n   ");

const assumed = ({ assumptions }: Plan): string | false =>
  assumptions.length > 0 && `Assumptions:\n${assumptions.map((text) => `- ${indented(text)}`).join("\n")}`;

export function planAsMarkdown(plan: Plan): string {
  const steps = plan.steps.map(
    ({ title, detail }, at) => `${at + 1}. ${indented(detail ? `${title}: ${detail}` : title)}`,
  );
  return paragraphs(`## ${plan.title}`, plan.summary, steps.join("\n"), assumed(plan));
}

/** Each starts when the one before is done. A task's agent sees only what is in it, so each carries the plan's gist. */
async function fileSteps(
  ctx: ChatContext,
  actor: Actor,
  { id: conversationId }: Conversation,
  { plan, project, once }: { plan: Plan; project: string; once: string },
): Promise<string[]> {
  const keys: string[] = [];
  for (const [at, { title, detail }] of plan.steps.entries()) {
    const place = `This is step ${at + 1} of ${plan.steps.length} in the plan “${plan.title}”.`;
    const description = paragraphs(detail, place, plan.summary, assumed(plan));
    const task = { project, title, description, dependsOn: keys.slice(-1) };
    keys.push((await createTask(ctx, actor, task, { conversationId, once: `${once}:${at}` })).key);
  }
  return keys;
}

/** The same decision again, as from a second press, does nothing more. */
export async function decidePlan(
  ctx: ChatContext,
  actor: Actor,
  { id, seq }: { id: string; seq: number },
  decision: PlanDecision,
): Promise<void> {
  const { store } = ctx;
  const thread = await requireThread(store, actor, id);
  const offered = (await readEntry(store.read, thread.id, seq))?.plan;
  if (!offered) throw new CadreError("not_found", "There is no plan there.");
  const { action } = decision;
  const edited: Plan | undefined =
    decision.plan &&
    JSON.parse(JSON.stringify(decision.plan), (_, value) => (typeof value === "string" ? maskKeys(value) : value));
  const plan = edited ?? offered;
  const planOutcome = { seq, action };
  const once = JSON.stringify([thread.id, thread.epoch, seq, hash("sha1", JSON.stringify(decision))]);

  if (action === "implement") {
    const message = {
      id: newId(),
      agentId: thread.agentId,
      author: authorOf(actor),
      text: edited ? `Implement the plan as I have edited it.\n\n${planAsMarkdown(edited)}` : "Implement this plan.",
      delivery: "queue" as const,
      choice: { mode: "agent" as const },
      extras: { planOutcome, todos: plan.steps.map(({ title }) => ({ text: title, status: "open" as const })) },
    };
    await store.write(async (tx) => submit(tx, actor, thread, { ...message, ...(await beginRequest(tx, actor.id)) }), {
      once,
    });
    return;
  }
  const project = decision.project ?? (await projectById(store, thread.projectId)).key;
  const filed = action === "file" && (await fileSteps(ctx, actor, thread, { plan, project, once })).join(", ");
  const draft = filed
    ? { ...notice("info", "plan", `The plan was filed as ${filed}.`), lasting: `Filing ${filed}` }
    : notice("info", "plan", "The plan was dismissed.");
  await store.write((tx) => appendEntries(tx, thread.id, [{ ...draft, planOutcome }]), { once });
}
