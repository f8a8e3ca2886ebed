import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Provider } from "../../src/protocol/models.ts";
import { api } from "../api/client.ts";
import { useAction, useProviders } from "../api/queries.ts";
import { AddProvider } from "../setup/add-provider.tsx";
import { ModelFields, withChosenModel } from "../setup/model-fields.tsx";
import { Button } from "../ui/button.tsx";
import { CheckField, Field, Form, Saved } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { RoutingSettings } from "./routing-settings.tsx";
import { Section } from "./section.tsx";
import { SpeechSettings } from "./speech-settings.tsx";

export function ModelSettings(): ReactNode {
  const [adding, setAdding] = useState(false);
  return (
    <Loaded query={useProviders()}>
      {(providers) => (
        <>
          {providers.map((provider) => (
            <ProviderSettings key={provider.id} provider={provider} />
          ))}
          {adding || providers.length === 0 ? (
            <Section title="Add a provider">
              <AddProvider finish="Add and use" onAdded={() => setAdding(false)} />
            </Section>
          ) : (
            <div className="border-b py-7">
              <Button icon={Plus} onClick={() => setAdding(true)}>
                Add a provider
              </Button>
            </div>
          )}
          {providers.length > 0 && <RoutingSettings providers={providers} />}
          {providers.length > 0 && <SpeechSettings providers={providers} />}
        </>
      )}
    </Loaded>
  );
}

function ProviderSettings({ provider }: { provider: Provider }): ReactNode {
  const { id, label, models, defaultModel } = provider;
  const [makesDefault, setMakesDefault] = useState(true);
  const save = useAction(async (fields: Record<string, string>) => {
    const edited = withChosenModel(models, fields);
    await api("PATCH", `/providers/${id}`, {
      baseUrl: fields.baseUrl,
      apiKey: fields.apiKey || undefined,
      callsAtOnce: fields.callsAtOnce ? Number(fields.callsAtOnce) : null,
      // The first model may be the default for want of any other choice, so it stays first.
      models: makesDefault ? edited : models.map((model) => edited.find((one) => one.id === model.id)),
    });
    if (makesDefault) await api("PUT", "/models/default", { providerId: id, model: fields.model });
  }, "provider");
  const remove = useAction(() => api("DELETE", `/providers/${id}`), "provider");
  return (
    <Section
      title={label}
      about={
        defaultModel
          ? `In use: agents think with ${defaultModel}, unless they have a model of their own.`
          : "Not the default."
      }
    >
      <Form
        onSubmit={save.mutate}
        error={save.error ?? remove.error}
        actions={
          <>
            <Button type="submit" look="primary" busy={save.isPending}>
              {defaultModel || !makesDefault ? "Save" : "Save and use"}
            </Button>
            <Saved when={save.isSuccess} />
            <Button
              look="quiet"
              className="ml-auto"
              onClick={() => confirm(`Remove ${label} and forget its key?`) && remove.mutate()}
            >
              Remove
            </Button>
          </>
        }
      >
        <ModelFields kind={provider.kind} models={models} initial={defaultModel} />
        <CheckField
          label="Agents use it by default"
          checked={makesDefault}
          onChange={({ target }) => setMakesDefault(target.checked)}
        />
        <div className="grid gap-3 sm:grid-cols-2">
          <Field label="Address" name="baseUrl" type="url" required defaultValue={provider.baseUrl} />
          <Field
            label="API key"
            name="apiKey"
            type="password"
            autoComplete="new-password"
            placeholder={provider.hasKey ? "Stored. Type to replace it" : "None"}
          />
          <Field
            label="Calls at once"
            name="callsAtOnce"
            type="number"
            min={1}
            max={1000}
            placeholder="Any number"
            defaultValue={provider.callsAtOnce}
          />
        </div>
      </Form>
    </Section>
  );
}
