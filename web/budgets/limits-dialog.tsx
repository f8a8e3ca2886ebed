import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Limits } from "../../src/protocol/meter.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { AmountsForm } from "./amounts-form.tsx";
import { fieldsOf, type Holder } from "./holders.ts";

/** With `among`, a budget is being added for one of those. */
type Props = { first: Holder; among?: Holder[]; onClose(): void };

export function LimitsDialog({ first, among, onClose }: Props): ReactNode {
  const [holder, setHolder] = useState(first);
  return (
    <Dialog title={among ? "Add a budget" : `Budget for ${holder.name}`} onClose={onClose}>
      <div className="flex flex-col gap-4">
        {among && (
          <SelectField
            label="For"
            value={holder.path}
            onChange={({ target }) => setHolder(among.find(({ path }) => path === target.value) ?? first)}
          >
            {among.map(({ path, name, scope }) => (
              <option key={path} value={path}>
                {scope === "agent" && "\u2003"}
                {name}
              </option>
            ))}
          </SelectField>
        )}
        <LimitsForm holder={holder} onClose={onClose} />
      </div>
    </Dialog>
  );
}

function LimitsForm({ holder, onClose }: { holder: Holder; onClose(): void }): ReactNode {
  const limits = useQuery({
    queryKey: [holder.path],
    meta: { resources: ["budget"] },
    queryFn: () => api<Limits>("GET", holder.path),
    // The form stays while another holder's limits load, so that choosing one loses nothing typed.
    placeholderData: (earlier) => earlier && {},
  });
  const fields = fieldsOf(holder);
  const save = (change: object): Promise<void> => api("PUT", holder.path, change);
  const lift = useAction(() => save(Object.fromEntries(fields.map(({ name }) => [name, null]))), "budget");
  const canLift = holder.scope !== "channel" && Object.keys(limits.data ?? {}).length > 0;
  return (
    <Loaded query={limits}>
      {(saved) => (
        <>
          <AmountsForm
            fields={fields}
            saved={saved}
            onSave={save}
            onClose={onClose}
            moreActions={
              canLift && (
                <Button
                  look="quiet"
                  className="ml-auto"
                  busy={lift.isPending}
                  onClick={() => lift.mutate(undefined, { onSuccess: onClose })}
                >
                  Lift all limits
                </Button>
              )
            }
          />
          {lift.error && <Callout tone="bad">{lift.error.message}</Callout>}
        </>
      )}
    </Loaded>
  );
}
