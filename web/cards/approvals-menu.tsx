import { Check, type LucideIcon, ShieldCheck, Zap } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { Popover } from "../ui/popover.tsx";
import { AutoWarning } from "./auto-warning.tsx";
import { type Choice, useApprovalChoice } from "./use-approval-choice.ts";

const modes = {
  auto: { name: "Auto", about: "Act without asking", Icon: Zap },
  manual: { name: "Manual", about: "Ask before acting", Icon: ShieldCheck },
};
const reaches = { saved: "As my default", here: "In this conversation", browser: "Until the browser closes" };

const entriesOf = <Key extends string, Value>(record: Record<Key, Value>): [Key, Value][] =>
  Object.entries(record) as [Key, Value][];

type MenuParts = {
  name: string;
  Icon: LucideIcon;
  choices(close: () => void): ReactNode;
  /** The warning and the error, which outlast the menu. */
  aftermath: ReactNode;
};

/** A thread shows these inside its mode menu. */
export function useApprovalsMenu(conversationId: string, isRun: boolean): MenuParts {
  const { current, turnsAutoOn, choose } = useApprovalChoice(conversationId, isRun);
  const [unconfirmed, setUnconfirmed] = useState<Choice>();
  const { name, Icon } = modes[current.mode];
  return {
    name,
    Icon,
    choices: (close) =>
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
      )),
    aftermath: (
      <>
        {choose.error && (
          <p role="alert" className="absolute bottom-full left-2 mb-1.5 rounded-lg bg-page px-2 text-sm text-bad">
            It is still {name}. {choose.error.message}
          </p>
        )}
        {unconfirmed && (
          <AutoWarning onConfirm={() => choose.mutate(unconfirmed)} onClose={() => setUnconfirmed(undefined)} />
        )}
      </>
    ),
  };
}

export const ApprovalsMenu = memo(({ conversationId, isRun }: { conversationId: string; isRun: boolean }) => {
  const { name, Icon, choices, aftermath } = useApprovalsMenu(conversationId, isRun);
  const trigger = {
    "aria-label": `Approvals: ${name}`,
    className: "flex h-8 items-center gap-1.5 rounded-lg px-2 text-xs text-muted hover:bg-wash hover:text-ink",
    children: (
      <>
        <Icon size={14} /> {name}
      </>
    ),
  };

  return (
    <>
      <Popover label="Approvals" trigger={trigger} className="bottom-full left-0 mb-1.5 w-64 p-1.5">
        {choices}
      </Popover>
      {aftermath}
    </>
  );
});
