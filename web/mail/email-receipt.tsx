import { ChevronRight, CircleCheck, CircleHelp, CircleSlash, LoaderCircle, Mail } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Email } from "../../src/protocol/mail.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { threadPath } from "../threads/place.ts";
import { Button } from "../ui/button.tsx";
import { when } from "../ui/format.ts";
import { OutsideButton } from "../ui/link-button.tsx";
import { headerLabels } from "./draft-form.tsx";

const marks = {
  draft: { Icon: Mail, words: "Draft", tone: "text-muted" },
  sending: { Icon: LoaderCircle, words: "Sending", tone: "animate-spin text-muted" },
  sent: { Icon: CircleCheck, words: "Sent", tone: "text-good" },
  unconfirmed: { Icon: CircleHelp, words: "Not confirmed", tone: "text-warn" },
  discarded: { Icon: CircleSlash, words: "Discarded", tone: "text-muted" },
  replaced: { Icon: CircleSlash, words: "Replaced", tone: "text-muted" },
  set_aside: { Icon: CircleSlash, words: "Set aside", tone: "text-muted" },
};

const part = "flex flex-col items-start gap-2 border-t py-2.5 pr-3 pl-3 wrap-anywhere sm:pl-9.5";

/** One line, which opens to the whole e-mail. */
export function EmailReceipt({ email, isCopy }: { email: Email; isCopy: boolean }): ReactNode {
  const { id, status, problem, url, sentAt } = email;
  const { Icon, words, tone } = marks[status];
  const [isOpen, setOpen] = useState(false);
  const reopen = useAction(() => api("POST", `/emails/${id}/reopen`), "email");
  const reopener = (label: string): ReactNode =>
    !isCopy && (
      <>
        <Button busy={reopen.isPending} onClick={() => reopen.mutate()}>
          {label}
        </Button>
        {reopen.error && <p className="text-bad">{reopen.error.message}</p>}
      </>
    );
  const headers = Object.entries({ from: "From", ...headerLabels }) as [keyof typeof headerLabels | "from", string][];

  return (
    <section
      aria-label="E-mail"
      className={`overflow-hidden rounded-lg border bg-raised text-sm ${problem ? "border-warn/40" : ""}`}
    >
      <div className="flex items-center">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={({ detail }) => detail < 2 && setOpen(!isOpen)}
          className="flex min-w-0 flex-1 items-center gap-2.5 px-3 py-2 text-left -outline-offset-2 hover:bg-wash"
        >
          <Icon size={16} className={`shrink-0 ${tone}`} />
          <span className="shrink-0 font-medium">{words}</span>
          <span className="flex-1 truncate text-muted">
            {email.subject || "(no subject)"} · {email.to || email.cc || email.bcc}
          </span>
          {sentAt && <span className="shrink-0 text-xs text-muted max-sm:hidden">{when(sentAt)}</span>}
          <ChevronRight size={14} className={`shrink-0 text-muted ${isOpen ? "rotate-90" : ""}`} />
        </button>
        {url && status !== "sending" && (
          <OutsideButton href={url} className="link mr-3 ml-1 flex shrink-0 items-center gap-0.5 py-1 text-xs">
            Open in Gmail
          </OutsideButton>
        )}
      </div>
      {isOpen && (
        <div className={part}>
          <dl className="grid grid-cols-[3.5rem_minmax(0,1fr)] gap-x-1.5">
            {headers.map(
              ([field, label]) =>
                email[field] && (
                  <Fragment key={field}>
                    <dt className="text-muted">{label}</dt>
                    <dd>{email[field]}</dd>
                  </Fragment>
                ),
            )}
          </dl>
          <p className="whitespace-pre-wrap">{email.body}</p>
          {status === "discarded" && reopener("Make it a draft again")}
        </div>
      )}
      {problem && (
        <div className={part}>
          <p role="alert" className="whitespace-pre-wrap">
            {problem}
          </p>
          {status === "unconfirmed" && reopener("It did not go: reopen")}
        </div>
      )}
      {isCopy && status === "draft" && (
        <p className={`${part} text-muted`}>
          <Link href={threadPath(email.conversationId)} className="link">
            Send it from the thread in which it was written
          </Link>
        </p>
      )}
    </section>
  );
}
