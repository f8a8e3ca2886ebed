import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Channel } from "../../src/protocol/apps.ts";
import type { List } from "../../src/protocol/common.ts";
import { api } from "../api/client.ts";
import { useBudget, useProjects } from "../api/queries.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { AmountsForm } from "../budgets/amounts-form.tsx";
import { BudgetList } from "../budgets/budget-list.tsx";
import { fieldsOf, type Holder, holdersIn, org, pathOf } from "../budgets/holders.ts";
import { PauseSwitch, TimeZoneSection } from "../budgets/org-sections.tsx";
import { useOrg } from "../budgets/queries.ts";
import { ResumeAll } from "../budgets/resume-all.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

/** Only an admin may know of channels' budgets. */
function useChannelHolders(): Holder[] {
  const { data: channels = [] } = useQuery({
    queryKey: ["channels-with-budgets"],
    meta: { resources: ["channel"] },
    enabled: useIsAdmin() === true,
    queryFn: async () => (await api<List<Channel>>("GET", "/channels")).items,
  });
  return channels
    .filter(({ status }) => status === "active")
    .map(({ id, title }) => ({ path: pathOf({ channelId: id }), name: title, scope: "channel" }));
}

export function BudgetSettings(): ReactNode {
  const budget = useBudget();
  const holders = [...(useProjects().data ?? []).flatMap(holdersIn), ...useChannelHolders()];
  return (
    <Loaded query={useOrg()}>
      {({ paused, timeZone }) => (
        <>
          <PauseSwitch paused={paused} />
          <Section title="The org's budget" about="Ceilings, not alarms: a call that might pass one is not made.">
            <BudgetList holders={[org]} />
            <Loaded query={budget}>
              {(saved) => (
                <AmountsForm
                  fields={fieldsOf(org)}
                  saved={saved}
                  onSave={(change) => api("PUT", org.path, change)}
                  moreActions={
                    <Link href="/usage" className="link ml-auto text-sm">
                      See what it went on
                    </Link>
                  }
                />
              )}
            </Loaded>
          </Section>
          <Section
            title="Projects, agents and channels"
            about="These apply on top of the org's. Chat counts against the agent's project, and the CEO's against HQ."
          >
            <BudgetList holders={holders} none="None has a budget of its own yet." />
          </Section>
          <TimeZoneSection timeZone={timeZone} />
          <ResumeAll />
        </>
      )}
    </Loaded>
  );
}
