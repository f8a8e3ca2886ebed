import { BookText, CircleDot, type LucideIcon, MessageCircle, MessageSquareText } from "lucide-react";
import type { ReactNode } from "react";
import type { Marked, SearchHit } from "../../src/protocol/search.ts";
import { when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";
import type { Command } from "./commands.ts";

export const hitKinds: Record<SearchHit["kind"], { group: string; icon: LucideIcon }> = {
  task: { group: "Tasks", icon: CircleDot },
  document: { group: "Documents", icon: BookText },
  comment: { group: "Comments", icon: MessageSquareText },
  message: { group: "Messages", icon: MessageCircle },
};

export function CommandRow({
  icon: Icon,
  mark,
  name,
  where,
}: Pick<Command, "icon" | "mark" | "name" | "where">): ReactNode {
  return (
    <>
      {Icon ? <Icon size={16} className="mx-0.5 shrink-0 text-muted" /> : <Monogram name={mark ?? name} size="small" />}
      <span className="truncate">{name}</span>
      {where && <span className="truncate text-xs text-muted">{where}</span>}
    </>
  );
}

function Highlighted({ pieces }: { pieces: Marked }): ReactNode {
  return pieces.map(({ text, match }, index) =>
    match ? (
      <mark key={String(index)} className="rounded-xs bg-accent/18 text-ink">
        {text}
      </mark>
    ) : (
      text
    ),
  );
}

export function HitRow({ hit: { kind, project, title, snippet, author, at } }: { hit: SearchHit }): ReactNode {
  const { icon: Icon } = hitKinds[kind];
  return (
    <>
      <Icon size={16} className="m-0.5 shrink-0 self-start text-muted" />
      <span className="min-w-0 flex-1">
        <span className="flex items-baseline gap-2">
          <span className="line-clamp-2 wrap-anywhere">
            <Highlighted pieces={title} />
          </span>
          {(kind === "document" || kind === "message") && <span className="text-xs text-muted">{project}</span>}
          <time dateTime={at} className="ml-auto shrink-0 text-xs text-muted">
            {when(at)}
          </time>
        </span>
        <span className="line-clamp-2 text-xs text-muted wrap-anywhere">
          {author && `${author}: `}
          <Highlighted pieces={snippet} />
        </span>
      </span>
    </>
  );
}
