import { type UseMutationResult, useQuery } from "@tanstack/react-query";
import type { ApprovalMode, ApprovalsHere } from "../../src/protocol/cards.ts";
import { api } from "../api/client.ts";
import { useAction, useApprovals } from "../api/queries.ts";
import { isNewThread } from "../threads/place.ts";
import { useStored } from "../ui/use-stored.ts";
import { setBrowserApprovals, useBrowserApprovals } from "./browser-approvals.ts";

export type Choice = { mode: ApprovalMode; reach: "saved" | "here" | "browser" };

type ApprovalChoice = {
  current: Choice;
  /** What a message from this browser should carry. The hub knows the other choices itself. */
  forMessage?: ApprovalMode;
  /** Whether a choice would stop the asking anywhere. */
  turnsAutoOn(choice: Choice): boolean;
  choose: UseMutationResult<void, Error, Choice>;
};

/** Where a new chat's own choice waits until there is a thread to give it to. */
export const earlyApprovalsKey = (conversationId: string): string => `approvals:${conversationId}`;

/** The nearest choice decides: this conversation's, the browser's, then the saved one, which does not reach into a run. */
export function useApprovalChoice(conversationId: string, isRun: boolean): ApprovalChoice {
  const path = `/conversations/${conversationId}/approvals`;
  const saved = useApprovals().data?.mode ?? "auto";
  const isNew = isNewThread(conversationId);
  const [early, setEarly] = useStored(earlyApprovalsKey(conversationId));
  const stored = useQuery({
    queryKey: [path],
    meta: { resources: ["person"] },
    queryFn: () => api<ApprovalsHere>("GET", path),
    enabled: !isNew,
  });
  const here = isNew ? ((early || null) as ApprovalMode | null) : stored.data?.mode;
  const inBrowser = useBrowserApprovals();
  // A wider choice clears the nearer ones, which would hide it.
  const choose = useAction(async ({ mode, reach }: Choice) => {
    if (reach === "saved") await api("PUT", "/approvals", { mode });
    if (isNew) setEarly(reach === "here" ? mode : "");
    else await api("PUT", path, { mode: reach === "here" ? mode : null });
    if (reach !== "here") setBrowserApprovals(reach === "browser" ? mode : undefined);
  }, "person");

  const fallback: Choice = isRun ? { mode: "auto", reach: "here" } : { mode: saved, reach: "saved" };
  const current: Choice = here
    ? { mode: here, reach: "here" }
    : inBrowser
      ? { mode: inBrowser, reach: "browser" }
      : fallback;
  return {
    current,
    // Until the conversation's own choice is known, only asking is safe.
    forMessage: here === null || (!here && inBrowser === "manual") ? inBrowser : undefined,
    turnsAutoOn: ({ mode, reach }) =>
      mode === "auto" && (reach === "here" ? [current.mode] : [current.mode, inBrowser, saved]).includes("manual"),
    choose,
  };
}
