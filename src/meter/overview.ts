import { isAdmin } from "../access/rights.ts";
import { visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { BudgetStanding, Period } from "../protocol/meter.ts";
import type { Store } from "../store/store.ts";
import { alertKey, isNear } from "./alerts.ts";
import { orgBudget, scopedBudgets } from "./budget.ts";
import { nextStartOf, today } from "./calendar.ts";
import { ceilingsOf, measure } from "./standings.ts";
import { nameOf } from "./wording.ts";

type Holder = Pick<BudgetStanding, "scope" | "project" | "agent" | "channelId"> & { owner: string };

async function holdersFor(store: Store, actor: Actor): Promise<Map<string, Holder>> {
  const holders = new Map<string, Holder>([["org", { scope: "org", owner: "The" }]]);
  for (const { id, key: project, agents } of await visibleProjects(store, actor)) {
    holders.set(`project:${id}`, { scope: "project", project, owner: `${project}'s` });
    for (const { id, handle: agent } of agents)
      holders.set(`agent:${id}`, { scope: "agent", project, agent, owner: `${project}/${agent}'s` });
  }
  const channels = isAdmin(actor) ? await store.read.person.findMany({ where: { channel: { status: "active" } } }) : [];
  for (const { id, name } of channels)
    holders.set(`actor:${id}`, { scope: "channel", channelId: id, owner: `${name}'s` });
  return holders;
}

/** Every limit that the actor may know of, as it stands. */
export async function listBudgets(store: Store, actor: Actor): Promise<BudgetStanding[]> {
  const [day, org, { byScope }] = await Promise.all([today(store), orgBudget.get(store), scopedBudgets(store)]);
  const holders = await holdersFor(store, actor);
  const ceilings = [...holders.keys()].flatMap((scope) =>
    ceilingsOf(scope, scope === "org" ? org : byScope.get(scope)),
  );
  const standings = await measure(store.read, ceilings, day);
  const keys = standings.map((standing) => alertKey(standing, "spent", day));
  const refused = new Set(
    (await store.read.budgetAlert.findMany({ where: { key: { in: keys } } })).map(({ key }) => key),
  );

  return standings.map((standing, index) => {
    const { unit, limit, spent } = standing;
    const { owner, ...holder } = holders.get(standing.scope) as Holder;
    const period = standing.period as Period;
    const level = spent >= limit || refused.has(keys[index] as string) ? "spent" : isNear(standing) ? "near" : "fine";
    return {
      ...holder,
      name: nameOf(owner, standing),
      period,
      unit,
      limit,
      spent,
      level,
      renewsOn: nextStartOf(period, day),
    };
  });
}
