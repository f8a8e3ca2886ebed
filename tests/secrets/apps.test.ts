import { expect } from "vitest";
import { conversationsOf, shownIn } from "../bridges/connect.ts";
import { testIn } from "../bridges/fixtures.ts";
import { freePort } from "../support/hub-process.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";
import { addSecret, bearer, gets, value } from "./support.ts";

const test = testIn("telegram").extend({
  hub: async ({ launch }, use) =>
    use(await launch({ env: { CADRE_PUBLIC_URL: "https://cadre.example.com", CADRE_PORT: String(await freePort()) } })),
});
const asks = callsTool("ask_secret", { name: "KEY", hosts: ["localhost:1"], reason: "For the orders." });

test("in a chat app the card leads to the web, and takes no value", async ({ app, dm, ana, hub, model }) => {
  model.script("ceo", [asks, says("That was no answer."), asks, says("Saved."), asks, says("As you wish.")]);
  app.say(dm, ana, "Read the orders");
  const card = await shownIn(app, dm, "Do not send it here", "Decline");
  const [{ id }] = await conversationsOf(hub.api, "app");
  expect(JSON.stringify(card)).toContain(`https://cadre.example.com/?chat=${id}`);
  app.say(dm, ana, "here it is", { replyTo: card });
  await shownIn(app, dm, "That was no answer.");
  expect((await hub.api.get("/api/secrets")).items).toEqual([]);

  const chat = await hub.openChat(id);
  app.say(dm, ana, "Again");
  const open = await chat.until(() => chat.entries.filter(({ card }) => card?.kind === "secret")[1]);
  await hub.api.post(`/api/conversations/${id}/cards/${open.card.id}`, { secret: { value, hosts: open.card.hosts } });
  await shownIn(app, dm, "Saved.");
  expect((await shownIn(app, dm, "Answered by Owner")).buttons).toEqual([]);

  app.say(dm, ana, "Once more");
  await app.press(await shownIn(app, dm, "Do not send it here", "Decline"), ana, "Decline");
  await shownIn(app, dm, "As you wish.");
});

test("a channel can neither use a secret nor ask for one, whoever speaks", async ({ app, ana, hub, model }) => {
  await createProject(hub.api);
  for (const project of [undefined, "HQ", "WEB"]) await addSecret(hub.api, ["localhost:1"], { project });
  const team = app.channel("launch", ana);
  model.script("ceo", [callsTool("list_secrets"), gets("https://localhost:1/", bearer), asks, says("I cannot.")]);
  app.say(team, ana, "use my key", { mention: true });
  await shownIn(app, team, "I cannot.");
  expect(model.requests.slice(-3).map(({ results }) => results[0])).toEqual([
    "None.",
    expect.stringContaining("No secret KEY"),
    expect.stringContaining("A channel has none"),
  ]);
});

test("a skill's card shows its files in an app, or sends a long one to the web", async ({ app, dm, ana, model }) => {
  const writes = (instructions: string) =>
    callsTool("write_skill", { name: "tone", description: "Voice.", instructions });
  model.script("ceo", [writes("Be warm."), writes("Be warm. ".repeat(1000))]);
  app.say(dm, ana, "Keep that as a skill");
  const card = await shownIn(app, dm, "Install the skill tone", "Install the skill");
  expect(card.code[0]).toContain("Be warm.");
  await app.press(card, ana, "Install the skill");
  expect((await shownIn(app, dm, "too long for a chat", "Refuse")).buttons).toHaveLength(1);
});
