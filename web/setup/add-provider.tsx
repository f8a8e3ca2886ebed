import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Connection, Offer } from "../../src/protocol/models.ts";
import { type ProviderChoice, providerChoices } from "../../src/protocol/provider-choices.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Field, Form } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { ChoiceCard } from "./choice-card.tsx";
import { ModelFields, withChosenModel } from "./model-fields.tsx";

type Props = { finish: string; onAdded?(): void };

/** Pick a provider, test the key, then pick one of its models. */
export function AddProvider(props: Props): ReactNode {
  const [choice, setChoice] = useState(providerChoices[0] as ProviderChoice);
  return (
    <div className="flex flex-col gap-5">
      <fieldset className="grid grid-cols-2 gap-2 sm:grid-cols-4">
        <legend className="sr-only">Provider</legend>
        {providerChoices.map((option) => (
          <ChoiceCard key={option.label} name="provider" checked={option === choice} onChoose={() => setChoice(option)}>
            <span className="font-medium">{option.baseUrl ? option.label : "Other"}</span>
            <span className="-mt-1 text-xs text-muted">
              {option.local ? "On your machine" : option.baseUrl ? "API key" : "OpenAI-compatible"}
            </span>
          </ChoiceCard>
        ))}
      </fieldset>
      <Connect key={choice.label} choice={choice} {...props} />
    </div>
  );
}

function Connect({ choice, finish, onAdded }: Props & { choice: ProviderChoice }): ReactNode {
  const test = useAction((connection: Connection) => api<Offer>("POST", "/providers/test", connection));
  const models = test.data?.models;
  const add = useAction(
    (fields: Record<string, string>) =>
      api("POST", "/providers", { ...test.variables, models: withChosenModel(models ?? [], fields) }),
    "provider",
  );
  const address = (
    <Field
      label="Address"
      name="baseUrl"
      type="url"
      required
      defaultValue={choice.baseUrl}
      placeholder="http://localhost:8000/v1"
      onChange={test.reset}
    />
  );
  const getKey = choice.keyUrl && (
    <a href={choice.keyUrl} target="_blank" rel="noreferrer" className="link">
      Get one from {choice.label}.
    </a>
  );

  function submit(fields: Record<string, string>): void {
    if (models) add.mutate(fields, { onSuccess: onAdded });
    else test.mutate({ kind: choice.kind, preset: choice.preset, baseUrl: fields.baseUrl, apiKey: fields.apiKey });
  }

  return (
    <Form
      onSubmit={submit}
      error={test.error ?? add.error}
      actions={
        <Button type="submit" look="primary" busy={test.isPending || add.isPending}>
          {models ? finish : "Connect"}
        </Button>
      }
    >
      {!choice.keyUrl && address}
      {choice.preset !== "ollama" && (
        <Field
          label={choice.keyUrl ? "API key" : "API key, if it needs one"}
          hint={<>It is stored encrypted, and agents never see it. {getKey}</>}
          name="apiKey"
          type="password"
          autoComplete="off"
          required={Boolean(choice.keyUrl)}
          onChange={test.reset}
        />
      )}
      {choice.keyUrl && (
        <details className="-mt-1 text-sm">
          <summary className="w-fit text-xs text-muted hover:text-ink">Use another address</summary>
          <div className="mt-2">{address}</div>
        </details>
      )}
      {models ? (
        <>
          <p className="flex items-center gap-2 border-t pt-4 text-sm font-medium text-good">
            <CircleCheck size={16} /> Connected: {count(models.length, "model")} on offer
          </p>
          <ModelFields kind={choice.kind} models={models} />
        </>
      ) : (
        <Advice choice={choice} />
      )}
    </Form>
  );
}

function Advice({ choice }: { choice: ProviderChoice }): ReactNode {
  if (!choice.local) {
    return (
      <Callout>
        A ChatGPT, Claude or Gemini subscription is not an API key: keys are made and billed separately. With no key,
        pick Ollama or llama.cpp and run a model on your own machine for free.
      </Callout>
    );
  }
  const command =
    choice.preset === "ollama"
      ? "OLLAMA_CONTEXT_LENGTH=16384 ollama serve"
      : "llama-server --jinja -c 16384 -m MODEL.gguf";
  return (
    <Callout>
      Use a model that can call tools, with a window of 8,000 tokens or more:
      <code className="mt-1.5 block text-xs">{command}</code>
    </Callout>
  );
}
