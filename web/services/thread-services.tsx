import { Plug } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { ServiceSwitch } from "../../src/protocol/services.ts";
import { isNewThread } from "../threads/place.ts";
import { Popover } from "../ui/popover.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import { earlyServicesKey, servicesPath, switchService, useSwitches } from "./queries.ts";
import { SwitchList } from "./switches.tsx";

/** A new chat has what is on for its agent, and what was picked for it. */
function forNewThread(service: ServiceSwitch, early: string[]): ServiceSwitch {
  const { id, isOn, through = "agent" } = service;
  return isOn ? { ...service, through, maySwitch: false } : { ...service, isOn: early.includes(id) };
}

/** In the composer, for someone who has a service. */
export function ThreadServices({ thread: { id, project, agent } }: { thread: Conversation }): ReactNode {
  const isNew = isNewThread(id);
  const [early = [], setEarly] = useStoredJson<string[]>(earlyServicesKey(id));
  const listed = useSwitches(isNew ? { project, ...(agent && { agent }) } : { thread: id }).data ?? [];
  if (listed.length === 0) return null;

  const services = isNew ? listed.map((service) => forNewThread(service, early)) : listed;
  async function onSwitch(serviceId: string, isOn: boolean): Promise<void> {
    if (isNew) setEarly([...early.filter((other) => other !== serviceId), ...(isOn ? [serviceId] : [])]);
    else await switchService(serviceId, { thread: id }, isOn);
  }
  const count = services.filter(({ isOn }) => isOn).length;
  const label = `Services: ${count || "none"} on`;
  const trigger = {
    "aria-label": label,
    title: label,
    className: "flex h-8 shrink-0 items-center gap-1 rounded-lg px-1.5 text-xs text-muted hover:bg-wash hover:text-ink",
    children: (
      <>
        <Plug size={15} className={count > 0 ? "text-accent" : undefined} />
        {count > 0 && <span className="@max-md:hidden">{count}</span>}
      </>
    ),
  };
  return (
    <Popover
      label="Services"
      trigger={trigger}
      className="bottom-full left-0 mb-1.5 flex max-h-[40dvh] w-80 max-w-full flex-col gap-3 overflow-y-auto p-3"
    >
      {() => (
        <>
          <p className="text-xs text-muted">Services that this thread can use</p>
          <SwitchList services={services} onSwitch={onSwitch} />
          <Link href={servicesPath} className="link w-fit py-0.5 text-xs">
            Manage services
          </Link>
        </>
      )}
    </Popover>
  );
}
