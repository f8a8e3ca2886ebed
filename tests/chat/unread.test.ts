import { expect } from "vitest";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createTeam, openGeneral, streamWith } from "../support/rooms.ts";

test("a reply is unread, with a one-line preview, until any device has read it", async ({ hub, model }) => {
  await createTeam(hub.api);
  const { id } = await streamWith(hub.api, "designer");
  const path = `/api/conversations/${id}`;
  const [chat, phone] = [await hub.openChat(id), await hub.openChat()];
  model.script("designer", [
    callsTool("list_tasks"),
    says(["## Plan\n\n- Use **one** [typeface](https://example.org)\n- `rem` units"]),
    says("More."),
  ]);
  await chat.ask("Ideas?");
  expect(await hub.api.get(path)).toMatchObject({
    unread: 1,
    preview: { author: "Designer", text: "Plan Use one typeface rem units" },
  });

  const seen = chat.entries.at(-1).seq;
  await chat.ask("And?");
  await hub.api.post(`${path}/read`, { seq: seen });
  expect((await hub.api.get(path)).unread).toBe(1);
  await hub.api.post(`${path}/read`);
  await hub.api.post(`${path}/read`, { seq: 1 });
  expect((await hub.api.get("/api/conversations?kind=stream&project=WEB")).items).toMatchObject([{ id, unread: 0 }]);
  await phone.until(() => phone.of("changed").some((frame) => frame.resource === "conversation" && frame.id === id));
});

test("in a room each person has their own mark, and their own words are never unread", async ({ hub }) => {
  const room = await openGeneral(hub);
  const colleague = await hub.addPerson("member", ["WEB"]);
  await (await Chat.open(colleague, room.id)).send("Morning all");
  const unreadFor = async (api) => (await api.get(`/api/conversations/${room.id}`)).unread;
  expect([await unreadFor(hub.api), await unreadFor(colleague)]).toEqual([1, 0]);
});

test("a disabled agent's stream is closed but readable, and goes on when it is enabled again", async ({
  hub,
  model,
}) => {
  await createTeam(hub.api);
  const chat = await hub.openChat((await streamWith(hub.api, "qa")).id);
  model.otherwise = says("Here.");
  await chat.ask("Hello");
  await hub.api.patch("/api/projects/WEB/agents/qa", { enabled: false });
  expect(await hub.api.get(`/api/conversations/${chat.id}`)).toMatchObject({
    closed: true,
    preview: { text: "Here." },
  });
  await expect(chat.send("Still there?")).rejects.toThrow(/409.*disabled/);
  await hub.api.patch("/api/projects/WEB/agents/qa", { enabled: true });
  expect(await chat.ask("Back?")).toBe("done");
});
