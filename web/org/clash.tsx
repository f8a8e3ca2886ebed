import type { ReactNode } from "react";
import { Pre } from "../markdown/code.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";

type Props = { sentence: string; theirs?: string; onKeepMine(): void; onUseTheirs(): void };

/** Someone else has saved the text that is being edited here. Nothing is saved over it until that has been seen. */
export function Clash({ sentence, theirs, onKeepMine, onUseTheirs }: Props): ReactNode {
  return (
    <Callout tone="warn">
      <p role="alert">{sentence}</p>
      {theirs && <Pre className="mt-2 max-h-40 rounded-lg border bg-page px-3 py-2 whitespace-pre-wrap!">{theirs}</Pre>}
      <div className="mt-2.5 flex flex-wrap gap-2">
        <Button onClick={onKeepMine}>Keep mine</Button>
        <Button onClick={onUseTheirs}>Discard mine</Button>
      </div>
    </Callout>
  );
}
