import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Notice } from "../../src/protocol/chat.ts";
import { Callout } from "../ui/callout.tsx";
import { WithSettingsLinks } from "../ui/settings-links.tsx";

export function NoticeLine({ text, notice }: { text: string; notice: Notice }): ReactNode {
  if (notice.level !== "error" && !notice.taskKey && notice.code !== "unreadable")
    return <p className="text-sm text-muted">{text}</p>;
  return (
    <Callout tone={notice.level === "error" ? "bad" : "warn"}>
      <WithSettingsLinks text={text} />{" "}
      {notice.taskKey && (
        <Link href={`/tasks/${notice.taskKey}`} className="link">
          Open {notice.taskKey}
        </Link>
      )}
    </Callout>
  );
}
