import { memo } from "react";
import type { CardAnswer } from "../../src/protocol/cards.ts";
import type { Entry } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { lazily } from "../shell/lazily.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { QuestionCard } from "./question-card.tsx";

const SecretCard = lazily(async () => (await import("./secret-card.tsx")).SecretCard);

/** `settled` is the later entry that says what became of the card. */
export const CardView = memo(({ entry: { card, text }, settled }: { entry: Entry; settled?: Entry }) => {
  const { id, kind, focus, ...surroundings } = useSurroundings();
  // A channel takes no messages from here, but its open cards can be answered.
  const canWrite = surroundings.canWrite || (kind === "channel" && !settled);
  const answer = useAction((body: CardAnswer) =>
    api("POST", `/conversations/${id}/cards/${card?.id}`, body).then(focus),
  );
  if (!card || card.kind === "settled") return null;
  const outcome = settled?.card?.kind === "settled" ? settled.card : undefined;
  const shared = { outcome, answer, canWrite };
  const wantsAnswer = canWrite && !outcome;
  return (
    <section
      aria-label={{ question: "Question", approval: "Approval", secret: "Secret" }[card.kind]}
      className={`flex flex-col gap-3 rounded-xl border bg-raised p-3.5 text-sm ${wantsAnswer ? "border-accent/50 shadow-xs" : ""}`}
    >
      {card.kind === "question" ? (
        <QuestionCard card={card} {...shared} />
      ) : card.kind === "secret" ? (
        <SecretCard card={card} settledText={settled?.text} {...shared} />
      ) : (
        <ApprovalCard card={card} sentence={text} {...shared} />
      )}
      {answer.error && (
        <p role="alert" className="text-bad">
          {answer.error.message}
        </p>
      )}
    </section>
  );
});
