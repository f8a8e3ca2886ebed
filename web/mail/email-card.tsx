import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Email } from "../../src/protocol/mail.ts";
import { ApiError, api } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";
import { Loaded } from "../ui/states.tsx";
import { DraftForm } from "./draft-form.tsx";
import { EmailReceipt } from "./email-receipt.tsx";

/** In a fork `shownIn` is not the e-mail's own conversation, and then it is only shown. */
export function EmailCard({ id, shownIn }: { id: string; shownIn: string }): ReactNode {
  const path = `/emails/${id}`;
  const query = useQuery({
    queryKey: [path],
    // A restore changes it with no word of its own.
    refetchOnMount: "always",
    meta: { resources: ["email"] },
    async queryFn() {
      const email = await api<Email>("GET", path);
      // An answer that was on its way during a save is from before it.
      const known = queryClient.getQueryData<Email>([path]);
      return known && known.version > email.version ? known : email;
    },
  });
  if (query.error instanceof ApiError && query.error.status === 404)
    return <p className="text-sm text-muted">This e-mail was deleted with the conversation in which it was written.</p>;
  return (
    <Loaded query={query}>
      {(email) => {
        const isCopy = email.conversationId !== shownIn;
        return email.status === "draft" && !isCopy ? (
          <DraftForm email={email} />
        ) : (
          <EmailReceipt email={email} isCopy={isCopy} />
        );
      }}
    </Loaded>
  );
}
