import { type ReactNode, useState } from "react";
import type { SearchChoice, SearchKind, SearchService, WebStatus } from "../../src/protocol/web.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useMe } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { CheckField, Field, Form, Saved, SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

const labels: Record<SearchKind, string> = { searxng: "SearXNG", brave: "Brave Search" };

export function WebSettings(): ReactNode {
  const role = useMe().data?.role;
  if (role === "owner" || role === "admin") return <AdminView />;
  return (
    <Section title="Web" about="Agents can search the web, read pages and take screenshots.">
      <p className="text-sm text-muted">Only an admin can change how they search.</p>
    </Section>
  );
}

function standing({ service, searchingProviders }: WebStatus): string {
  const providers = new Intl.ListFormat("en").format(searchingProviders);
  if (service && (service.forEveryModel || !providers)) return `Agents search with ${labels[service.kind]}.`;
  if (!providers) return "Agents can read pages, but cannot search until you connect a service.";
  const others = service ? `The others use ${labels[service.kind]}.` : "Any other model needs a service.";
  return `Models from ${providers} use their provider's own search, at a few cents a search from the budget. ${others}`;
}

function AdminView(): ReactNode {
  return (
    <Loaded query={useApi<WebStatus>("/web", ["provider"])}>
      {(status) => (
        <>
          <Section title="Search" about={standing(status)}>
            <ServiceForm current={status.service} hasChoice={status.searchingProviders.length > 0} />
          </Section>
          <Section title="Screenshots" about="Agents look at public pages, and at the sites that they build.">
            <Callout>
              {status.hasChromium
                ? "Chromium is installed, so screenshots are ready."
                : "Screenshots need Chromium or Chrome on the machine that runs Cadre. Install one, or give its path in CADRE_CHROMIUM."}
            </Callout>
          </Section>
        </>
      )}
    </Loaded>
  );
}

type Draft = { kind: SearchKind; url: string; apiKey: string; forEveryModel: boolean };

function ServiceForm({ current, hasChoice }: { current: SearchService | null; hasChoice: boolean }): ReactNode {
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const kind = edits.kind ?? current?.kind ?? "searxng";
  const saved = current?.kind === kind ? current : undefined;
  const { url = saved?.url ?? "", apiKey = "", forEveryModel = current?.forEveryModel ?? false } = edits;
  const save = useAction(
    (choice: SearchChoice | null) => (choice ? api("PUT", "/web/search", choice) : api("DELETE", "/web/search")),
    "provider",
  );
  const submit = (choice: SearchChoice | null): void => save.mutate(choice, { onSuccess: () => setEdits({}) });
  function edit(change: Partial<Draft>): void {
    save.reset();
    setEdits({ ...edits, ...change });
  }

  return (
    <Form
      onSubmit={() => submit({ kind, url, apiKey: apiKey || undefined, forEveryModel })}
      error={save.error}
      actions={
        <>
          <Button type="submit" look="primary" busy={save.isPending}>
            {saved ? "Save" : "Connect"}
          </Button>
          <Saved when={save.isSuccess && current !== null} />
          {current && (
            <Button look="quiet" className="ml-auto" onClick={() => submit(null)}>
              Disconnect
            </Button>
          )}
        </>
      }
    >
      <SelectField
        label="Search service"
        value={kind}
        onChange={({ target }) => edit({ kind: target.value as SearchKind, url: undefined, apiKey: undefined })}
      >
        <option value="searxng">SearXNG, which you run yourself</option>
        <option value="brave">Brave Search, with an account</option>
      </SelectField>
      {kind === "searxng" ? (
        <Field
          label="Address"
          hint="Its settings.yml must list json under search.formats."
          type="url"
          required
          placeholder="http://localhost:8888"
          autoCapitalize="none"
          spellCheck={false}
          value={url}
          onChange={({ target }) => edit({ url: target.value })}
        />
      ) : (
        <Field
          label="API key"
          hint="From api-dashboard.search.brave.com. Each search counts half a cent against the budgets."
          type="password"
          autoComplete="off"
          required={!saved}
          placeholder={saved && "Stored. Leave empty to keep it"}
          value={apiKey}
          onChange={({ target }) => edit({ apiKey: target.value })}
        />
      )}
      {hasChoice && (
        <CheckField
          label="Use it for every model"
          checked={forEveryModel}
          onChange={({ target }) => edit({ forEveryModel: target.checked })}
        />
      )}
    </Form>
  );
}
