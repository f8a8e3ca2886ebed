import { startDiscord } from "../support/apps/discord.ts";
import { startSlack } from "../support/apps/slack.ts";
import { startTelegram } from "../support/apps/telegram.ts";
import { Socket } from "../support/chat.ts";

export const fakes = { telegram: startTelegram, slack: startSlack, discord: startDiscord };

/** An app's status, once it is in this state. */
export async function bridgeReaches(api, name: string, state: string) {
  const socket = new Socket(api);
  await socket.sendFrame({ type: "ping" });
  const look = async () =>
    (await api.get("/api/bridges")).items.find((bridge) => bridge.app === name && bridge.state === state);
  return socket.until(look).finally(() => socket.ws.terminate());
}

/** Sets the app up, and links a new account there to the caller. */
export async function connect(api, app, more = {}) {
  await api.put(`/api/bridges/${app.name}`, { ...app.credentials(), ...more });
  await bridgeReaches(api, app.name, "connected");
  await app.until(() => app.isConnected());
  return linked(api, app, "Ana");
}

export async function linked(api, app, name: string) {
  const user = app.user(name);
  await api.post("/api/identities", { app: app.name, externalId: user.id });
  return user;
}

export const textsIn = (app, place) => app.shown(place).map(({ text }) => text);

/** The bot's message there that holds this text, and with `button` has that button. */
export const shownIn = (app, place, text: string, button?: string) =>
  app.until(() =>
    app
      .shown(place)
      .findLast((message) => message.text.includes(text) && (!button || message.buttons.includes(button))),
  );

export const conversationsOf = async (api, kind: string) => (await api.get(`/api/conversations?kind=${kind}`)).items;
