import { Check, Copy } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/queries.ts";
import { Button } from "./button.tsx";

/** A page that is not on HTTPS or localhost has no clipboard, and there the text is selected by hand. */
export function CopyButton({ text }: { text: string }): ReactNode {
  const copy = useAction(() => navigator.clipboard.writeText(text));
  if (!navigator.clipboard) return null;
  return (
    <Button icon={copy.isSuccess ? Check : Copy} onClick={() => copy.mutate()}>
      {copy.isSuccess ? "Copied" : "Copy"}
    </Button>
  );
}
