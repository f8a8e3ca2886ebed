// discord.js's gateway class. The package itself exports a wrapper of the same name, which works only inside a
// `Client`, and that reconnects twice a second without end and lets an odd event escape as an unhandled rejection.
import { DefaultWebSocketManagerOptions, type SessionInfo, WebSocketShard, WebSocketShardEvents } from "@discordjs/ws";
import { type APIGatewayBotInfo, type GatewayDispatchPayload, GatewayIntentBits } from "discord.js";
import type { WebSocket } from "ws";

/** What one connection leaves for the next. With a `session`, the next resumes and spends no identify. */
export type Gateway = { token: string; information: APIGatewayBotInfo; session: SessionInfo | null };

type ShardInternals = { connection: WebSocket | null; onMessage(...frame: unknown[]): Promise<void> };

const intents =
  GatewayIntentBits.Guilds |
  GatewayIntentBits.GuildMessages |
  GatewayIntentBits.DirectMessages |
  GatewayIntentBits.MessageContent;

const readyWithinMs = 30_000;
const [closeForGood, closeToResume] = [1000, 4200];

/** Holds one connection until it ends, and resolves with its close code, if there was one. */
export function holdSocket(
  gateway: Gateway,
  onEvent: (event: GatewayDispatchPayload) => void,
  signal: AbortSignal,
): Promise<number | undefined> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve(undefined);
    let hasEnded = false;
    const shard = new WebSocketShard(
      {
        options: {
          ...DefaultWebSocketManagerOptions,
          token: gateway.token,
          gatewayInformation: gateway.information,
          intents,
          shardCount: 1,
          handshakeTimeout: null,
          helloTimeout: null,
          readyTimeout: null,
        },
        // The shard asks this before it reconnects by itself, so leaving it unanswered is what stops it.
        retrieveSessionInfo: () => (hasEnded ? new Promise(() => {}) : gateway.session),
        updateSessionInfo(_shardId, session): void {
          if (!hasEnded) gateway.session = session;
        },
        waitForIdentify: async () => {},
      },
      0,
    );
    const internals = shard as unknown as ShardInternals;
    const hangUp = (): void => end();
    const deadline = setTimeout(hangUp, readyWithinMs);

    function end(code?: number): void {
      if (hasEnded) return;
      hasEnded = true;
      clearTimeout(deadline);
      signal.removeEventListener("abort", hangUp);
      // The shard would leave a socket that is still opening alive, with nobody to hear its errors.
      const socket = internals.connection?.on("error", () => {});
      socket?.close(signal.aborted ? closeForGood : closeToResume);
      setTimeout(() => socket?.terminate(), 1000).unref();
      shard.destroy().catch(() => {});
      resolve(code);
    }

    // Nothing in the shard catches what a malformed frame throws.
    const onMessage = internals.onMessage.bind(shard);
    internals.onMessage = (...frame) => onMessage(...frame).catch(hangUp);

    signal.addEventListener("abort", hangUp);
    shard.on(WebSocketShardEvents.Dispatch, ({ data }) => onEvent(data));
    shard.on(WebSocketShardEvents.Closed, ({ code }) => end(code));
    shard.on(WebSocketShardEvents.Error, hangUp);
    if (!/^wss?:$/.test(URL.parse(gateway.session?.resumeURL ?? gateway.information.url)?.protocol ?? "")) return end();
    shard.connect().then(() => clearTimeout(deadline), hangUp);
  });
}
