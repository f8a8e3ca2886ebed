import { ChevronLeft, LogIn } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { ServiceDetails, ServiceTarget, Sharing } from "../../src/protocol/services.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useProjects } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { servicesPath, switchService, useChange } from "./queries.ts";
import { ServiceDialog } from "./service-dialog.tsx";
import { ServiceState } from "./service-state.tsx";
import { Switch } from "./switches.tsx";
import { ToolList } from "./tool-list.tsx";

type Props = { service: ServiceDetails };

export function ServicePage({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useApi<ServiceDetails>(`/services/${id}`, ["service"])}>
      {(service) => (
        <>
          <Heading service={service} />
          <Whereabouts service={service} />
          {service.toolCount !== undefined && <ToolList service={service} />}
        </>
      )}
    </Loaded>
  );
}

function Trouble({ service: { name, state, problem, isMine, toolCount } }: Props): ReactNode {
  if (state === "sign_in") {
    return (
      <Callout tone="warn">
        {name} wants {isMine ? "you" : "them"} to sign in{toolCount === undefined ? "" : " again"}. A token, entered
        under Edit, may do instead.
      </Callout>
    );
  }
  if (!problem) return null;
  return (
    <Callout tone="bad">
      <span className="whitespace-pre-wrap">{problem}</span>
    </Callout>
  );
}

function Heading({ service }: Props): ReactNode {
  const { id, name, state, isMine, credential } = service;
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const close = (): void => setDialog(undefined);
  const signIn = useAction(async () =>
    location.assign((await api<{ url: string }>("POST", `/services/${id}/sign-in`)).url),
  );
  const test = useAction(() => {
    signIn.reset();
    return api("POST", `/services/${id}/test`);
  }, "service");
  const remove = useAction(async () => {
    await api("DELETE", `/services/${id}`);
    navigate(servicesPath, { replace: true });
  }, "service");
  const [isNew, runTest] = [isMine && state === "untested", test.mutate];
  useEffect(() => {
    if (isNew) runTest();
  }, [isNew, runTest]);
  const error = signIn.error ?? test.error;

  return (
    <div className="flex flex-col gap-3 border-b pt-6 pb-7">
      <div className="flex items-center gap-3">
        <Link
          href={servicesPath}
          aria-label="Back to Services"
          className="-ml-1 rounded-lg p-1 text-muted hover:bg-wash"
        >
          <ChevronLeft size={17} />
        </Link>
        <h2 className="truncate text-lg font-semibold">{name}</h2>
        <ServiceState service={service} isTesting={test.isPending} />
      </div>
      <p className="font-mono text-xs text-muted wrap-anywhere">{service.address ?? service.command}</p>
      {!isMine && <Callout>{service.owner} connected it. You can turn it off or remove it.</Callout>}
      {error ? <Callout tone="bad">{error.message}</Callout> : !test.isPending && <Trouble service={service} />}
      <div className="flex flex-wrap gap-2">
        {isMine && (
          <>
            {(state === "sign_in" || credential === "sign_in") && (
              <Button
                look={state === "sign_in" ? "primary" : "plain"}
                icon={LogIn}
                busy={signIn.isPending}
                onClick={() => signIn.mutate()}
              >
                {state === "sign_in" ? "Sign in" : "Sign in again"}
              </Button>
            )}
            <Button busy={test.isPending} onClick={() => test.mutate()}>
              Test
            </Button>
            <Button onClick={() => setDialog("edit")}>Edit</Button>
          </>
        )}
        <Button look="quiet" className="ml-auto" onClick={() => setDialog("remove")}>
          Remove…
        </Button>
      </div>
      {dialog === "edit" && (
        <ServiceDialog
          service={service}
          onSaved={({ state: after }) => {
            close();
            // A test that was under way has been cut off, and the state has not changed to start another.
            if (isNew && after === "untested") runTest();
          }}
          onClose={close}
        />
      )}
      {dialog === "remove" && (
        <ConfirmDialog title={`Remove ${name}?`} label="Remove" action={remove} onClose={close}>
          <p>Agents lose its tools everywhere, and Cadre forgets its keys. Nothing changes at the service itself.</p>
        </ConfirmDialog>
      )}
    </div>
  );
}

function Whereabouts({ service: { id, uses, sharing, isMine } }: Props): ReactNode {
  const change = useChange(id);
  const projects = useProjects().data?.filter(({ key }) => key !== "HQ") ?? [];
  const places: [label: string, ServiceTarget][] = [
    ["The CEO", { project: "HQ" }],
    ...projects.map(({ key, name }): [string, ServiceTarget] => [name, { project: key }]),
    ...uses.flatMap((use): [string, ServiceTarget][] => (use.agent ? [[`@${use.agent}`, use]] : [])),
  ];
  return (
    <Section title="Where it is on" about="You can also turn it on for one agent, under Team, or in one thread.">
      <div className="flex flex-col gap-2.5">
        {places.map(([label, target]) => {
          const isOn = uses.some(({ project, agent }) => project === target.project && agent === target.agent);
          return (
            <Switch
              key={`${target.project} ${target.agent}`}
              label={label}
              hint={target.project}
              isOn={isOn}
              disabled={!isMine && !isOn}
              onSwitch={(wanted) => switchService(id, target, wanted)}
            />
          );
        })}
      </div>
      <SelectField
        label="Who can use it there"
        hint={`It acts as ${isMine ? "you" : "its owner"}, whoever asks or approves. Viewers never use it.`}
        value={change.isPending ? change.variables.sharing : sharing}
        disabled={!isMine}
        onChange={({ target }) => change.mutate({ sharing: target.value as Sharing })}
      >
        <option value="me">{isMine ? "Only me" : "Only its owner"}</option>
        <option value="members">The project's members</option>
        <option value="channels">Members, and anyone in a linked channel</option>
      </SelectField>
      {change.error && <Callout tone="bad">{change.error.message}</Callout>}
    </Section>
  );
}
