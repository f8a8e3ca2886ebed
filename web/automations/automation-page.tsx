import { Pause, Play, Trash2, Zap } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Automation } from "../../src/protocol/automations.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { Page } from "../org/page.tsx";
import { Section } from "../settings/section.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Actions, Field, Form } from "../ui/form.tsx";
import { dollars, fineDollars } from "../ui/format.ts";
import { Gauge } from "../ui/gauge.tsx";
import { LinkButton } from "../ui/link-button.tsx";
import { Canvas, dotted } from "./canvas.tsx";
import { History, LatestRun } from "./history.tsx";
import { automationPath } from "./queries.ts";

type Props = { automation: Automation };

export function AutomationPage({ automation }: Props): ReactNode {
  const { id, title, project, author, paused, pauseNote, webhookUrl, nextRunAt } = automation;
  // Only its author is given its steps.
  const isMine = Boolean(automation.steps);
  return (
    <Page title={title} about={`In ${project}, acting for ${isMine ? "you" : author.name}.`}>
      <div className="mt-4 flex flex-col gap-4">
        <Controls automation={automation} isMine={isMine} />
        {paused && (
          <Callout tone={pauseNote ? "warn" : "plain"}>
            Paused. {pauseNote ?? "Nothing fires it until it is resumed."}
          </Callout>
        )}
        <div className={`rounded-xl border p-4 ${dotted}`}>
          <Canvas definition={automation} nextRunAt={nextRunAt} />
        </div>
      </div>
      {webhookUrl && <WebhookSection id={id} url={webhookUrl} />}
      <BudgetSection automation={automation} />
      {isMine && <History id={id} />}
    </Page>
  );
}

function Controls({ automation: { id, title, paused }, isMine }: Props & { isMine: boolean }): ReactNode {
  const path = automationPath(id);
  const run = useAction(() => api("POST", `${path}/firings`), "automation");
  const toggle = useAction(() => api("PATCH", path, { paused: !paused }), "automation");
  const remove = useAction(() => api("DELETE", path).then(() => navigate("/automations")), "automation");
  const [isDeleting, setDeleting] = useState(false);
  const error = run.error ?? toggle.error;
  return (
    <>
      <div className="flex flex-wrap gap-2">
        {isMine && (
          <Button look="primary" icon={Zap} busy={run.isPending} onClick={() => run.mutate()}>
            Run now
          </Button>
        )}
        {(isMine || !paused) && (
          <Button icon={paused ? Play : Pause} busy={toggle.isPending} onClick={() => toggle.mutate()}>
            {paused ? "Resume" : "Pause"}
          </Button>
        )}
        {isMine && <LinkButton href={`${path}/edit`}>Edit</LinkButton>}
        {isMine && <LatestRun id={id} />}
        <IconButton icon={Trash2} label="Delete" className="ml-auto" onClick={() => setDeleting(true)} />
      </div>
      {error && <Callout tone="bad">{error.message}</Callout>}
      {isDeleting && (
        <ConfirmDialog
          title="Delete this automation?"
          label="Delete"
          action={remove}
          onClose={() => setDeleting(false)}
        >
          “{title}” and its history go for good. The threads that it wrote to stay.
        </ConfirmDialog>
      )}
    </>
  );
}

function WebhookSection({ id, url }: { id: string; url: string }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const rotate = useAction(
    () => api("POST", `${automationPath(id)}/webhook`).then(() => setAsking(false)),
    "automation",
  );
  return (
    <Section title="Webhook" about="A POST of JSON, a form or text fires it. Anyone who has the address can do that.">
      <input
        readOnly
        aria-label="Webhook address"
        value={url}
        onFocus={({ target }) => target.select()}
        className="control font-mono text-xs"
      />
      <div className="flex gap-2">
        <CopyButton key={url} text={url} />
        <Button look="quiet" onClick={() => setAsking(true)}>
          Replace the address
        </Button>
      </div>
      {isAsking && (
        <ConfirmDialog title="Replace the address?" label="Replace" action={rotate} onClose={() => setAsking(false)}>
          The old one stops working at once.
        </ConfirmDialog>
      )}
    </Section>
  );
}

function BudgetSection({ automation: { id, monthlyUsd, spentMicros } }: Props): ReactNode {
  const [typed, setTyped] = useState<string>();
  const save = useAction(() => api("PATCH", automationPath(id), { monthlyUsd: Number(typed) }), "automation");
  return (
    <Section title="Budget" about="It covers the tasks and subagents that its runs set going, too.">
      <div className="flex flex-col gap-1.5 text-sm">
        <p className="text-muted">
          <span className="font-medium text-ink">{fineDollars(spentMicros)}</span> of {dollars(monthlyUsd * 1e6)} this
          month
        </p>
        <Gauge used={spentMicros} limit={monthlyUsd * 1e6} />
      </div>
      <Form
        onSubmit={() => typed && save.mutate(undefined, { onSuccess: () => setTyped(undefined) })}
        error={save.error}
        actions={(typed !== undefined || save.isSuccess) && <Actions action={save} />}
      >
        <div className="w-40">
          <Field
            label="Dollars a month"
            type="number"
            min={0}
            step="any"
            required
            value={typed ?? monthlyUsd}
            onChange={({ target }) => {
              save.reset();
              setTyped(target.value);
            }}
          />
        </div>
      </Form>
    </Section>
  );
}
