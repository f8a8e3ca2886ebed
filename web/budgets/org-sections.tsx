import { Pause, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { OrgState } from "../../src/protocol/meter.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Actions, Form, SelectField } from "../ui/form.tsx";
import { ZoneOptions } from "../ui/zone-options.tsx";

const changeOrg = (change: Partial<OrgState>): Promise<OrgState> => api("PATCH", "/org", change);

export function PauseSwitch({ paused }: Pick<OrgState, "paused">): ReactNode {
  const isAdmin = useIsAdmin();
  const flip = useAction(() => changeOrg({ paused: !paused }), "budget");
  return (
    <div className="mt-7 flex flex-col gap-2">
      <div
        className={`flex flex-wrap items-center gap-3 rounded-lg border px-4 py-3 text-sm ${paused ? "border-warn/25 bg-warn/6" : "bg-panel"}`}
      >
        <div className="min-w-44 flex-1">
          <h2 className="font-medium">{paused ? "The org is paused" : "The org is running"}</h2>
          <p className="text-muted">While it is paused, no model is called and no task moves.</p>
        </div>
        {isAdmin && (
          <Button
            look={paused ? "primary" : "plain"}
            icon={paused ? Play : Pause}
            busy={flip.isPending}
            onClick={() => flip.mutate()}
          >
            {paused ? "Let it go on" : "Pause everything"}
          </Button>
        )}
      </div>
      {flip.error && <Callout tone="bad">{flip.error.message}</Callout>}
    </div>
  );
}

export function TimeZoneSection({ timeZone }: Pick<OrgState, "timeZone">): ReactNode {
  const isAdmin = useIsAdmin();
  const [picked, pick] = useState<string>();
  const save = useAction(() => changeOrg({ timeZone: picked }), "budget");
  return (
    <Section title="Calendar" about="Days, weeks and months turn at midnight in this zone. A week begins on Monday.">
      <Form
        onSubmit={() => save.mutate(undefined, { onSuccess: () => pick(undefined) })}
        error={save.error}
        actions={(picked || save.isSuccess) && <Actions action={save} label="Change the time zone" />}
      >
        <SelectField
          label="Time zone"
          hint="Past charges keep the day that they were given."
          disabled={!isAdmin}
          value={picked ?? timeZone}
          onChange={({ target }) => {
            save.reset();
            pick(target.value);
          }}
        >
          <ZoneOptions current={timeZone} />
        </SelectField>
      </Form>
    </Section>
  );
}
