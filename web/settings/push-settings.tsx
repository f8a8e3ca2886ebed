import { BellOff, BellRing } from "lucide-react";
import type { ReactNode } from "react";
import type { PushStatus } from "../../src/protocol/push.ts";
import { useAction, useApi } from "../api/queries.ts";
import { type PushAbility, turnPushOff, turnPushOn, usePushAbility } from "../install/browser-push.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

const obstacles: Partial<Record<PushAbility, string>> = {
  insecure:
    "Browsers allow notifications only over HTTPS or on localhost. Open Cadre at such an address to turn them on.",
  unsupported:
    "This browser cannot show notifications from Cadre. On an iPhone or iPad, choose Share → Add to Home Screen, and open Cadre from there.",
  denied:
    "This browser blocks notifications from Cadre. Allow them in its settings for this site, then turn them on here.",
};

export function PushSettings(): ReactNode {
  const status = useApi<PushStatus>("/push/subscription", ["person"]);
  const change = useAction((on: boolean) => (on ? turnPushOn() : turnPushOff()), "person");
  const ability = usePushAbility();
  const obstacle = obstacles[ability];
  return (
    <Section title="Notifications" about="Be told when an agent or a task needs you, even while Cadre is closed.">
      {obstacle ? (
        <Callout tone={ability === "denied" ? "warn" : "plain"}>{obstacle}</Callout>
      ) : (
        <Loaded query={status}>
          {({ subscribed }) => (
            <PushControl isOn={subscribed && ability === "granted"} busy={change.isPending} onChange={change.mutate} />
          )}
        </Loaded>
      )}
      {change.error && <Callout tone="bad">{change.error.message}</Callout>}
    </Section>
  );
}

function PushControl({
  isOn,
  busy,
  onChange,
}: {
  isOn: boolean;
  busy: boolean;
  onChange(on: boolean): void;
}): ReactNode {
  const Icon = isOn ? BellRing : BellOff;
  return (
    <div className="flex items-center gap-3 rounded-lg border px-3 py-2.5 text-sm">
      <Icon size={18} className={`shrink-0 ${isOn ? "text-good" : "text-muted"}`} />
      <output className="min-w-0 flex-1">
        <span className="block font-medium">{isOn ? "On in this browser" : "Off in this browser"}</span>
        <span className="block text-xs text-muted">{isOn ? "While you stay signed in." : "Set in each browser."}</span>
      </output>
      <Button look={isOn ? "plain" : "primary"} busy={busy} onClick={() => onChange(!isOn)}>
        {isOn ? "Turn off" : "Turn on"}
      </Button>
    </div>
  );
}
