import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { ServiceSwitch } from "../../src/protocol/services.ts";
import { useAction } from "../api/queries.ts";
import { Section } from "../settings/section.tsx";
import { Callout } from "../ui/callout.tsx";
import { CheckField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { servicesPath, switchService, useSwitches } from "./queries.ts";
import { stateWords } from "./service-state.tsx";

type SwitchProps = {
  label: string;
  hint?: string;
  isOn: boolean;
  disabled?: boolean;
  onSwitch(isOn: boolean): Promise<void>;
};

/** A checkbox that takes effect at once, and goes back if the hub says no. */
export function Switch({ isOn, onSwitch, ...field }: SwitchProps): ReactNode {
  const [wanted, setWanted] = useState<boolean>();
  const action = useAction(onSwitch, "service");
  return (
    <>
      <CheckField
        {...field}
        checked={wanted ?? isOn}
        onChange={({ target: { checked } }) => {
          setWanted(checked);
          action.mutate(checked, { onSettled: () => setWanted(undefined) });
        }}
      />
      {action.error && <Callout tone="bad">{action.error.message}</Callout>}
    </>
  );
}

function hintFor(service: ServiceSwitch): string {
  const { through, isMine, owner } = service;
  return [through ? `On for the ${through}` : stateWords(service), !isMine && `from ${owner}`]
    .filter(Boolean)
    .join(", ");
}

type ListProps = { services: ServiceSwitch[]; onSwitch(id: string, isOn: boolean): Promise<void> };

export function SwitchList({ services, onSwitch }: ListProps): ReactNode {
  return (
    <div className="flex flex-col gap-2.5">
      {services.map((service) => (
        <Switch
          key={service.id}
          label={service.name}
          hint={hintFor(service)}
          isOn={service.isOn}
          disabled={!service.maySwitch}
          onSwitch={(isOn) => onSwitch(service.id, isOn)}
        />
      ))}
    </div>
  );
}

export function ProjectServices(target: { project: string }): ReactNode {
  return (
    <Section title="Connected services" about="Every agent on the project can use those that are on.">
      <Loaded query={useSwitches(target)}>
        {(services) =>
          services.length > 0 && (
            <SwitchList services={services} onSwitch={(id, isOn) => switchService(id, target, isOn)} />
          )
        }
      </Loaded>
      <Link href={servicesPath} className="link w-fit text-sm">
        Connect a service
      </Link>
    </Section>
  );
}

/** Nothing, for someone who has no services. */
export function AgentServices(target: { project: string; agent: string }): ReactNode {
  const services = useSwitches(target).data ?? [];
  if (services.length === 0) return null;
  return (
    <fieldset className="min-w-0">
      <legend className="mb-2 text-sm font-medium">Connected services</legend>
      <SwitchList services={services} onSwitch={(id, isOn) => switchService(id, target, isOn)} />
      <p className="mt-2 text-xs text-muted">These take effect at once.</p>
    </fieldset>
  );
}
