import type { UseMutationResult } from "@tanstack/react-query";
import type { Card, CardAnswer } from "../../src/protocol/cards.ts";

export type CardProps<Kind extends Card["kind"]> = {
  card: Extract<Card, { kind: Kind }>;
  outcome?: Extract<Card, { kind: "settled" }>;
  answer: UseMutationResult<void, Error, CardAnswer>;
  canWrite: boolean;
};
