import { Check, CircleSlash } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { CallKind, Decision } from "../../src/protocol/cards.ts";
import { spelt } from "../../src/protocol/spelt.ts";
import { useMe } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { Pre } from "../markdown/code.tsx";
import { lazily } from "../shell/lazily.tsx";
import { Button } from "../ui/button.tsx";
import { when } from "../ui/format.ts";
import { AutoWarning } from "./auto-warning.tsx";
import type { CardProps } from "./card-props.ts";
import { useApprovalChoice } from "./use-approval-choice.ts";

const CardFiles = lazily(async () => (await import("../skills/file-list.tsx")).CardFiles);

const kinds: Record<CallKind, string> = {
  commands: "commands",
  files: "file changes",
  merges: "merges",
  tasks: "tasks",
  projects: "new projects",
  memory: "memories",
  websites: "websites",
  skills: "skills",
  services: "connected services",
  automations: "automations",
  requests: "requests",
  secrets: "commands with secrets",
  mail: "e-mail reading",
};

/** A card can appear under the pointer, and a click that was meant for the last one must not allow it. */
const armingMs = 500;

const box = "rounded-lg border bg-panel px-3 py-2 whitespace-pre-wrap! wrap-anywhere";

export function ApprovalCard({
  card,
  sentence,
  outcome,
  answer,
  canWrite,
}: CardProps<"approval"> & { sentence: string }): ReactNode {
  const { id, kind } = useSurroundings();
  const isMine = useMe().data?.id === card.personId || kind === "channel";
  const { choose } = useApprovalChoice(id, kind === "run");
  const [isWarning, setWarning] = useState(false);
  const decide = (decision: Decision): void => answer.mutate({ decision });
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingMs);
    return () => clearTimeout(timer);
  }, []);
  const disabled = !isArmed || answer.isPending || answer.isSuccess;
  const wider = (label: string, onClick: () => void): ReactNode => (
    <button type="button" disabled={disabled} onClick={onClick} className="link py-0.5 text-left text-xs">
      {label}
    </button>
  );

  return (
    <>
      <div>
        <h3 className="text-base font-medium wrap-anywhere">{spelt(sentence)}</h3>
        {card.consequence && !outcome && (
          <p className="mt-0.5 whitespace-pre-wrap text-muted wrap-anywhere">{card.consequence}</p>
        )}
      </div>
      {card.command && (
        <Pre className={`${box} text-ink ${outcome ? "max-h-32" : ""}`}>{`$ ${spelt(card.command)}`}</Pre>
      )}
      {card.details && <Pre className={`${box} ${outcome ? "max-h-32" : "max-h-72"}`}>{spelt(card.details)}</Pre>}
      {card.files && <CardFiles files={card.files} opensFirst={!outcome} />}
      <div className="relative text-muted">
        {!outcome && <p className="absolute right-0 text-xs">Expires {when(card.expiresAt)}</p>}
        <details>
          <summary className="w-fit rounded-sm text-xs hover:text-ink">View details</summary>
          <Pre className={`${box} mt-2 max-h-72`}>{`${card.tool} ${spelt(JSON.stringify(card.input, null, 2))}`}</Pre>
        </details>
      </div>
      {outcome ? (
        <Verdict outcome={outcome} kind={kinds[card.callKind]} />
      ) : !isMine || !canWrite ? (
        <p className="text-muted">Waiting for the person who asked to decide.</p>
      ) : (
        <>
          <div className="flex flex-wrap items-center gap-2">
            <Button look="primary" disabled={disabled} onClick={() => decide("once")}>
              {card.action}
            </Button>
            <Button disabled={disabled} onClick={() => decide("refuse")}>
              Refuse
            </Button>
          </div>
          {!card.isPersonal && (
            <div className="flex flex-wrap gap-x-4 gap-y-0.5 border-t pt-2.5">
              {wider(`Allow ${kinds[card.callKind]} this turn`, () => decide("kind"))}
              {wider("Allow everything this turn", () => decide("turn"))}
              {kind !== "channel" &&
                !card.isRisky &&
                wider("Always allow, until the browser closes", () => setWarning(true))}
            </div>
          )}
        </>
      )}
      {isWarning && (
        <AutoWarning
          onClose={() => setWarning(false)}
          onConfirm={() => choose.mutate({ mode: "auto", reach: "browser" }, { onSettled: () => decide("turn") })}
        />
      )}
    </>
  );
}

function Verdict({
  outcome: { outcome, decision },
  kind,
}: {
  outcome: NonNullable<CardProps<"approval">["outcome"]>;
  kind: string;
}): ReactNode {
  const words = {
    allowed:
      decision === "turn"
        ? "Allowed, with everything else in that turn"
        : decision === "kind"
          ? `Allowed, with all ${kind} in that turn`
          : "Allowed once",
    answered: "Answered",
    refused: "Refused",
    expired: "Expired, so it was not done",
    superseded: "Refused by a new message",
    stopped: "Stopped, so it was not done",
  };
  const Icon = outcome === "allowed" ? Check : CircleSlash;
  return (
    <p
      className={`flex items-center gap-1.5 text-xs font-medium ${outcome === "allowed" ? "text-good" : "text-muted"}`}
    >
      <Icon size={14} /> {words[outcome]}
    </p>
  );
}
