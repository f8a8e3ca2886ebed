import { CircleSlash, KeyRound, LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { spelt } from "../../src/protocol/spelt.ts";
import { useMe } from "../api/queries.ts";
import { CommandsField, HostsField, secretIn, ValueFields } from "../secrets/secret-fields.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Form } from "../ui/form.tsx";
import type { CardProps } from "./card-props.ts";

export function SecretCard({
  card,
  outcome,
  settledText,
  answer,
  canWrite,
}: CardProps<"secret"> & { settledText?: string }): ReactNode {
  const { name, hasAccount, isTyped, hostsBefore, project } = card;
  const isMine = useMe().data?.id === card.personId && canWrite;
  const heading = (
    <h3 className="flex items-center gap-2 text-base font-medium">
      <KeyRound size={16} className="shrink-0 text-muted" />
      <span className="wrap-anywhere">
        {hasAccount ? "A sign-in" : "A key"} is needed: <span className="font-mono text-sm">{name}</span>
      </span>
    </h3>
  );
  if (outcome) {
    const isSaved = outcome.outcome === "answered";
    const Icon = isSaved ? LockKeyhole : CircleSlash;
    return (
      <>
        {heading}
        <p
          className={`flex items-center gap-1.5 text-xs font-medium wrap-anywhere ${isSaved ? "text-good" : "text-muted"}`}
        >
          <Icon size={14} className="shrink-0" /> {settledText}
        </p>
      </>
    );
  }
  const isBusy = answer.isPending || answer.isSuccess;
  return (
    <>
      <div>
        {heading}
        <p className="mt-0.5 whitespace-pre-wrap text-muted wrap-anywhere">{spelt(card.reason)}</p>
      </div>
      {isMine ? (
        <Form
          onSubmit={(fields) => answer.mutate({ secret: secretIn(fields) })}
          actions={
            <>
              <Button type="submit" look="primary" busy={isBusy}>
                Save to the vault
              </Button>
              <Button disabled={isBusy} onClick={() => answer.mutate({ decision: "refuse" })}>
                Decline
              </Button>
            </>
          }
        >
          {card.afterOutsideText && (
            <Callout tone="warn">
              This turn has read text from outside, which may be what asks. Check the hosts.
            </Callout>
          )}
          {hostsBefore && (
            <Callout tone="warn">
              This replaces {name}, which now goes to {hostsBefore.join(", ")}.
            </Callout>
          )}
          {isTyped && !hasAccount ? (
            <p>It is the key that you typed into chat.</p>
          ) : (
            <ValueFields hasAccount={hasAccount} />
          )}
          <HostsField hosts={card.hosts} />
          {card.forCommands && <CommandsField />}
          <p className="text-xs text-muted">
            Agents get only its name.{" "}
            {project
              ? `Every member of ${project} can have them use it.`
              : "It works only in your private conversations."}
          </p>
        </Form>
      ) : (
        <p className="text-muted">Waiting for the person who was asked.</p>
      )}
    </>
  );
}
