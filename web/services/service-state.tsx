import type { ReactNode } from "react";
import type { Service } from "../../src/protocol/services.ts";

const dots = { untested: "bg-edge", working: "bg-good", sign_in: "bg-warn", failed: "bg-bad" };

export function stateWords({ state, toolCount }: Service): string {
  if (state === "working") return toolCount === 1 ? "1 tool" : `${toolCount} tools`;
  return { untested: "Not tested", sign_in: "Needs a sign-in", failed: "Not working" }[state];
}

export function ServiceState({ service, isTesting }: { service: Service; isTesting?: boolean }): ReactNode {
  return (
    <output className="flex shrink-0 items-center gap-1.5 text-sm text-muted">
      <span
        aria-hidden
        className={`size-2 rounded-full ${isTesting ? "animate-pulse bg-warn" : dots[service.state]}`}
      />
      {isTesting ? "Connecting" : stateWords(service)}
    </output>
  );
}
