import type { UseQueryResult } from "@tanstack/react-query";
import type { BudgetStanding, HoursReport, OrgState } from "../../src/protocol/meter.ts";
import { useApi, useList } from "../api/queries.ts";

export const useOrg = (): UseQueryResult<OrgState> => useApi("/org", ["budget"]);

/** It follows every charge, so it is for a page that shows the figures. */
export const useStandings = (): UseQueryResult<BudgetStanding[]> =>
  useList("/budgets", ["budget", "alert", "usage", "project", "channel"]);

/** It follows every tick of every sandbox. */
export const useHoursReport = (): UseQueryResult<HoursReport> => useApi("/hours/report", ["budget", "hours"]);
