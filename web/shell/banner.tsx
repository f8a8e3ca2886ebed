import type { ReactNode } from "react";
import { Dismiss } from "../ui/dismiss.tsx";

const tones = { plain: "bg-panel text-muted", warn: "bg-warn/8 text-warn", bad: "bg-bad/8 text-bad" };

type Props = { tone?: keyof typeof tones; onDismiss?(): void; children: ReactNode };

export function Banner({ tone = "plain", onDismiss, children }: Props): ReactNode {
  return (
    <div className={`flex items-center border-b text-xs ${tones[tone]}`}>
      <p className="min-w-0 flex-1 px-4 py-1.5 text-center wrap-anywhere">{children}</p>
      {onDismiss && <Dismiss label="Hide this notice" onClick={onDismiss} />}
    </div>
  );
}
