import { commands } from "../../src/protocol/bridge.ts";

export const slashCommand = "/cadre";

export const scopes = [
  "app_mentions:read",
  "channels:history",
  "channels:read",
  "chat:write",
  "commands",
  "files:read",
  "files:write",
  "groups:history",
  "groups:read",
  "im:history",
  "im:read",
  "im:write",
  "mpim:history",
  "mpim:read",
  "reactions:write",
  "users:read",
];

/** Slack registers commands and subscriptions only from here: no call with a bot's token can. */
export const manifest = {
  display_information: { name: "Cadre", description: "Your company of AI agents" },
  features: {
    bot_user: { display_name: "Cadre", always_online: true },
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    slash_commands: [
      { command: slashCommand, description: "Ask or steer Cadre", usage_hint: Object.keys(commands).join(" | ") },
    ],
  },
  oauth_config: { scopes: { bot: scopes } },
  settings: {
    socket_mode_enabled: true,
    interactivity: { is_enabled: true },
    event_subscriptions: {
      bot_events: [
        "app_mention",
        "app_uninstalled",
        "channel_archive",
        "channel_deleted",
        "channel_left",
        "group_archive",
        "group_deleted",
        "group_left",
        "member_joined_channel",
        "message.channels",
        "message.groups",
        "message.im",
        "message.mpim",
        "tokens_revoked",
      ],
    },
  },
};
