import type { ReactNode } from "react";
import { type FoundKey, findKeys, hiddenKey } from "../../src/protocol/keys.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { WithSettingsLinks } from "../ui/settings-links.tsx";

const places: Record<FoundKey["place"], string> = {
  models: "A model's key belongs in Settings → Models.",
  chat: "A bot's token belongs in Settings → Chat.",
  none: "Agents can use it once you bind it to hosts in Settings → Secrets.",
};

export function KeyWarning({ found, onEdit, onSend }: { found: FoundKey; onEdit(): void; onSend(): void }): ReactNode {
  return (
    <div role="alert" className="mb-2">
      <Callout tone="warn">
        <p>
          <span className="font-medium">
            This looks like {/^([AEIOU]|npm)/.test(found.kind) ? "an" : "a"} {found.kind}.
          </span>{" "}
          If you send it, it goes to the vault and shows as {hiddenKey}; no agent can read it.{" "}
          <WithSettingsLinks text={places[found.place]} />
        </p>
        <div className="mt-2 flex gap-1.5">
          <Button onClick={onEdit}>Edit</Button>
          <Button look="quiet" onClick={onSend}>
            Send anyway
          </Button>
        </div>
      </Callout>
    </div>
  );
}

/** For a field that is sent by a button of its own. */
export function InlineKeyWarning({ text }: { text: string }): ReactNode {
  if (findKeys(text).length === 0) return null;
  return <p className="text-sm text-warn">That looks like a key. It will go to the vault, and show as {hiddenKey}.</p>;
}
