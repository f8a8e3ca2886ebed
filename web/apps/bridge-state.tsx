import type { ReactNode } from "react";
import type { BridgeStatus } from "../../src/protocol/apps.ts";

const states: Record<BridgeStatus["state"], { words: string; dot: string }> = {
  off: { words: "Not set up", dot: "bg-edge" },
  connecting: { words: "Connecting", dot: "bg-warn animate-pulse" },
  connected: { words: "Connected", dot: "bg-good" },
  reconnecting: { words: "Reconnecting", dot: "bg-warn animate-pulse" },
  failed: { words: "Not working", dot: "bg-bad" },
};

export function BridgeState({ bridge: { state, bot } }: { bridge: BridgeStatus }): ReactNode {
  return (
    <output className="flex min-w-0 items-center gap-1.5 text-sm text-muted">
      <span aria-hidden className={`size-2 shrink-0 rounded-full ${states[state].dot}`} />
      <span className="truncate">
        {states[state].words}
        {state === "connected" && bot && ` as ${bot.name}`}
      </span>
    </output>
  );
}
