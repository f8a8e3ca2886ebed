import { ChevronLeft, ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { BridgeStatus } from "../../src/protocol/apps.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Pre } from "../markdown/code.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Actions, CheckField, Field, Form } from "../ui/form.tsx";
import { when } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { BridgeState } from "./bridge-state.tsx";
import { Identities } from "./identities.tsx";
import { useBridges, useIsAdmin } from "./queries.ts";

/** One app's set-up from top to bottom, and afterwards how it is doing. */
export function AppPage({ app }: { app: string }): ReactNode {
  return (
    <Loaded query={useBridges()}>
      {(bridges) => {
        const bridge = bridges.find((candidate) => candidate.app === app);
        return bridge ? <Setup bridge={bridge} /> : <Empty title="There is no such app" />;
      }}
    </Loaded>
  );
}

/** Whatever is to be done next comes first: the tokens while the app does not work, and otherwise linking. */
function Setup({ bridge }: { bridge: BridgeStatus }): ReactNode {
  const { label, state, problem, lastError, bot } = bridge;
  const isAdmin = useIsAdmin();
  const isOff = state === "off";
  const connection = isAdmin && (
    <Section
      key="connection"
      title="Connection"
      about="Tokens are checked, then kept in the vault. No agent ever sees them."
    >
      <Connection bridge={bridge} />
    </Section>
  );
  const invitation = bot?.inviteUrl && (
    <Section
      key="invitation"
      title="Your team"
      about="Add the bot where your team talks, then mention it there from a linked account."
    >
      <a href={bot.inviteUrl} target="_blank" rel="noreferrer" className="link flex w-fit items-center gap-1.5 text-sm">
        Add the bot in {label} <ExternalLink size={13} />
      </a>
    </Section>
  );
  const identities = !isOff && <Identities key="identities" bridges={[bridge]} />;
  // Where no link opens a chat with the bot, it can be written to only once it has been added.
  const linking = bot?.startUrl ? [identities, invitation] : [invitation, identities];
  return (
    <>
      <div className="flex flex-col gap-3 pt-6">
        <div className="flex items-center gap-3">
          <Link
            href="/settings/chat"
            aria-label="Back to Chat"
            className="-ml-1 rounded-lg p-1 text-muted hover:bg-wash"
          >
            <ChevronLeft size={17} />
          </Link>
          <h2 className="text-lg font-semibold">{label}</h2>
          <BridgeState bridge={bridge} />
        </div>
        {problem && <Callout tone={state === "failed" ? "bad" : "warn"}>{problem}</Callout>}
        {lastError && lastError.text !== problem && (
          <p className="text-sm text-muted">
            Last error, {when(lastError.at)}: {lastError.text}
          </p>
        )}
        {isAdmin && <Guide steps={bridge.steps} isOpen={isOff} />}
        {isAdmin === false && isOff && (
          <p className="text-sm text-muted">An admin can connect {label}. You can then link your account here.</p>
        )}
      </div>
      {isOff || state === "failed" ? [connection, identities] : [...linking, connection]}
    </>
  );
}

function Guide({ steps, isOpen }: { steps: BridgeStatus["steps"]; isOpen: boolean }): ReactNode {
  return (
    <details open={isOpen} className="rounded-lg border px-4 py-2.5">
      <summary className="rounded-sm text-sm font-medium">How to set it up</summary>
      <ol className="mt-3 mb-1.5 flex list-decimal flex-col gap-3 pl-5 text-sm marker:text-muted">
        {steps.map(({ text, paste }) => (
          <li key={text}>
            <Markdown text={text} />
            {paste && (
              <div
                className={`mt-2 flex gap-2 ${paste.includes("\n") ? "items-start max-sm:flex-col" : "items-center"}`}
              >
                <Pre className="max-h-28 w-full min-w-0 rounded-lg border bg-panel px-3 py-2">{paste}</Pre>
                <CopyButton text={paste} />
              </div>
            )}
          </li>
        ))}
      </ol>
    </details>
  );
}

function Connection({ bridge: { app, label, state, tokens, modes } }: { bridge: BridgeStatus }): ReactNode {
  const isOff = state === "off";
  const save = useAction((fields: Record<string, string>) => {
    const chosen = ["assistant", "coworker"].filter((mode) => fields[mode]);
    if (chosen.length === 0) throw new Error("Turn on at least one of the two modes.");
    return api("PUT", `/bridges/${app}`, {
      ...Object.fromEntries(tokens.map(({ field }) => [field, fields[field] || undefined])),
      modes: chosen,
    });
  }, "bridge");
  const remove = useAction(() => api("DELETE", `/bridges/${app}`), "bridge");
  return (
    <Form
      key={String(isOff)}
      onSubmit={save.mutate}
      error={save.error ?? remove.error}
      actions={
        <>
          <Actions action={save} label={isOff ? "Connect" : "Save and reconnect"} />
          {!isOff && (
            <Button
              look="quiet"
              className="ml-auto"
              onClick={() => confirm(`Disconnect ${label} and forget its tokens?`) && remove.mutate()}
            >
              Disconnect
            </Button>
          )}
        </>
      }
    >
      {tokens.map(({ field, label, placeholder }) => (
        <Field
          key={field}
          label={label}
          name={field}
          type="password"
          autoComplete="new-password"
          required={isOff}
          placeholder={isOff ? placeholder : "Stored. Type to replace it"}
        />
      ))}
      <div className="flex flex-col gap-2">
        <CheckField
          name="assistant"
          label="Assistant"
          hint="Private chats with the CEO"
          defaultChecked={modes.includes("assistant")}
        />
        <CheckField
          name="coworker"
          label="Coworker"
          hint="Mentions in channels"
          defaultChecked={modes.includes("coworker")}
        />
      </div>
    </Form>
  );
}
