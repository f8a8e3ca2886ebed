import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Notice } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { WithSettingsLinks } from "../ui/settings-links.tsx";
import { useSurroundings } from "./conversation-context.ts";

export function NoticeLine({ text, notice }: { text: string; notice: Notice }): ReactNode {
  if (notice.level !== "error" && !notice.taskKey && notice.code !== "unreadable")
    return <p className="text-sm text-muted">{text}</p>;
  return (
    <Callout tone={notice.level === "error" ? "bad" : "warn"}>
      <WithSettingsLinks text={text} /> {notice.deliveryId && <Retry deliveryId={notice.deliveryId} />}
      {notice.automationId && (
        <Link href={`/automations/${notice.automationId}`} className="link">
          Open it
        </Link>
      )}
      {notice.taskKey && (
        <Link href={`/tasks/${notice.taskKey}`} className="link">
          Open {notice.taskKey}
        </Link>
      )}
    </Callout>
  );
}

function Retry({ deliveryId }: { deliveryId: string }): ReactNode {
  const { id } = useSurroundings();
  const retry = useAction(() => api("POST", `/conversations/${id}/deliveries/${deliveryId}/retry`));
  return (
    <div className="mt-2 flex items-center gap-3">
      <Button icon={RotateCw} busy={retry.isPending} disabled={retry.isSuccess} onClick={() => retry.mutate()}>
        Retry
      </Button>
      <output className="text-muted">{retry.isSuccess ? "Sending it again" : retry.error?.message}</output>
    </div>
  );
}
