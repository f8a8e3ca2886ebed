import { expect } from "vitest";
import { cadre } from "../../src/chat/entries.ts";
import { relayToApp } from "../../src/chat/relay.ts";
import { postUnattended, resultOf } from "../../src/chat/unattended.ts";
import { beginRequest } from "../../src/meter/requests.ts";
import { shownIn, textsIn } from "../bridges/connect.ts";
import { testIn } from "../bridges/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";

const test = testIn("telegram");

test("an unattended turn may keep quiet, and its result can go to its person's app", async ({ hub, app, ana, dm }) => {
  const { api, store, model } = hub;
  const { id } = await api.post("/api/conversations", { kind: "thread" });
  const { id: personId } = await api.get("/api/me");
  const chat = await hub.openChat(id);
  async function wake(...replies) {
    model.script("ceo", replies);
    const messageId = await store.write(async (tx) => {
      const thread = await tx.db.conversation.update({ where: { id }, data: { title: "Watch", needsTitle: false } });
      const cause = await beginRequest(tx, personId);
      return postUnattended(tx, thread, { ...cause, agentId: thread.agentId, author: cadre, text: "Look." });
    });
    expect(await chat.answered({ id: messageId })).toBe("done");
    const result = await resultOf(store.read, id, chat.entries.at(-1).turnId);
    return [result?.text, (await api.get(`/api/conversations/${id}`)).unread];
  }
  const relay = () =>
    store.write((tx) => relayToApp(tx, { conversationId: id, personId, app: "telegram" }, { text: "It broke." }));

  expect(await wake(callsTool("stay_quiet", {}, { text: "All is well." }))).toEqual([undefined, 0]);
  expect(await wake(says(""))).toEqual([undefined, 0]);
  expect(await wake(callsTool("list_tasks", {}, { text: "It broke." }), says(""), says("It broke."))).toEqual([
    "It broke.",
    1,
  ]);

  expect((await api.get("/api/me/apps")).items).toEqual([]);
  await relay();
  await chat.waitFor("cannot reach you in Telegram");
  model.script("ceo", [says("Hello.")]);
  app.say(dm, ana, "hi");
  await shownIn(app, dm, "Hello.");
  expect((await api.get("/api/me/apps")).items).toEqual([{ app: "telegram", label: "Telegram" }]);
  await relay();
  await shownIn(app, dm, "It broke.");
  expect(textsIn(app, dm)).toEqual(["Hello.", "Watch\n\nIt broke."]);
});
