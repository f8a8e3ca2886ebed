import { GrammyError, HttpError } from "grammy";
import { BridgeFailure, type FailureKind } from "../../src/protocol/bridge.ts";

export const tooBigToFetch = "Telegram lets a bot fetch files of up to 20 MB. Send a smaller one, or use the web app.";
export const tooBigToSend = "Telegram lets a bot send files of up to 50 MB. Get this one from the web app.";
export const secondPoller =
  "Another program is polling Telegram with this bot token. Stop it, or give Cadre a bot of its own.";
const wrongToken = "Telegram says that the bot token is wrong or revoked. Get a new one from BotFather and save it.";

// Telegram tells its refusals apart by their wording alone.
const refusals: [RegExp, FailureKind, string][] = [
  [
    /webhook/i,
    "passing",
    "Another program has set a webhook for this bot. Stop it and save the token again, or give Cadre a bot of its own.",
  ],
  [/other getUpdates/i, "passing", secondPoller],
  [/upgraded to a supergroup/i, "passing", "The group has become a supergroup. The message follows it there."],
  [/entit(y|ies)(?! too large)/i, "format", "Telegram refused the formatting. Send it as plain text."],
  [
    /message to edit not found|message can't be edited|MESSAGE_ID_INVALID/i,
    "missing",
    "That message is gone from Telegram, or can no longer be changed. Send a new one.",
  ],
  [/file is too big/i, "final", tooBigToFetch],
  [/too large/i, "final", tooBigToSend],
  [/blocked by the user/i, "final", "The bot is blocked in this chat. Unblock it in Telegram."],
  [/can't initiate/i, "final", "A bot cannot write first. Open the bot in Telegram and press Start."],
  [/kicked|not a member|chat not found/i, "final", "The bot is not in this Telegram chat. Add it again."],
  [/thread not found|TOPIC_(CLOSED|DELETED)/i, "final", "This topic is closed or gone. Reopen it, or use another."],
  [/rights|CHAT_WRITE_FORBIDDEN/i, "final", "The bot may not post this here. Ask an admin of the group to allow it."],
];

function fromRefusal({ error_code: code, description, parameters, method }: GrammyError, token: string): BridgeFailure {
  // A token of the wrong shape gets a 404.
  if (code === 401 || (code === 404 && method === "getMe")) return new BridgeFailure("account", wrongToken);
  if (code === 429) {
    const waitMs = (parameters.retry_after ?? 1) * 1000;
    return new BridgeFailure("passing", "Telegram asks the bot to slow down. Wait a little.", {
      waitMs,
      wasRefused: true,
    });
  }
  if (!(code < 500)) return new BridgeFailure("passing", "Telegram is having trouble. Try again shortly.");

  const known = refusals.find(([wording]) => wording.test(description));
  if (known) return new BridgeFailure(known[1], known[2], { wasRefused: true });
  if (code === 409) return new BridgeFailure("passing", secondPoller, { wasRefused: true });
  // A proxy may quote the path that it was asked for.
  const reason = String(description).replaceAll(token.slice(token.indexOf(":") + 1), "…");
  return new BridgeFailure("final", `Telegram refused this (${reason.slice(0, 200)}). Use the web app for it.`);
}

/** Takes only chosen fields, since grammy's errors hold the token. */
export function toFailure(error: unknown, token: string): BridgeFailure {
  if (error instanceof BridgeFailure) return error;
  if (error instanceof GrammyError) return fromRefusal(error, token);
  const code = error instanceof HttpError ? (error.error as { code?: string } | undefined)?.code : undefined;
  const wasRefused = code === "ECONNREFUSED" || code === "ENOTFOUND" || code === "EAI_AGAIN";
  return new BridgeFailure("passing", "Telegram did not answer. Check this server's connection.", { wasRefused });
}

/** Whether Telegram refused with this status, and in these words if any are given. */
export const isRefusal = (error: unknown, code: number, wording = /^/): boolean =>
  error instanceof GrammyError && error.error_code === code && wording.test(error.description);

/** The new id of a group whose upgrade made a call fail. */
export const movedTo = (error: unknown): number | undefined =>
  error instanceof GrammyError ? error.parameters.migrate_to_chat_id : undefined;
