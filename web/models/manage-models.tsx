import { type ReactNode, useState } from "react";
import type { ApprovedModel } from "../../src/protocol/picker.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { compact } from "../ui/format.ts";
import { byProvider, ModelFacts, priceNote } from "./model-facts.tsx";

/** All that an admin has approved, with a tick for each model that the person wants in their picker. */
export function ManageModels({ models, onClose }: { models: ApprovedModel[]; onClose(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [ticked, setTicked] = useState(() => models.filter(({ listed }) => listed).map(({ model }) => model));
  const save = useAction((chosen: string[] | null) => api("PUT", "/models/shortlist", { models: chosen }), "person");
  const saveAs = (chosen: string[] | null): void => save.mutate(chosen, { onSuccess: onClose });
  const kept = ticked.filter((one) => models.some(({ model }) => model === one));
  const words = typed.toLowerCase().split(/\s+/);
  const found = models.filter(({ name, provider, inputs }) =>
    words.every((word) => `${name} ${provider} ${inputs}`.toLowerCase().includes(word)),
  );

  return (
    <Dialog title="Manage models" onClose={onClose}>
      <input
        type="search"
        aria-label="Search models"
        placeholder="Search models"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        className="control text-sm"
      />
      <div className="-mx-2 my-2 h-[min(22rem,50dvh)] overflow-y-auto">
        {byProvider(found).map(([provider, group]) => (
          <fieldset key={provider} className="min-w-0">
            <legend className="w-full truncate px-2 pt-2 pb-0.5 text-xs font-medium text-muted">{provider}</legend>
            {group.map((one) => (
              <label
                key={one.model}
                className="flex cursor-pointer items-center gap-2.5 rounded-lg px-2 py-1.5 text-sm hover:bg-wash"
              >
                <input
                  type="checkbox"
                  checked={kept.includes(one.model)}
                  onChange={({ target }) =>
                    setTicked(target.checked ? [...kept, one.model] : kept.filter((other) => other !== one.model))
                  }
                  className="size-4 shrink-0 accent-accent"
                />
                <span title={one.name} className="truncate">
                  {one.name}
                </span>
                <span className="shrink-0 text-xs text-muted max-sm:hidden">{compact(one.contextWindow)} window</span>
                <ModelFacts model={one} />
              </label>
            ))}
          </fieldset>
        ))}
        {found.length === 0 && (
          <output className="grid h-full place-items-center px-6 text-center text-sm text-muted">
            {models.length > 0 ? "No model matches." : "No model has a price yet. An admin can add one in Settings."}
          </output>
        )}
      </div>
      <p className="mb-4 text-xs text-muted">Your picker shows the models that you tick. {priceNote}</p>
      {save.error && (
        <div className="mb-4">
          <Callout tone="bad">{save.error.message}</Callout>
        </div>
      )}
      <div className="flex flex-wrap items-center gap-2">
        <Button look="primary" busy={save.isPending} onClick={() => saveAs(kept)}>
          Save
        </Button>
        <Button look="quiet" onClick={onClose}>
          Cancel
        </Button>
        <Button look="quiet" className="ml-auto" onClick={() => saveAs(null)}>
          Reset
        </Button>
      </div>
    </Dialog>
  );
}
