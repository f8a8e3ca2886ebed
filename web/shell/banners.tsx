import type { ReactNode } from "react";
import { Link } from "wouter";
import type { SandboxStatus } from "../../src/protocol/sandbox.ts";
import { useProviders, useSandbox } from "../api/queries.ts";
import { useOnline } from "../api/socket.ts";
import { Banner } from "./banner.tsx";
import { BudgetBanners } from "./budget-banners.tsx";

function sandboxTrouble({ engine, undecided, docker, image }: SandboxStatus): string | undefined {
  if (undecided) return "Docker was not running, so tasks use the built-in engine, which cannot build or test code.";
  if (engine !== "docker") return undefined;
  if (docker.problem) return "Docker is not available, so tasks cannot run.";
  return image.problem && "The sandbox image could not be downloaded, so tasks cannot run.";
}

/** What holds for the whole app and should not be missed. */
export function Banners(): ReactNode {
  const online = useOnline();
  const providers = useProviders().data;
  const sandbox = useSandbox().data;
  // Set-up asks about the engine itself.
  const trouble = sandbox && providers?.length ? sandboxTrouble(sandbox) : undefined;
  return (
    <div role="status" className="shrink-0">
      {!online && (
        <Banner tone="warn">Cadre cannot be reached. Reconnecting; what you send will go out when it is back.</Banner>
      )}
      <BudgetBanners />
      {providers?.some(({ scripted, defaultModel }) => scripted && defaultModel) && (
        <Banner>Demo: replies come from a scripted model, not a real one.</Banner>
      )}
      {sandbox?.image.state === "pulling" && (
        <Banner>
          Downloading the sandbox image {sandbox.image.name}: {Math.round((sandbox.image.progress ?? 0) * 100)}%. You
          can chat meanwhile.
        </Banner>
      )}
      {trouble && (
        <Banner tone="warn">
          {trouble}{" "}
          <Link href="/settings/sandbox" className="font-medium underline">
            Choose what to do
          </Link>
        </Banner>
      )}
    </div>
  );
}
