import { isAdmin } from "../access/rights.ts";
import { hideKeys, type KeyContext } from "../chat/keys.ts";
import { requireReach } from "../chat/relay.ts";
import { toTitle } from "../chat/titles.ts";
import { writeLimits } from "../meter/budget.ts";
import { orgTimeZone } from "../meter/calendar.ts";
import { headquartersKey, type ProjectWithRoster, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Definition, NewAutomation, Revision } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Automation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { projectForThread } from "../threads/threads.ts";
import {
  announceAutomation,
  noSuchAutomation,
  requireAuthor,
  requireAutomation,
  requireMayAutomate,
  type StoredStep,
} from "./rows.ts";
import { requireInstant, requireTimes } from "./schedule.ts";
import { dropSecret, issueSecret } from "./secrets.ts";

/** A definition that could be saved as it is. */
export type Checked = { definition: Definition; project: ProjectWithRoster; nextRunAt?: Date };

async function timeZoneOf(store: Store, { id }: Actor): Promise<string> {
  const person = await store.read.person.findUnique({ where: { id }, select: { timeZone: true } });
  return person?.timeZone ?? orgTimeZone.get(store);
}

/** What `before` has already is not held against it: a time that has passed since, or an app that is out of reach. */
export async function checkDefinition(
  store: Store,
  actor: Actor,
  { prompt, monthlyUsd: _, ...input }: NewAutomation,
  before?: Automation | null,
): Promise<Checked> {
  requireMayAutomate(actor);
  const project = await projectForThread(store, actor, input.project);
  if (before && before.projectId !== project.id)
    throw new CadreError("invalid", "project: An automation stays in its project. Make a new one there.");
  if (Boolean(prompt) === Boolean(input.steps)) throw new CadreError("invalid", "Give either prompt or steps.");
  const steps = input.steps ?? [{ prompt: prompt as string }];
  for (const { agent } of steps) if (agent) requireAgent(project, agent);
  const onTask = input.onTask?.events.length ? input.onTask : undefined;
  if (onTask?.assignee && project.key !== headquartersKey) requireAgent(project, onTask.assignee);
  const app = input.app || undefined;
  if (app && app !== before?.app) await requireReach(store.read, actor.id, app);

  const timeZone = input.timeZone ?? before?.timeZone ?? (await timeZoneOf(store, actor));
  const cron = input.cron || undefined;
  const at = input.at ? requireInstant(input.at, timeZone).toISOString() : undefined;
  const isAsBefore = at && !cron && at === before?.at?.toISOString();
  const [nextRunAt] = isAsBefore ? [before.nextRunAt ?? undefined] : await requireTimes({ cron, at, timeZone });
  const title = toTitle(input.title) || "Automation";
  const webhook = input.webhook || undefined;
  return {
    definition: { project: project.key, title, steps, cron, at, timeZone, webhook, onTask, app },
    project,
    nextRunAt,
  };
}

/** Anyone may lower theirs. Only an admin decides that more than the default is spent. */
export async function setMonthlyUsd(tx: Tx, actor: Actor, id: string, monthlyUsd: number): Promise<void> {
  const scope = `automation:${id}`;
  const before = await tx.db.budget.findUnique({ where: { scope } });
  const most = Math.max(limits.automation.monthlyUsd, before ? JSON.parse(before.limits).monthlyUsd : 0);
  if (monthlyUsd > most && !isAdmin(actor))
    throw new CadreError("forbidden", `Only an admin can give an automation more than $${most} a month.`);
  await writeLimits(tx, scope, { monthlyUsd });
}

/** Makes the automation with this id, or changes it. */
export async function writeAutomation(
  tx: Tx,
  vault: Vault,
  actor: Actor,
  id: string,
  { definition, project, nextRunAt }: Checked,
): Promise<Revision> {
  const before = await tx.db.automation.findUnique({ where: { id } });
  if (before) requireAuthor(actor, before);
  else if ((await tx.db.automation.count({ where: { authorId: actor.id } })) >= limits.automation.ofOnePerson)
    throw new CadreError("limit_reached", `One person can have ${limits.automation.ofOnePerson} automations.`);

  const { title, cron = null, at = null, timeZone, webhook, onTask, app = null } = definition;
  const { texts } = await hideKeys(
    tx,
    vault,
    actor,
    definition.steps.map(({ prompt }) => prompt),
  );
  const steps = definition.steps.map(
    ({ agent }, index): StoredStep => ({
      prompt: texts[index] as string,
      agentId: agent && requireAgent(project, agent).id,
    }),
  );
  // A time that is due but not yet claimed outlasts a change to something else.
  const keepsTime = before?.cron === cron && before.timeZone === timeZone && (before.at?.toISOString() ?? null) === at;
  const fields = {
    ...{ title, cron, at, timeZone, app },
    steps: JSON.stringify(steps),
    onTask: onTask ? JSON.stringify(onTask) : null,
    nextRunAt: keepsTime ? undefined : before?.isPaused ? null : (nextRunAt ?? null),
  };
  const row = await tx.db.automation.upsert({
    where: { id },
    create: { id, projectId: project.id, authorId: actor.id, ...fields },
    update: fields,
  });
  if (!before) await setMonthlyUsd(tx, actor, id, limits.automation.monthlyUsd);
  if (webhook && !row.secretHash) await issueSecret(tx, vault, id);
  if (!webhook && row.secretHash) await dropSecret(tx, vault, id);
  announceAutomation(tx, row);
  return { id, definition, isSaved: true, nextRunAt: row.nextRunAt?.toISOString() };
}

/** Makes one, or with `id` replaces what that one is. Returns its id. */
export async function saveAutomation(
  { store, vault }: KeyContext,
  actor: Actor,
  input: NewAutomation,
  id?: string,
): Promise<string> {
  const before = id === undefined ? undefined : await requireAutomation(store, actor, id);
  if (before) requireAuthor(actor, before);
  const checked = await checkDefinition(store, actor, input, before);
  return store.write(async (tx) => {
    if (before && !(await tx.db.automation.count({ where: { id } }))) throw noSuchAutomation();
    const saved = await writeAutomation(tx, vault, actor, id ?? newId(), checked);
    if (input.monthlyUsd !== undefined) await setMonthlyUsd(tx, actor, saved.id, input.monthlyUsd);
    return saved.id;
  });
}
