import { type ReactNode, useState } from "react";
import { useRights } from "../org/queries.ts";
import { lazily } from "../shell/lazily.tsx";
import { choiceToSend, useChoice } from "../threads/use-choice.ts";
import type { Props } from "./focus-strip.tsx";
import type { Starting } from "./start-dialog.tsx";

const FocusStrip = lazily<Props>(async () => (await import("./focus-strip.tsx")).FocusStrip, null);

/** Nothing, outside Focus mode. Choosing that mode leads straight to choosing what to watch. */
export function FocusSlot(starting: Starting): ReactNode {
  const { thread } = starting;
  useChoice(thread);
  const isFocus = choiceToSend(thread, useRights().mayChange).mode === "focus";
  const [state, setState] = useState({ isFocus, isSettingUp: false });
  if (state.isFocus !== isFocus)
    setState({ isFocus, isSettingUp: isFocus && !thread.choice?.focus && document.hasFocus() });
  if (!isFocus) return null;
  return (
    <FocusStrip
      {...starting}
      isSettingUp={state.isSettingUp}
      onSetUp={(isSettingUp) => setState({ isFocus, isSettingUp })}
    />
  );
}
