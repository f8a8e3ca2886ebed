import { ScanEye } from "lucide-react";
import type { ReactNode } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { FoldedQuote } from "../chat/folded-quote.tsx";
import { when } from "../ui/format.ts";

/** What began a round. The rest of its message is for the agent. */
export function RoundLine({ entry: { round, outside, createdAt } }: { entry: Entry }): ReactNode {
  return (
    <div className="mt-3 flex flex-col gap-1 pl-9.5">
      <p className="relative text-sm">
        <ScanEye size={15} className="absolute top-0.5 -left-8 text-muted" />
        <span className="font-medium">Round {round?.number}</span>{" "}
        <span className="text-muted">· {round?.headline}</span>{" "}
        <time dateTime={createdAt} className="ml-1 text-xs whitespace-nowrap text-muted">
          {when(createdAt)}
        </time>
      </p>
      {outside && <FoldedQuote label="What was seen" text={outside.text} />}
    </div>
  );
}
