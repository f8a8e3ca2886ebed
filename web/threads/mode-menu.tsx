import {
  Check,
  ChevronLeft,
  ChevronRight,
  Clock,
  Feather,
  Layers,
  ListTodo,
  type LucideIcon,
  MessageCircleQuestion,
  ScanEye,
  ShieldCheck,
  Wrench,
} from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { acts, type Mode } from "../../src/protocol/modes.ts";
import type { Choice } from "../../src/protocol/threads.ts";
import { useApprovalsMenu } from "../cards/approvals-menu.tsx";
import { useSurroundings } from "../chat/conversation-context.ts";
import { useRights } from "../org/queries.ts";
import { Popover } from "../ui/popover.tsx";
import { choiceToSend, modesFor, pick, useChoice } from "./use-choice.ts";

const facts: Record<Mode, { name: string; about: string; Icon: LucideIcon }> = {
  ask: { name: "Ask", about: "Reads, and changes nothing", Icon: MessageCircleQuestion },
  plan: { name: "Plan", about: "Proposes steps for you to approve", Icon: ListTodo },
  agent: { name: "Agent", about: "Edits files and runs commands", Icon: Wrench },
  deep: { name: "Deep", about: "Checks off a long job, item by item", Icon: Layers },
  focus: { name: "Focus", about: "Watches a screen, a command or a log", Icon: ScanEye },
  light: { name: "Light", about: "Only talks, and costs the least", Icon: Feather },
  automate: { name: "Automate", about: "Builds what runs by itself", Icon: Clock },
};

const row =
  "group flex h-8 w-full items-center gap-2 rounded-lg px-2 text-sm -outline-offset-2 hover:bg-wash pointer-coarse:h-10";

const focusChosen = (list: HTMLElement | null): void =>
  list?.querySelector<HTMLElement>("[aria-pressed=true]")?.focus();

function stepWithArrows(event: KeyboardEvent): void {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + by) % buttons.length)?.focus();
}

export function ModeMenu({ thread }: { thread: Conversation }): ReactNode {
  useChoice(thread);
  const { mayChange } = useRights();
  const { mode } = choiceToSend(thread, mayChange);
  const approvals = useApprovalsMenu(thread.id, false);
  const { name, Icon } = facts[mode];
  const focus = thread.choice?.focus;
  const asksFirst = (acts(mode) || focus === "executes") && approvals.name === "Manual";
  const trigger = {
    "aria-label": `Mode: ${name}${asksFirst ? ", asking before it acts" : ""}`,
    className: "flex h-8 shrink-0 items-center gap-1.5 rounded-lg px-2 text-xs text-muted hover:bg-wash hover:text-ink",
    children: (
      <>
        <Icon size={14} /> {name} {asksFirst && <ShieldCheck size={13} />}
      </>
    ),
  };
  return (
    <>
      <Popover label="Mode" trigger={trigger} className="bottom-full left-0 mb-1.5 w-92 max-w-full p-1.5">
        {(close) => (
          <Choices
            current={mode}
            offered={focus ? [mode] : modesFor(mayChange)}
            focus={focus}
            approvals={approvals}
            onPick={(next) => pick(thread.id, { mode: next })}
            close={close}
          />
        )}
      </Popover>
      {approvals.aftermath}
    </>
  );
}

type Props = {
  current: Mode;
  offered: Mode[];
  focus: Choice["focus"];
  approvals: ReturnType<typeof useApprovalsMenu>;
  onPick(mode: Mode): void;
  close(): void;
};

function Choices({ current, offered, focus: lock, approvals, onPick, close }: Props): ReactNode {
  const { focus } = useSurroundings();
  const [showsApprovals, setShowsApprovals] = useState(false);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only moves the focus among its buttons
    <div key={String(showsApprovals)} ref={focusChosen} onKeyDown={stepWithArrows}>
      {showsApprovals ? (
        <>
          <button type="button" className={`${row} text-muted`} onClick={() => setShowsApprovals(false)}>
            <ChevronLeft size={14} /> Modes
          </button>
          {approvals.choices(close)}
        </>
      ) : (
        <>
          {offered.map((mode) => {
            const { name, about, Icon } = facts[mode];
            return (
              <button
                key={mode}
                type="button"
                aria-pressed={mode === current}
                className={row}
                onClick={() => {
                  onPick(mode);
                  close();
                  focus();
                }}
              >
                <Icon size={14} className="shrink-0 text-muted" />
                <span className="w-16 shrink-0 text-left font-medium">{name}</span>{" "}
                <span className="flex-1 truncate text-left text-xs text-muted">{about}</span>
                <Check size={14} className="invisible shrink-0 text-accent group-aria-pressed:visible" />
              </button>
            );
          })}
          {lock && <p className="px-2 py-1 text-xs text-muted">Select End focus to choose another mode.</p>}
          {(acts(current) || lock === "executes") && (
            <div className="mt-1.5 border-t pt-1.5">
              <button type="button" className={row} onClick={() => setShowsApprovals(true)}>
                <approvals.Icon size={14} className="text-muted" />
                <span className="flex-1 text-left font-medium">Approvals</span>{" "}
                <span className="text-xs text-muted">{approvals.name}</span>
                <ChevronRight size={14} className="text-muted" />
              </button>
            </div>
          )}
        </>
      )}
    </div>
  );
}
