import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { List } from "../../src/protocol/common.ts";
import type { TurnCost } from "../../src/protocol/meter.ts";
import { api } from "../api/client.ts";
import { count, exactDollars, fineDollars, tokensIn } from "../ui/format.ts";

/** Long enough for the log to be drawn first, and for all its replies to ask. */
const gatherMs = 50;
/** The most that the hub answers at once. */
const mostTurns = 100;

type Batch = { turnIds: string[]; answer: Promise<List<TurnCost>> };

/** By conversation, the request that has yet to go out. */
const gathering = new Map<string, Batch>();

function startBatch(conversationId: string): Batch {
  const turnIds: string[] = [];
  const answer = new Promise((resolve) => setTimeout(resolve, gatherMs)).then(() => {
    if (gathering.get(conversationId)?.turnIds === turnIds) gathering.delete(conversationId);
    return api<List<TurnCost>>("GET", `/conversations/${conversationId}/costs?turns=${turnIds.join()}`);
  });
  gathering.set(conversationId, { turnIds, answer });
  return { turnIds, answer };
}

async function fetchCost(conversationId: string, turnId: string): Promise<TurnCost | null> {
  const open = gathering.get(conversationId);
  const { turnIds, answer } = open && open.turnIds.length < mostTurns ? open : startBatch(conversationId);
  turnIds.push(turnId);
  return (await answer).items.find((cost) => cost.turnId === turnId) ?? null;
}

function detailOf({ costMicros, estimatedMicros, tokens }: TurnCost): string {
  const total = `${exactDollars(costMicros)} for ${count(tokensIn(tokens), "token")}`;
  const parts = `${tokens.output.toLocaleString()} written, ${tokens.cacheRead.toLocaleString()} read from cache`;
  const estimate =
    estimatedMicros > 0 ? ` The provider reported no usage for ${exactDollars(estimatedMicros)} of it.` : "";
  return `${total}: ${parts}.${estimate}`;
}

/** For a turn that is not running. One that waited for a person may go on, so nothing is kept once it is off show. */
export function TurnCostLabel({ conversationId, turnId }: { conversationId: string; turnId: string }): ReactNode {
  const { data: cost } = useQuery({
    queryKey: ["cost", conversationId, turnId],
    queryFn: () => fetchCost(conversationId, turnId),
    refetchOnMount: "always",
    gcTime: 0,
  });
  if (!cost) return null;
  return (
    <span title={detailOf(cost)} className="text-xs text-muted tabular-nums">
      {fineDollars(cost.costMicros)}
      {cost.estimatedMicros > 0 && " (estimated)"}
    </span>
  );
}
