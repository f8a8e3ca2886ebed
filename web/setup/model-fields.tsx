import { type ReactNode, useState } from "react";
import type { Model, Offer, ProviderKind } from "../../src/protocol/models.ts";
import { takesImages } from "../../src/protocol/provider-choices.ts";
import { Callout } from "../ui/callout.tsx";
import { CheckField, Field, SelectField } from "../ui/form.tsx";
import { EffortFields, effortsIn } from "./effort-fields.tsx";

/** The models with what the form says of the chosen one, which comes first. */
export function withChosenModel(models: Model[], fields: Record<string, string>): Model[] {
  const chosen = models.find(({ id }) => id === fields.model);
  if (!chosen) return models;
  const [input, output] = [Number(fields.input), Number(fields.output)];
  // Cache rates and tiers belong to the listed price, and would be wrong beside another.
  const price = chosen.price?.input === input && chosen.price.output === output ? chosen.price : { input, output };
  return [
    {
      ...chosen,
      price,
      contextWindow: Number(fields.contextWindow),
      vision: Boolean(fields.vision),
      ...effortsIn(fields),
    },
    ...models.filter((model) => model !== chosen),
  ];
}

export function ModelFields({
  kind,
  models,
  initial,
}: {
  kind: ProviderKind;
  models: Offer["models"];
  initial?: string;
}): ReactNode {
  const [id, setId] = useState(initial ?? models[0]?.id);
  const model = models.find((candidate) => candidate.id === id);
  const rate = { type: "number", min: 0, step: "any", required: true, placeholder: "Unknown" };
  return (
    <>
      <SelectField label="Model" name="model" value={id} onChange={({ target }) => setId(target.value)}>
        {models.map((option) => (
          <option key={option.id}>{option.id}</option>
        ))}
      </SelectField>
      <div key={id} className="grid grid-cols-3 gap-3">
        <Field
          label="Input price"
          hint="$ per million tokens"
          name="input"
          defaultValue={model?.price?.input}
          {...rate}
        />
        <Field
          label="Output price"
          hint="$ per million tokens"
          name="output"
          defaultValue={model?.price?.output}
          {...rate}
        />
        <Field
          label="Window"
          hint="tokens"
          name="contextWindow"
          type="number"
          min={1000}
          required
          defaultValue={model?.contextWindow}
        />
      </div>
      <CheckField
        key={`vision-${id}`}
        name="vision"
        label="It can read images"
        defaultChecked={takesImages(kind, model)}
      />
      {model && <EffortFields key={`efforts-${id}`} kind={kind} model={model} />}
      {!model?.price && (
        <Callout tone="warn">
          This model's price is not known. Enter it, so that Cadre can hold it to your budget. Zero is a price.
        </Callout>
      )}
      {model?.note && <Callout tone="warn">{model.note}</Callout>}
    </>
  );
}
