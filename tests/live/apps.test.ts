import { expect } from "vitest";
import { bridgeReaches } from "../bridges/connect.ts";
import { test } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";

const { env } = process;
const bots = {
  telegram: { botToken: env.TELEGRAM_BOT_TOKEN },
  slack: { botToken: env.SLACK_BOT_TOKEN, appToken: env.SLACK_APP_TOKEN },
  discord: { botToken: env.DISCORD_BOT_TOKEN },
};

// A bot cannot write to itself, so past connecting it takes a person: set LIVE_CHAT=1 and do as it says.
for (const [app, tokens] of Object.entries(bots)) {
  test.runIf(tokens.botToken)(
    `${app} takes its token, connects, and answers a person`,
    { timeout: 300_000 },
    async ({ hub, model }) => {
      const { bot } = await hub.api.put(`/api/bridges/${app}`, tokens);
      expect([bot.name.length > 0, (await bridgeReaches(hub.api, app, "connected")).problem]).toEqual([
        true,
        undefined,
      ]);
      if (!env.LIVE_CHAT) return;

      model.otherwise = says("**Bold**, `code`, <b>no markup</b>, @everyone and https://example.org with no preview.", {
        paceMs: 300,
      });
      console.log(
        `Send ${(await hub.api.post("/api/identities/code")).code} to ${bot.name} in ${app}, and then any message.`,
      );
      const delivered = () => hub.store.read.outbox.count({ where: { status: "sent", turnId: { not: null } } });
      await expect.poll(delivered, { timeout: 280_000, interval: 1000 }).toBeGreaterThan(0);
    },
  );
}
