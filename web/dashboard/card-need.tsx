import { Mail, MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { CardNeed } from "../../src/protocol/overview.ts";
import { refresh } from "../api/queries.ts";
import { CardView } from "../cards/card-view.tsx";
import { ConversationContext, type Surroundings } from "../chat/conversation-context.ts";
import { LazyEmailCard } from "../mail/lazy-card.tsx";
import { NeedHeading } from "./need-heading.tsx";

/** The very card that its conversation shows. */
export function CardNeedView({ need: { conversation, entry, task } }: { need: CardNeed }): ReactNode {
  const { id, kind, project, title } = conversation;
  const isQuestion = entry.card?.kind === "question";
  // There is no composer here. A card asks for the focus to go back once it is answered, and then it leaves the list.
  const surroundings = useMemo(
    (): Surroundings => ({
      id,
      kind,
      agents: [],
      canWrite: true,
      draft() {},
      convert() {},
      focus: () => void refresh("conversation"),
    }),
    [id, kind],
  );
  return (
    <li className="flex flex-col gap-3 rounded-xl border bg-raised p-4 [&>section]:border-0 [&>section]:p-0 [&>section]:shadow-none">
      <NeedHeading
        icon={entry.emailId ? Mail : isQuestion ? MessageCircleQuestion : ShieldQuestion}
        label={`${entry.author.name} ${entry.emailId ? "has written an e-mail" : isQuestion ? "has a question" : entry.card?.kind === "secret" ? "asks for a secret" : "asks for approval"}`}
        at={entry.createdAt}
        href={task ? `/tasks/${task.key}` : `?chat=${id}`}
        code={task?.key ?? project}
        title={task?.title ?? (kind === "stream" ? `Chat with ${title}` : title)}
      />
      <ConversationContext value={surroundings}>
        {entry.emailId ? <LazyEmailCard id={entry.emailId} shownIn={id} /> : <CardView entry={entry} />}
      </ConversationContext>
    </li>
  );
}
