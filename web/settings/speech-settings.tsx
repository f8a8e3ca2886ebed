import { type ReactNode, useState } from "react";
import type { Provider, ProviderKind, SpeechChoice, SpeechModel } from "../../src/protocol/models.ts";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Field, Form, Saved, SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

/** A model to suggest, for each kind of provider that has any. */
const examples: Partial<Record<ProviderKind, string>> = {
  openai: "gpt-transcribe",
  google: "gemini-3.5-transcribe",
  "openai-compatible": "whisper-large-v3",
};

export function SpeechSettings({ providers }: { providers: Provider[] }): ReactNode {
  const speech = useApi<SpeechModel | null>("/models/speech", ["provider"]);
  const able = providers.filter(({ kind }) => examples[kind]);
  return (
    <Section
      title="Speech"
      about={
        speech.data
          ? `In use: agents read audio attachments with ${speech.data.model}.`
          : "Choose a speech model, and agents can read audio attachments."
      }
    >
      {able.length === 0 ? (
        <Callout>Anthropic has no speech models. Add OpenAI, Google or a compatible server above.</Callout>
      ) : (
        <Loaded query={speech}>{(current) => <SpeechForm providers={able} current={current} />}</Loaded>
      )}
    </Section>
  );
}

type Draft = { providerId?: string; model: string; price: string };

function SpeechForm({ providers, current }: { providers: Provider[]; current: SpeechModel | null }): ReactNode {
  const [edited, setEdited] = useState<Draft>();
  const draft = edited ?? {
    providerId: current?.providerId,
    model: current?.model ?? "",
    price: String(current?.usdPerMinute ?? ""),
  };
  const provider = providers.find(({ id }) => id === draft.providerId) ?? providers[0];
  const save = useAction(
    (choice: SpeechChoice | null) => (choice ? api("PUT", "/models/speech", choice) : api("DELETE", "/models/speech")),
    "provider",
  );
  const submit = (choice: SpeechChoice | null): void => save.mutate(choice, { onSuccess: () => setEdited(undefined) });
  // A price belongs to one model, and would be wrong beside another.
  const pick = (change: Partial<Draft>): void => setEdited({ ...draft, ...change, price: "" });

  return (
    <Form
      onSubmit={({ providerId = "", model = "", price }) =>
        submit({ providerId, model, usdPerMinute: price ? Number(price) : undefined })
      }
      error={save.error}
      actions={
        <>
          <Button type="submit" look="primary" busy={save.isPending}>
            Use for speech
          </Button>
          <Saved when={save.isSuccess && current !== null && !edited} />
          {current && (
            <Button look="quiet" className="ml-auto" onClick={() => submit(null)}>
              Turn off
            </Button>
          )}
        </>
      }
    >
      <SelectField
        label="Provider"
        name="providerId"
        value={provider?.id}
        onChange={({ target }) => pick({ providerId: target.value })}
      >
        {providers.map(({ id, label }) => (
          <option key={id} value={id}>
            {label}
          </option>
        ))}
      </SelectField>
      <div className="grid gap-3 sm:grid-cols-2">
        <Field
          label="Speech model"
          hint={`Such as ${provider && examples[provider.kind]}`}
          name="model"
          required
          maxLength={200}
          autoCapitalize="none"
          spellCheck={false}
          value={draft.model}
          onChange={({ target }) => pick({ model: target.value })}
        />
        <Field
          label="Price"
          hint="$ per minute of audio"
          name="price"
          type="number"
          min={0}
          max={100}
          step="any"
          placeholder="The listed price, if known"
          value={draft.price}
          onChange={({ target }) => setEdited({ ...draft, price: target.value })}
        />
      </div>
    </Form>
  );
}
