import { type ReactNode, useState } from "react";
import type { ModelChoice, Provider, Routing } from "../../src/protocol/models.ts";
import { mostFallbacks } from "../../src/protocol/provider-choices.ts";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { Actions, Form, SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

const toValue = (choice: ModelChoice | null): string =>
  choice ? JSON.stringify([choice.providerId, choice.model]) : "";

function toChoice(value: string): ModelChoice {
  const [providerId, model] = JSON.parse(value);
  return { providerId, model };
}

export function RoutingSettings({ providers }: { providers: Provider[] }): ReactNode {
  return (
    <Section
      title="Fallbacks and small jobs"
      about="When an agent's model keeps failing, is out of quota or is offline, its turn goes on with the next of these, which is sent the conversation. The next turn tries its own model again."
    >
      <Loaded query={useApi<Routing>("/models/routing", ["provider"])}>
        {(routing) => <RoutingForm providers={providers} routing={routing} />}
      </Loaded>
    </Section>
  );
}

function RoutingForm({ providers, routing }: { providers: Provider[]; routing: Routing }): ReactNode {
  const [chain, setChain] = useState(routing.fallbacks.map(toValue));
  const save = useAction(
    ({ small }: Record<string, string>) =>
      api("PUT", "/models/routing", { fallbacks: chain.map(toChoice), small: small ? toChoice(small) : null }),
    "provider",
  );
  const options = providers.map(({ id: providerId, label, models }) => (
    <optgroup key={providerId} label={label}>
      {models.map(({ id: model, price }) => (
        <option key={model} value={toValue({ providerId, model })} disabled={!price}>
          {price ? model : `${model} (no price)`}
        </option>
      ))}
    </optgroup>
  ));
  // There is always an empty place at the end, while there is room for one.
  const places = [...chain, ""].slice(0, mostFallbacks).map((value, at) => ({ value, label: `Fallback ${at + 1}` }));
  return (
    <Form onSubmit={save.mutate} error={save.error} actions={<Actions action={save} />}>
      <div className="grid gap-3 sm:grid-cols-2">
        {places.map(({ value, label }, at) => (
          <SelectField
            key={label}
            label={label}
            value={value}
            onChange={({ target }) => setChain([...new Set(chain.toSpliced(at, 1, target.value))].filter(Boolean))}
          >
            <option value="">None</option>
            {options}
          </SelectField>
        ))}
      </div>
      <SelectField
        label="Model for small jobs"
        hint="It writes the summaries of long conversations"
        name="small"
        defaultValue={toValue(routing.small)}
      >
        <option value="">The agent's own</option>
        {options}
      </SelectField>
    </Form>
  );
}
