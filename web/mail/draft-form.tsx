import { Send } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type MouseEvent, type ReactNode, useId } from "react";
import type { Email, EmailContent } from "../../src/protocol/mail.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { isComposing } from "../ui/form.tsx";
import { WithSettingsLinks } from "../ui/settings-links.tsx";
import { useEdits } from "./use-edits.ts";

export const headerLabels = { to: "To", cc: "Cc", bcc: "Bcc", subject: "Subject" } as const;

const row = "grid grid-cols-[3.5rem_minmax(0,1fr)] items-baseline border-b";
const sendKeys = /Mac|iP/.test(navigator.platform) ? "⌘ Enter" : "Ctrl+Enter";

/** It is as tall as its text, so that no recipient and no line is scrolled out of sight. */
function GrowingBox({ value, className = "", ...rest }: ComponentProps<"textarea">): ReactNode {
  const shape = `col-start-1 row-start-1 min-w-0 rounded-md px-1.5 py-1.5 whitespace-pre-wrap wrap-anywhere pointer-coarse:text-[1rem] ${className}`;
  return (
    <div className="grid grid-cols-1">
      <div aria-hidden data-text={`${value} `} className={`${shape} invisible before:content-[attr(data-text)]`} />
      <textarea
        rows={1}
        value={value}
        className={`${shape} resize-none overflow-hidden -outline-offset-1 hover:bg-panel focus:bg-transparent`}
        {...rest}
      />
    </div>
  );
}

export function DraftForm({ email }: { email: Email }): ReactNode {
  const { focus } = useSurroundings();
  const { content, save, state, ...editing } = useEdits(email);
  const id = useId();
  const decide = useAction(async (verb: "send" | "discard") => {
    await save();
    await api("POST", `/emails/${email.id}/${verb}`, verb === "send" ? content : undefined);
    focus();
  }, "email");
  function edit(edits: Partial<EmailContent>): void {
    decide.reset();
    editing.edit(edits);
  }
  const isBusy = (verb: string): boolean => decide.isPending && decide.variables === verb;
  // This card folds up at the first click, so the second of a double click would land on the next one.
  const once = (verb: "send" | "discard") => (event: MouseEvent) =>
    event.detail < 2 && !decide.isPending && decide.mutate(verb);
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey) || isComposing(event)) return;
    event.preventDefault();
    if (!decide.isPending && !event.repeat) decide.mutate("send");
  }
  const problem = decide.error?.message ?? (state instanceof Error ? `Not saved. ${state.message}` : email.problem);

  return (
    <section
      aria-label={email.isReply ? "Reply to review" : "E-mail to review"}
      onKeyDown={onKeyDown}
      className="flex flex-col gap-2.5 rounded-xl border border-accent/50 bg-raised px-3.5 pt-2 pb-3.5 text-sm shadow-xs"
    >
      <div>
        <p className={row}>
          <span className="text-muted">From</span>
          <span className="p-1.5 text-muted wrap-anywhere">{email.from}</span>
        </p>
        {(Object.keys(headerLabels) as (keyof typeof headerLabels)[]).map((field) => (
          <div key={field} className={row}>
            <label htmlFor={id + field} className="text-muted">
              {headerLabels[field]}
            </label>
            <GrowingBox
              id={id + field}
              value={content[field]}
              readOnly={decide.isPending}
              {...(field === "subject"
                ? { className: "font-medium", maxLength: 500 }
                : { inputMode: "email", autoCapitalize: "off", spellCheck: false })}
              onKeyDown={(event) => event.key === "Enter" && !isComposing(event) && event.preventDefault()}
              onChange={({ target }) =>
                edit({ [field]: target.value.replace(/\n+/g, field === "subject" ? " " : ", ") })
              }
            />
          </div>
        ))}
        <div className="-mx-1.5 mt-1.5">
          <GrowingBox
            aria-label="Message"
            className="min-h-20"
            value={content.body}
            readOnly={decide.isPending}
            onChange={({ target }) => edit({ body: target.value })}
          />
        </div>
      </div>
      {problem ? (
        <Callout tone="bad">
          <WithSettingsLinks text={problem} />
        </Callout>
      ) : (
        email.isHeld && (
          <p className="text-xs text-muted">
            Review is off, but this one waits for you.{" "}
            <WithSettingsLinks text="Settings → Mail says when that happens." />
          </p>
        )
      )}
      <div className="flex flex-wrap items-center gap-2">
        <Button look="primary" icon={Send} busy={isBusy("send")} onClick={once("send")}>
          Send
        </Button>
        <Button look="quiet" busy={isBusy("discard")} onClick={once("discard")}>
          Discard
        </Button>
        <span className="ml-auto flex gap-3 text-xs text-muted">
          <output>{state === "saved" && "Saved"}</output>
          <span className="pointer-coarse:hidden max-sm:hidden">{sendKeys} sends</span>
        </span>
      </div>
    </section>
  );
}
