import { Check, ShieldCheck, Zap } from "lucide-react";
import { memo, useState } from "react";
import type { ApprovalMode, ApprovalsHere } from "../../src/protocol/cards.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useApprovals } from "../api/queries.ts";
import { Popover } from "../ui/popover.tsx";
import { AutoWarning } from "./auto-warning.tsx";
import { setBrowserApprovals, useBrowserApprovals } from "./browser-approvals.ts";

const modes = {
  auto: { name: "Auto", about: "Act without asking", Icon: Zap },
  manual: { name: "Manual", about: "Ask before acting", Icon: ShieldCheck },
};
const reaches = { saved: "As my default", here: "In this conversation", browser: "Until the browser closes" };

type Choice = { mode: ApprovalMode; reach: keyof typeof reaches };

const entriesOf = <Key extends string, Value>(record: Record<Key, Value>): [Key, Value][] =>
  Object.entries(record) as [Key, Value][];

export const ApprovalsMenu = memo(({ conversationId, isRun }: { conversationId: string; isRun: boolean }) => {
  const path = `/conversations/${conversationId}/approvals`;
  const saved = useApprovals().data?.mode;
  const here = useApi<ApprovalsHere>(path, ["person"]).data?.mode;
  const inBrowser = useBrowserApprovals();
  const [unconfirmed, setUnconfirmed] = useState<Choice>();
  // A new choice clears those that would outrank it.
  const choose = useAction(async ({ mode, reach }: Choice) => {
    if (reach === "saved") await api("PUT", "/approvals", { mode });
    if (reach !== "browser") await api("PUT", path, { mode: reach === "here" ? mode : null });
    setBrowserApprovals(reach === "browser" ? mode : undefined);
  }, "person");

  const current: Choice = inBrowser
    ? { mode: inBrowser, reach: "browser" }
    : here
      ? { mode: here, reach: "here" }
      : { mode: (!isRun && saved) || "auto", reach: "saved" };
  const { name, Icon } = modes[current.mode];
  const turnsAutoOn = ({ mode, reach }: Choice): boolean =>
    mode === "auto" && (current.mode === "manual" || (reach !== "here" && saved === "manual"));
  const trigger = {
    "aria-label": `Approvals: ${name}`,
    className: `flex h-8 items-center gap-1.5 rounded-lg px-2 text-xs hover:bg-wash hover:text-ink ${choose.error ? "text-bad" : "text-muted"}`,
    title: choose.error?.message,
    children: (
      <>
        <Icon size={14} /> {name}
      </>
    ),
  };

  return (
    <>
      <Popover label="Approvals" trigger={trigger} className="bottom-full left-0 mb-1.5 w-64 p-1.5">
        {(close) =>
          entriesOf(modes).map(([mode, { name, about }]) => (
            <fieldset key={mode} className="not-first:mt-1.5 not-first:border-t not-first:pt-1.5">
              <legend className="float-left w-full px-2 py-1 text-sm font-medium">
                {name} <span className="ml-1 text-xs font-normal text-muted">{about}</span>
              </legend>
              {entriesOf(reaches)
                .filter(([reach]) => !isRun || reach !== "saved")
                .map(([reach, label]) => (
                  <button
                    key={reach}
                    type="button"
                    aria-pressed={mode === current.mode && reach === current.reach}
                    onClick={() => {
                      close();
                      (turnsAutoOn({ mode, reach }) ? setUnconfirmed : choose.mutate)({ mode, reach });
                    }}
                    className="group flex h-8 w-full items-center gap-2 rounded-lg px-2 text-sm hover:bg-wash"
                  >
                    <Check size={14} className="invisible text-accent group-aria-pressed:visible" />
                    {label}
                  </button>
                ))}
            </fieldset>
          ))
        }
      </Popover>
      {unconfirmed && (
        <AutoWarning onConfirm={() => choose.mutate(unconfirmed)} onClose={() => setUnconfirmed(undefined)} />
      )}
    </>
  );
});
