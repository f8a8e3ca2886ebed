import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { egressLimits, targetOf } from "../protocol/egress.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Dialler } from "../sandbox/walls.ts";
import { unlessAborted } from "../store/patience.ts";
import { judgeEgress, type Surroundings } from "./egress-guard.ts";

const lookUp: Surroundings["resolve"] = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

/** Resolves a name once, has the guard check every address, and dials those very addresses. */
export function guardedDialler(
  { allowPrivate, publicUrl }: { allowPrivate: readonly string[]; publicUrl?: string },
  resolve: Surroundings["resolve"] = lookUp,
): Dialler {
  const hub = publicUrl ? targetOf(new URL(publicUrl)) : undefined;
  return {
    allowPrivate,
    async dial(policy, target, abandoned) {
      // Read afresh, since a laptop changes networks.
      const ownAddresses = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
      const attempt = new AbortController();
      const giveUp = (): void => attempt.abort({ code: "ETIMEDOUT" });
      const timer = setTimeout(giveUp, egressLimits.connectMs);
      abandoned.addEventListener("abort", giveUp);
      try {
        abandoned.throwIfAborted();
        const judging = judgeEgress(policy, target, { allowPrivate, ownAddresses, hub, resolve });
        const verdict = await unlessAborted(judging, attempt.signal);
        if ("refusal" in verdict) throw new CadreError("forbidden", verdict.refusal);
        return await connectTo(verdict.addresses, target.port, attempt.signal);
      } catch (error) {
        if (error instanceof CadreError) throw error;
        const { code } = (attempt.signal.reason ?? error) as NodeJS.ErrnoException;
        throw new CadreError(
          "provider_failed",
          code === "ENOTFOUND" ? "No host has that name." : `It did not answer (${code}).`,
        );
      } finally {
        clearTimeout(timer);
        abandoned.removeEventListener("abort", giveUp);
      }
    },
  };
}

async function connectTo(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  // The name is a stand-in. Given one, Node tries each address that `lookup` returns in turn.
  const socket = connect({
    host: "checked.invalid",
    port,
    lookup: (_name, _options, done) => process.nextTick(done, null, found),
    autoSelectFamily: true,
    allowHalfOpen: true,
    noDelay: true,
  });
  // Whoever takes the socket sees it close.
  socket.on("error", () => {});
  await once(socket, "connect", { signal }).catch((error) => {
    socket.destroy();
    throw error;
  });
  return socket;
}
