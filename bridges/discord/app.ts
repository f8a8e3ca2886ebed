import type { App } from "../../src/protocol/bridge.ts";

export const discord: App = {
  name: "discord",
  label: "Discord",
  strangersCanAdd: true,
  tokens: [{ field: "botToken", label: "Bot token", placeholder: "MTA4…" }],
  steps: [
    {
      text: "Open the [Discord developer portal](https://discord.com/developers/applications), choose **New Application** and give it a name.",
    },
    { text: "On its **Bot** page, turn on **Message Content Intent** and save." },
    { text: "On the same page choose **Reset Token**, paste the token below and press **Connect**." },
    {
      text: "Open the invite link that then appears here, and pick your server. Discord lets you write to a bot only if you share a server with it.",
    },
    { text: "Link your account: get a one-time code under **Allowed identities** and send it to the bot privately." },
  ],
  idHint: "In Discord, turn on Settings → Advanced → Developer Mode, then open your profile and choose Copy User ID.",
  load: async (credentials) => (await import("./bridge.ts")).createBridge(credentials),
};
