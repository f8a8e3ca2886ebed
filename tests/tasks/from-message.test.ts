import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createTeam, generalOf, streamWith } from "../support/rooms.ts";
import { upload } from "../support/sample-files.ts";
import { finishes } from "../support/work.ts";

const taskPath = (chat, entry) => `/api/conversations/${chat.id}/entries/${entry.seq}/task`;

test("a message becomes its agent's task, with what led up to it and its files, and the receipts come back", async ({
  hub,
  model,
}) => {
  await createTeam(hub.api);
  const chat = await hub.openChat((await streamWith(hub.api, "designer")).id);
  const file = await upload(hub.api, "brand.txt", "teal");
  model.script("designer", [
    callsTool("list_tasks"),
    says(["**Redo the header in teal.** It is too loud.\n\nThen the footer."]),
    says("Yes."),
  ]);
  model.script("WEB-1", [finishes("Redone.")]);
  await chat.ask("What is wrong with the site?", { attachments: [file.id] });
  await chat.ask("A later secret");
  const path = taskPath(chat, await chat.waitFor("Redo the header"));

  expect(await hub.api.get(path)).toMatchObject({
    project: "WEB",
    assignee: "designer",
    title: "Redo the header in teal",
    attachments: [file],
  });
  expect(await hub.api.post(path)).toMatchObject({ key: "WEB-1", assignee: "designer" });
  await chat.waitFor("WEB-1 completed");
  expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-1 completed"]);
  const { heard } = model.requests.at(-1);
  expect(heard).toMatch(/Then the footer\..*Owner:\*\* What is wrong with the site\?.*brand\.txt/s);
  expect(heard).not.toContain("later secret");
  await expect(hub.api.get(taskPath(chat, chat.results()[0]))).rejects.toThrow(/no such message/);
  await expect((await hub.addPerson("admin")).post(path)).rejects.toThrow(/404/);
});

test("in a room it goes to the Captain, and from the CEO a project must be picked", async ({ hub, model }) => {
  await createTeam(hub.api);
  model.otherwise = ({ tools }) => (tools.includes("finish_task") ? finishes() : says("Noted."));
  const [room, ceo] = [await hub.openChat((await generalOf(hub.api)).id), await hub.openChat()];
  await Promise.all([room.ask("@qa, the form loses input"), ceo.ask("We need a logo")]);

  expect(await hub.api.post(taskPath(room, room.entries[0]))).toMatchObject({
    title: "the form loses input",
    assignee: "captain",
  });
  await expect(hub.api.post(taskPath(room, room.entries[0]), { project: "HQ" })).rejects.toThrow(
    /only in its own project/,
  );
  await expect(hub.api.post(taskPath(ceo, ceo.entries[0]))).rejects.toThrow(/Pick a project/);
  expect(await hub.api.post(taskPath(ceo, ceo.entries[0]), { project: "WEB", title: "Logo" })).toMatchObject({
    key: "WEB-2",
    title: "Logo",
  });
  await ceo.waitFor("WEB-2 completed");
  await ceo.ask("Done?");
  expect(model.requestsOf("ceo").at(-1).heard).toContain('Created WEB-2: "Logo"');
});
