import { type APIGatewayBotInfo, GatewayDispatchEvents, type GatewayDispatchPayload, Routes } from "discord.js";
import { BridgeFailure, type Host } from "../../src/protocol/bridge.ts";
import type { Api } from "./api.ts";
import { CatchUp } from "./catch-up.ts";
import type { Directory } from "./directory.ts";
import { handleEvent } from "./events.ts";
import { finalCloses, toFailure } from "./failures.ts";
import { Intake, pause } from "./intake.ts";
import { registerCommands } from "./interactions.ts";
import { type Gateway, holdSocket } from "./socket.ts";

/** Only a connection that lasts this long ends a run of failures. */
const steadyMs = 60_000;
const spareIdentifies = 20;
const mostResumes = 3;
const sessionEndingCloses = [1000, 1001, 4003, 4005, 4007, 4009];

/**
 * Discord resets the token of a bot that identifies more than 1,000 times a day. It keeps the count itself, so this
 * holds across restarts: the second half is spread over the time that is left, and the last few are never used.
 */
function identifyWaitMs({ session_start_limit: { total, remaining, reset_after } }: APIGatewayBotInfo): number {
  return remaining >= total / 2 ? 0 : reset_after / Math.max(1, remaining - spareIdentifies);
}

async function newGateway(intake: Intake): Promise<Gateway> {
  const { api, signal } = intake;
  const information = await api.read<APIGatewayBotInfo>(Routes.gatewayBot());
  const waitMs = identifyWaitMs(information);
  if (waitMs > 0) {
    const problem = `The bot is close to Discord's limit on logins for one day, so it waits ${Math.ceil(waitMs / 60_000)} min. Check that nothing else uses its token.`;
    intake.report({ state: "reconnecting", problem });
    await pause(waitMs, signal);
  }
  return { token: api.token, information, session: null };
}

async function connectAgainAndAgain(intake: Intake): Promise<void> {
  const { host, signal } = intake;
  let gateway: Gateway | undefined;
  let catchUp: CatchUp | undefined;
  let [failures, resumes, hasCommands] = [0, 0, false];

  function onEvent(event: GatewayDispatchPayload): void {
    if (signal.aborted) return;
    try {
      handleEvent(intake, event);
      catchUp?.notice(event);
      if (event.t !== GatewayDispatchEvents.Ready && event.t !== GatewayDispatchEvents.Resumed) return;
      resumes = 0;
      intake.report({ state: "connected" });
      if (event.t === GatewayDispatchEvents.Ready && !hasCommands)
        registerCommands(intake.api, event.d.application.id).then(
          () => (hasCommands = true),
          () => {},
        );
    } catch {
      // An event of the wrong shape must not cost the connection, since a resume would only bring it again.
    }
  }

  intake.report({ state: "connecting" });
  while (!signal.aborted) {
    const startedAt = Date.now();
    let failure = new BridgeFailure("passing", "The connection to Discord was lost. If this lasts, check the network.");
    try {
      if (!gateway?.session || ++resumes > mostResumes) {
        gateway = await newGateway(intake);
        if (signal.aborted) return;
        catchUp = new CatchUp(intake, await host.places());
      }
      const code = (await holdSocket(gateway, onEvent, signal)) ?? 0;
      if (sessionEndingCloses.includes(code)) gateway.session = null;
      if (finalCloses[code]) failure = new BridgeFailure("account", finalCloses[code]);
    } catch (error) {
      gateway = undefined;
      failure = toFailure(error);
    }
    if (failure.kind === "account") return intake.report({ state: "failed", problem: failure.message });
    intake.report({ state: "reconnecting", problem: failure.message });
    failures = gateway && Date.now() - startedAt > steadyMs ? 1 : failures + 1;
    await pause(Math.max(failure.waitMs ?? 0, host.backOffMs(failures)), signal);
  }
}

/** Returns on abort without waiting for a request that is under way. */
export function stayConnected(api: Api, directory: Directory, host: Host, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      signal.removeEventListener("abort", finish);
      resolve();
    };
    signal.addEventListener("abort", finish);
    connectAgainAndAgain(new Intake(api, directory, host, signal)).then(finish, finish);
  });
}
