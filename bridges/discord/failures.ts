import { DiscordAPIError, RateLimitError } from "discord.js";
import { BridgeFailure, type FailureKind } from "../../src/protocol/bridge.ts";

export const wrongToken =
  "Discord does not accept the bot token. Choose Reset Token on the Bot page of the developer portal, and save the new one here.";

const lacksRights =
  "The bot lacks permission in that Discord channel. Let it view the channel, read its history, send messages and attach files.";
const refusesDm =
  "Discord will not let the bot write to this person. They must share a server with it, allow direct messages and not block it.";
export const tooLarge = "The file is larger than the 10 MB that Discord takes from a bot. Open it in the web app.";

const refusals: Record<number, [FailureKind, string]> = {
  10003: ["final", "That Discord channel or thread no longer exists. Write to the bot somewhere else."],
  10008: ["missing", "That Discord message has been deleted."],
  40005: ["final", tooLarge],
  50001: ["final", lacksRights],
  50005: ["missing", "That Discord message is not the bot's to change."],
  50006: ["final", "Discord takes no empty message."],
  50007: ["final", refusesDm],
  50013: ["final", lacksRights],
  50035: ["format", "Discord refused the form of the message. Plain text may do."],
  50083: ["missing", "That Discord thread is archived. Write in it to open it again."],
  50278: ["final", refusesDm],
  160005: ["final", "That Discord thread is locked. Ask a moderator to unlock it."],
  200000: ["final", "The server's AutoMod blocked the message. Ask a moderator to exempt the bot."],
};

/** Discord's own no, with its error code, for callers to whom one code means more than a failure. */
export class Refusal extends BridgeFailure {
  readonly code: number;

  constructor(code: number, kind: FailureKind, message: string) {
    super(kind, message);
    this.code = code;
  }
}

/** The channel is deleted, or the bot can no longer see it. */
export const isOutOfReach = (error: unknown): boolean =>
  error instanceof Refusal && [10003, 50001].includes(error.code);

/** No text of the error is kept, since the SDK's errors carry the request. */
export function toFailure(error: unknown): BridgeFailure {
  if (error instanceof BridgeFailure) return error;
  if (error instanceof RateLimitError) {
    const waitMs = Math.ceil(Math.max(error.retryAfter, error.timeToReset));
    return new BridgeFailure("passing", "Discord asks the bot to slow down.", { waitMs, wasRefused: true });
  }
  if (!(error instanceof DiscordAPIError))
    return new BridgeFailure(
      "passing",
      "Discord did not answer. If this lasts, check the network and discordstatus.com.",
    );
  if (error.status === 401) return new BridgeFailure("account", wrongToken);
  const code = error.status === 413 ? 40005 : Number(error.code) || 0;
  const [kind, message] = refusals[code] ?? [
    "final",
    `Discord refused the request (status ${error.status}, code ${code}). Check the bot's permissions there.`,
  ];
  return new Refusal(code, kind, message);
}

/** The close codes after which connecting again is of no use. */
export const finalCloses: Record<number, string> = {
  4004: wrongToken,
  4010: "Discord refused the bot's shard. Use a bot that serves Cadre alone.",
  4011: "The bot is in too many servers for one connection. Use a bot that serves Cadre alone.",
  4012: "Discord no longer offers this version of its gateway. Update Cadre.",
  4013: "Discord no longer offers the events that Cadre asks for. Update Cadre.",
  4014: "The bot may not read message content. Turn on Message Content Intent on the Bot page of the Discord developer portal, then save here again.",
};
