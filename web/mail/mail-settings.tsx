import { MailCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { MailAccount, Mailbox } from "../../src/protocol/mail.ts";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { CheckField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { MailboxForm } from "./mailbox-form.tsx";

export function MailSettings(): ReactNode {
  return (
    <Loaded query={useApi<Mailbox>("/mailbox", ["person"])}>
      {({ account, review }) => (
        <>
          <Section
            title="Your mailbox"
            about="Agents can search, read and write your e-mail, in your private chats only. What they read goes to the model, and they never see the password."
          >
            {account ? <Connected account={account} /> : <MailboxForm />}
          </Section>
          {account && <Review review={review} />}
        </>
      )}
    </Loaded>
  );
}

function Connected({ account }: { account: MailAccount }): ReactNode {
  const [doing, setDoing] = useState<"changing" | "disconnecting">();
  const disconnect = useAction(() => api("DELETE", "/mailbox"), "person");
  const done = (): void => setDoing(undefined);
  if (doing === "changing") return <MailboxForm account={account} onDone={done} />;
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-2 rounded-lg border px-3 py-2.5 text-sm">
      <MailCheck size={18} className="shrink-0 text-good" />
      <output className="min-w-0 flex-1 basis-48 wrap-anywhere">
        <span className="block font-medium">{account.address}</span>
        <span className="block text-xs text-muted">Connected to {account.imap.host}</span>
      </output>
      <div className="flex gap-1">
        <Button onClick={() => setDoing("changing")}>Change</Button>
        <Button look="quiet" onClick={() => setDoing("disconnecting")}>
          Disconnect
        </Button>
      </div>
      {doing === "disconnecting" && (
        <ConfirmDialog title="Disconnect this mailbox?" label="Disconnect" action={disconnect} onClose={done}>
          Cadre forgets the password for {account.address}. Your mail is not touched, and drafts stay in their chats.
        </ConfirmDialog>
      )}
    </div>
  );
}

function Review({ review }: { review: boolean }): ReactNode {
  const change = useAction((review: boolean) => api("PATCH", "/mailbox", { review }), "person");
  return (
    <Section title="Review" about="Each e-mail waits on a card for you to edit, send or discard, in any approval mode.">
      <CheckField
        label="Review e-mails before sending"
        aria-describedby="review-limits"
        checked={change.isPending ? change.variables : review}
        onChange={({ target }) => change.mutate(target.checked)}
      />
      <p id="review-limits" className="-mt-2 pl-6.5 text-sm text-muted">
        With this off, an e-mail goes as soon as it is written. It still waits if the agent has text in view that you
        did not write, such as a page, an e-mail, a file, a command's output or the summary of a long chat, since that
        could hold planted instructions. So do replies, revisions, and any past the tenth in one turn.
      </p>
      {change.error && <Callout tone="bad">{change.error.message}</Callout>}
    </Section>
  );
}
