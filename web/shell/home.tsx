import type { ReactNode } from "react";
import { Redirect, useSearchParams } from "wouter";
import { useAppearance, useProjects } from "../api/queries.ts";
import { Loaded, Loading } from "../ui/states.tsx";
import { pages } from "./pages.ts";

/** Leads on to the landing view's own address, so that a first project does not take the chat away in mid-reply. */
export function Home(): ReactNode {
  const [appearance, projects] = [useAppearance(), useProjects()];
  // The shell takes a link to a chat out of the address first.
  if (useSearchParams()[0].has("chat")) return <Loading />;
  return (
    <Loaded query={appearance}>
      {({ landing }) => (
        <Loaded query={projects}>
          {(all) => {
            const usual = all.some(({ key }) => key !== "HQ") ? "dashboard" : "ceo";
            return <Redirect to={pages[landing === "auto" ? usual : landing].href} replace />;
          }}
        </Loaded>
      )}
    </Loaded>
  );
}
