import { useQuery } from "@tanstack/react-query";
import { memo, useEffect, useState } from "react";
import type { ContextUse } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Gauge } from "../ui/gauge.tsx";
import { Popover } from "../ui/popover.tsx";
import { MemoryDialog } from "./memory-dialog.tsx";

type Props = { conversationId: string; hasMemory: boolean; isWorking: boolean };

/** Measuring means reading the history, which should not hold up the page that has just asked for it. */
const settleMs = 300;

const tokens = (count: number): string => count.toLocaleString("en-US", { notation: "compact" });

/** How full the agent's context is, with the ways to do something about it. */
export const ContextGauge = memo(({ conversationId, hasMemory, isWorking }: Props) => {
  const path = `/conversations/${conversationId}`;
  const [hasSettled, setSettled] = useState(false);
  const [showsMemory, setShowsMemory] = useState(false);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is measured again whenever a turn begins or ends
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), settleMs);
    return () => {
      clearTimeout(timer);
      setSettled(false);
    };
  }, [isWorking]);
  const { data: use } = useQuery({
    queryKey: [`${path}/context`],
    queryFn: () => api<ContextUse>("GET", `${path}/context`),
    meta: { resources: ["context", "memory", "provider"] },
    enabled: hasSettled,
    staleTime: 0,
  });
  const compact = useAction(() => api("POST", `${path}/compact`), "context");

  const percent = use ? Math.max(1, Math.round((100 * use.usedTokens) / use.limitTokens)) : 0;
  const isCompacting = compact.isPending || use?.compacting;
  const trigger = {
    "aria-label": use ? `Context: ${percent}% in use` : "Context",
    className:
      "flex h-8 items-center gap-1.5 rounded-lg px-2 text-xs text-muted tabular-nums hover:bg-wash hover:text-ink",
    children: (
      <>
        <svg
          aria-hidden
          viewBox="0 0 16 16"
          className={`size-3.5 -rotate-90 fill-none stroke-[2.5] ${isCompacting ? "animate-spin" : ""}`}
        >
          <circle cx="8" cy="8" r="6.5" className="stroke-edge" />
          <circle cx="8" cy="8" r="6.5" pathLength="100" strokeDasharray={`${percent} 100`} className="stroke-accent" />
        </svg>
        {use && `${percent}%`}
      </>
    ),
  };

  return (
    <>
      <Popover
        label="Context"
        trigger={trigger}
        className="bottom-full left-0 mb-1.5 flex w-76 max-w-full flex-col gap-2.5 p-3.5 text-sm"
      >
        {(close) => (
          <>
            {use && (
              <>
                <p className="flex justify-between font-medium">
                  {percent}% of the context in use
                  <span className="font-normal text-muted tabular-nums">
                    {tokens(use.usedTokens)} / {tokens(use.limitTokens)}
                  </span>
                </p>
                <Gauge used={use.usedTokens} limit={use.limitTokens} />
              </>
            )}
            <p className="text-muted">
              As it fills, older messages are folded into a summary. Nothing is deleted, and the agent can search all of
              it.
            </p>
            {compact.error && (
              <p role="alert" className="text-bad">
                {compact.error.message}
              </p>
            )}
            <div className="flex items-center gap-1.5">
              <Button busy={isCompacting} onClick={() => compact.mutate()}>
                Compact now
              </Button>
              {hasMemory && (
                <Button
                  look="quiet"
                  onClick={() => {
                    close();
                    setShowsMemory(true);
                  }}
                >
                  Memory
                </Button>
              )}
              <output className="ml-auto text-good">{compact.isSuccess && "Compacted"}</output>
            </div>
          </>
        )}
      </Popover>
      {showsMemory && <MemoryDialog conversationId={conversationId} onClose={() => setShowsMemory(false)} />}
    </>
  );
});
