import type { App } from "../../src/protocol/bridge.ts";

export const telegram: App = {
  name: "telegram",
  label: "Telegram",
  strangersCanAdd: true,
  tokens: [{ field: "botToken", label: "Bot token", placeholder: "123456789:AA…" }],
  steps: [
    {
      text: "Open [BotFather](https://t.me/BotFather) in Telegram and send this. It asks for a name, then for a username that ends in `bot`.",
      paste: "/newbot",
    },
    {
      text: "To use the bot in groups, send BotFather this, pick your bot and choose **Disable**. Do it before you add the bot to a group.",
      paste: "/setprivacy",
    },
    { text: "Paste the token that BotFather gave you below, and press **Connect**." },
    { text: "Link yourself under **Allowed identities**: open the link that it gives you and press **Start**." },
  ],
  idHint: "A number such as 123456789, not the @username. Telegram does not show it, so a code is the easier way.",
  load: async (credentials) => (await import("./bridge.ts")).createBridge(credentials),
};
