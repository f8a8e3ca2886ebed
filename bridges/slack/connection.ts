import { setTimeout as sleep } from "node:timers/promises";
import type { WebClient } from "@slack/web-api";
import type { Credentials, Host, Link } from "../../src/protocol/bridge.ts";
import type { Self } from "./api.ts";
import { lacksScopes, toFailure } from "./failures.ts";
import type { Workspace } from "./inbound.ts";
import { Intake } from "./intake.ts";
import { listen } from "./listeners.ts";
import { scopes } from "./manifest.ts";
import { StoringReceiver } from "./receiver.ts";

type Options = { credentials: Credentials; client: WebClient; quickClient: WebClient; signIn(): Promise<Workspace> };

/** A connection that lasted this long was sound, and its end is one of Slack's routine refreshes. */
const soundMs = 30_000;

function cautionFor({ scopes: granted = scopes }: Self, connections: number): string | undefined {
  const missing = scopes.filter((scope) => !granted.includes(scope));
  if (missing.length > 0) return lacksScopes(missing);
  if (connections > 1)
    return "Another program seems to be connected with this Slack app's token, and would get some of its messages. Stop it, or give it a Slack app of its own.";
  return undefined;
}

async function reconnectForever(options: Options, host: Host, signal: AbortSignal): Promise<void> {
  const { credentials, client, quickClient, signIn } = options;
  let state: Link["state"] = "connecting";
  const report = (link: Link): void => {
    state = link.state;
    if (!signal.aborted) host.report(link);
  };
  const open = (workspace: Workspace): { intake: Intake; receiver: StoringReceiver } => {
    const intake = new Intake({ client, workspace, host, signal }, (problem) => {
      if (state === "connected") report({ state, problem });
    });
    const receiver = new StoringReceiver(credentials, intake);
    listen({ receiver, intake, workspace, host, quickClient });
    signal.addEventListener("abort", () => void receiver.stop());
    return { intake, receiver };
  };

  report({ state });
  let opened: ReturnType<typeof open> | undefined;
  for (let failures = 0; !signal.aborted; ) {
    let connectedAt = Number.POSITIVE_INFINITY;
    let [problem, waitMs] = ["Slack closed the connection.", 0];
    try {
      const [workspace, places] = await Promise.all([signIn(), host.places()]);
      signal.throwIfAborted();
      opened ??= open(workspace);
      const { intake, receiver } = opened;
      await receiver.start((connections) => {
        connectedAt = Date.now();
        intake.catchUp(places).catch(() => {});
        report({ state: "connected", problem: cautionFor(workspace.self, connections) });
      });
    } catch (error) {
      const failure = toFailure(error);
      if (failure.kind !== "passing") return report({ state: "failed", problem: failure.message });
      [problem, waitMs] = [failure.message, failure.waitMs ?? 0];
    }
    failures = Date.now() - connectedAt > soundMs ? 0 : failures + 1;
    report({ state: "reconnecting", problem });
    if (failures > 0) await sleep(Math.max(waitMs, host.backOffMs(failures)), undefined, { signal });
  }
}

/** Returns on abort without waiting for requests in flight, after which nothing more reaches the host. */
export async function keepConnected(options: Options, host: Host, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  const over = new AbortController();
  await new Promise<void>((resolve) => {
    const end = (): void => {
      signal.removeEventListener("abort", end);
      over.abort();
      resolve();
    };
    signal.addEventListener("abort", end);
    reconnectForever(options, host, over.signal).then(end, end);
  });
}
