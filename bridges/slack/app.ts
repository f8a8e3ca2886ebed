import type { App } from "../../src/protocol/bridge.ts";
import { manifest } from "./manifest.ts";

export const slack: App = {
  name: "slack",
  label: "Slack",
  strangersCanAdd: false,
  tokens: [
    { field: "botToken", label: "Bot token", placeholder: "xoxb-…" },
    { field: "appToken", label: "App-level token", placeholder: "xapp-…" },
  ],
  steps: [
    {
      text: "Open [Slack's app page](https://api.slack.com/apps?new_app=1), choose **From a manifest**, pick your workspace, paste this as JSON and press **Create**.",
      paste: JSON.stringify(manifest, null, 2),
    },
    {
      text: "Under **Basic Information → App-Level Tokens**, press **Generate Token and Scopes**, add the scope `connections:write` and copy the token that starts with `xapp-`.",
    },
    { text: "Under **Install App**, install it to your workspace and copy the token that starts with `xoxb-`." },
    { text: "Paste both tokens below and press **Connect**." },
    {
      text: "Link your account: get a one-time code under **Allowed identities** and send it to Cadre, under **Apps** in Slack. To have it in a channel, type `/invite @Cadre` there.",
    },
  ],
  idHint: "In Slack, open your profile, press ⋮ and choose Copy member ID. It starts with U or W.",
  load: async (credentials) => (await import("./bridge.ts")).createBridge(credentials),
};
