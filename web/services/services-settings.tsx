import { ChevronRight, Plug, Plus } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Service } from "../../src/protocol/services.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { useRights } from "../org/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { LinkButton } from "../ui/link-button.tsx";
import { Empty, Loaded, Loading } from "../ui/states.tsx";
import { servicesPath } from "./queries.ts";
import { ServiceDialog } from "./service-dialog.tsx";
import { ServicePage } from "./service-page.tsx";
import { ServiceState } from "./service-state.tsx";

export function ServicesSettings({ page }: { page?: string }): ReactNode {
  if (!page) return <ServiceList />;
  return page === "signed-in" ? <SignedIn /> : <ServicePage key={page} id={page} />;
}

function ServiceList(): ReactNode {
  const { mayChange } = useRights();
  const [isAdding, setAdding] = useState(false);
  const add = mayChange && (
    <Button icon={Plus} className="text-ink" onClick={() => setAdding(true)}>
      Connect a service
    </Button>
  );
  return (
    <Section
      title="Connected services"
      about="Give agents the tools of any MCP server. Keys stay in the vault, and changes ask first."
    >
      <Loaded query={useList<Service>("/services", ["service"])}>
        {(services) =>
          services.length === 0 ? (
            <Empty icon={Plug} title="Nothing is connected yet">
              Your issue tracker, wiki or database: whatever has an MCP server.
              {add}
            </Empty>
          ) : (
            <>
              <ul className="divide-y overflow-hidden rounded-lg border">
                {services.map((service) => (
                  <li key={service.id}>
                    <Link
                      href={`${servicesPath}/${service.id}`}
                      className="flex items-center gap-3 px-3 py-2.5 -outline-offset-2 hover:bg-wash"
                    >
                      <span className="min-w-0 flex-1">
                        <span className="block truncate text-sm font-medium">{service.name}</span>
                        <span className="block truncate text-xs text-muted">
                          {service.isMine ? (service.address ?? service.command) : `Connected by ${service.owner}`}
                        </span>
                      </span>
                      <ServiceState service={service} />
                      <ChevronRight size={14} className="shrink-0 text-muted" />
                    </Link>
                  </li>
                ))}
              </ul>
              <div>{add}</div>
            </>
          )
        }
      </Loaded>
      {isAdding && (
        <ServiceDialog onSaved={({ id }) => navigate(`${servicesPath}/${id}`)} onClose={() => setAdding(false)} />
      )}
    </Section>
  );
}

/** Where a service's sign-in page sends the browser back to. */
function SignedIn(): ReactNode {
  const [returned] = useState(() => Object.fromEntries(new URLSearchParams(location.search)));
  const { mutate, error } = useAction(async () => {
    const { id } = await api<Service>("POST", "/services/signed-in", { state: "", ...returned });
    navigate(`${servicesPath}/${id}`, { replace: true });
  }, "service");
  useEffect(() => mutate(), [mutate]);
  if (!error) return <Loading />;
  return (
    <Empty icon={Plug} title="You are not signed in">
      {error.message}
      <LinkButton href={servicesPath}>Back to Services</LinkButton>
    </Empty>
  );
}
