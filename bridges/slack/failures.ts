import { WebAPIHTTPError, WebAPIPlatformError, WebAPIRateLimitedError } from "@slack/web-api";
import { BridgeFailure, type FailureKind } from "../../src/protocol/bridge.ts";

export type TokenName = "bot token" | "app-level token";

const whereToFind: Record<TokenName, string> = {
  "bot token": "Copy the one that starts with xoxb- from Install App in the Slack app's settings.",
  "app-level token": "Make one with the scope connections:write under Basic Information in the Slack app's settings.",
};

const badToken = /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;

const refusals: [RegExp, FailureKind, string][] = [
  [/^(channel_not_found|not_in_channel)$/, "final", "The bot is not in that Slack channel. Invite it with /invite."],
  [/^is_archived$/, "final", "That Slack channel is archived. Unarchive it and invite the bot again."],
  [/^restricted_action/, "final", "Slack does not let the bot post there. Ask a workspace admin to allow it."],
  [/^(thread_not_found|cannot_reply_to_message)$/, "final", "That Slack thread is gone. Ask again in a new one."],
  [/^messages_tab_disabled$/, "final", "The Slack app's Messages tab is off. Turn it on under App Home."],
  [/^file_upload/, "final", "This Slack workspace does not take that file. Get it from the web app."],
  [/^(invalid_blocks|msg_(blocks_)?too_long|no_text)/, "format", "Slack refused the message's formatting."],
  [/^(message_not_found|edit_window_closed|cant_update_message)$/, "missing", "That Slack message cannot be changed."],
];

export function lacksScopes(names: string[]): string {
  return `The Slack app lacks the scope ${names.join(", ")}. Add it under OAuth & Permissions and reinstall the app.`;
}

/** Slack's word for a refusal. The SDK puts a whole body here if it is not JSON, and that is never repeated. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError && /^[a-z_]{1,60}$/.test(error.data.error) ? error.data.error : undefined;
}

export function toFailure(error: unknown, token: TokenName = "bot token"): BridgeFailure {
  if (error instanceof BridgeFailure) return error;
  const code = codeOf(error);
  if (error instanceof WebAPIRateLimitedError || /^rate_?limited$/.test(code ?? "")) {
    const waitMs = error instanceof WebAPIRateLimitedError ? error.retryAfter * 1000 : undefined;
    return new BridgeFailure("passing", "Slack asked Cadre to slow down.", { waitMs, wasRefused: true });
  }
  if (error instanceof WebAPIHTTPError)
    return new BridgeFailure("passing", `Slack is having trouble (status ${error.statusCode}). Try again shortly.`);
  if (!code) return new BridgeFailure("passing", "Slack could not be reached. Check this machine's connection.");
  if (/^(internal_error|fatal_error|service_unavailable|request_timeout|team_added_to_org)$/.test(code))
    return new BridgeFailure("passing", "Slack is having trouble. Try again shortly.");
  if (badToken.test(code))
    return new BridgeFailure("account", `Slack says that the ${token} is wrong or revoked. ${whereToFind[token]}`);
  if (code === "missing_scope") {
    if (token === "app-level token")
      return new BridgeFailure("account", `The app-level token lacks its scope. ${whereToFind[token]}`);
    const { needed = "" } = (error as WebAPIPlatformError).data as { needed?: string };
    return new BridgeFailure("account", lacksScopes([/^[a-z_:.,]+$/.test(needed) ? needed : "that this needs"]));
  }
  const [, kind = "final", message = `Slack refused this (${code}). Check the Slack app's settings.`] =
    refusals.find(([pattern]) => pattern.test(code)) ?? [];
  return new BridgeFailure(kind, message);
}

export async function inPlainWords<T>(work: Promise<T>, token?: TokenName): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw toFailure(error, token);
  }
}
