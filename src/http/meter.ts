import { z } from "zod";
import { requireConversation } from "../chat/conversations.ts";
import { changeOrgState, getOrgState } from "../flows/org-state.ts";
import { getLimits, orgBudget, setBudget, setLimits } from "../meter/budget.ts";
import { exportLedger } from "../meter/export.ts";
import { hoursAllowance, setHours } from "../meter/hours.ts";
import { reportHours } from "../meter/hours-report.ts";
import { costOfTurns } from "../meter/ledger.ts";
import { listBudgets } from "../meter/overview.ts";
import { getUsage, reportUsage } from "../meter/usage.ts";
import { listOf } from "../protocol/common.ts";
import {
  Budget,
  BudgetChange,
  BudgetStanding,
  ChannelLimitsChange,
  Hours,
  HoursReport,
  Limits,
  LimitsChange,
  OrgState,
  TurnCost,
  Usage,
  UsageRange,
  UsageReport,
} from "../protocol/meter.ts";
import { Handle } from "../protocol/org.ts";
import { IdParams, type Routes } from "./context.ts";
import { KeyParams } from "./projects.ts";

const Turns = z.object({
  turns: z
    .string()
    .transform((ids) => ids.split(","))
    .pipe(z.array(z.string()).max(100)),
});

const budgetOwners = [
  ["projects/:key", KeyParams, LimitsChange],
  ["projects/:key/agents/:handle", KeyParams.extend({ handle: Handle }), LimitsChange],
  ["channels/:channelId", z.object({ channelId: z.string() }), ChannelLimitsChange],
] as const;

export const meterRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/usage", { schema: { response: { 200: Usage } } }, () => getUsage(ctx));

  app.get(
    "/api/usage/report",
    { schema: { querystring: UsageRange, response: { 200: UsageReport } } },
    ({ actor, query }) => reportUsage(store, actor, query),
  );

  app.get("/api/usage/export", { schema: { querystring: UsageRange } }, async ({ actor, query }, reply) => {
    const { name, csv } = await exportLedger(store, actor, query);
    return reply
      .type("text/csv; charset=utf-8")
      .header("content-disposition", `attachment; filename="${name}"`)
      .send(csv);
  });

  app.get(
    "/api/conversations/:id/costs",
    { schema: { params: IdParams, querystring: Turns, response: { 200: listOf(TurnCost) } } },
    async ({ actor, params, query }) => ({
      items: await costOfTurns(store.read, (await requireConversation(store, actor, params.id)).id, query.turns),
    }),
  );

  app.get("/api/org", { schema: { response: { 200: OrgState } } }, () => getOrgState(store));

  app.patch("/api/org", { schema: { body: OrgState.partial(), response: { 200: OrgState } } }, ({ actor, body }) =>
    changeOrgState(store, actor, body),
  );

  app.get("/api/budgets", { schema: { response: { 200: listOf(BudgetStanding) } } }, async ({ actor }) => ({
    items: await listBudgets(store, actor),
  }));

  app.get("/api/budgets/org", { schema: { response: { 200: Budget } } }, () => orgBudget.get(store));

  app.put("/api/budgets/org", { schema: { body: BudgetChange, response: { 200: Budget } } }, ({ actor, body }) =>
    setBudget(store, actor, body),
  );

  for (const [path, params, body] of budgetOwners) {
    const response = { 200: Limits };
    app.get(`/api/budgets/${path}`, { schema: { params, response } }, (request) =>
      getLimits(store, request.actor, request.params),
    );
    app.put(`/api/budgets/${path}`, { schema: { params, body, response } }, (request) =>
      setLimits(store, request.actor, request.params, request.body),
    );
  }

  app.get("/api/hours", { schema: { response: { 200: Hours } } }, () => hoursAllowance.get(store));

  app.put("/api/hours", { schema: { body: Hours, response: { 200: Hours } } }, ({ actor, body }) =>
    setHours(store, actor, body),
  );

  app.get("/api/hours/report", { schema: { response: { 200: HoursReport } } }, ({ actor }) => reportHours(ctx, actor));
};
