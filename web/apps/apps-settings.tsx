import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Section } from "../settings/section.tsx";
import { Loaded } from "../ui/states.tsx";
import { BridgeState } from "./bridge-state.tsx";
import { Channels } from "./channels.tsx";
import { Identities } from "./identities.tsx";
import { useBridges, useIsAdmin } from "./queries.ts";

export function AppsSettings(): ReactNode {
  const isAdmin = useIsAdmin();
  return (
    <Loaded query={useBridges()}>
      {(bridges) => {
        const inUse = bridges.filter(({ state }) => state !== "off");
        return (
          <>
            <Section
              title="Chat apps"
              about="Talk to the CEO from your phone, and bring it into your team's channels. No public address is needed."
            >
              <ul className="divide-y overflow-hidden rounded-lg border">
                {bridges.map((bridge) => (
                  <li key={bridge.app}>
                    <Link
                      href={`/settings/chat/${bridge.app}`}
                      className="flex items-center gap-3 px-3 py-2.5 -outline-offset-2 hover:bg-wash"
                    >
                      <span className="flex-1 text-sm font-medium">{bridge.label}</span>
                      <BridgeState bridge={bridge} />
                      <ChevronRight size={14} className="shrink-0 text-muted" />
                    </Link>
                  </li>
                ))}
              </ul>
            </Section>
            {inUse.length > 0 && <Identities bridges={inUse} />}
            {inUse.length > 0 && isAdmin && <Channels bridges={bridges} />}
          </>
        );
      }}
    </Loaded>
  );
}
