import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";

const lastOffered = (model) => model.requests.at(-1).tools;

test("a group joins the prompt when it is loaded or used, after the other tools, and stays", async ({ hub, model }) => {
  const chat = await hub.openChat();
  model.script("ceo", [says("Hello."), callsTool("load_tools", { group: "Web" }), says("Ready."), says("Still here.")]);
  await chat.ask("hi");
  const atFirst = lastOffered(model);
  expect(atFirst).toContain("load_tools");
  expect(atFirst).not.toContain("read_page");

  await chat.ask("Get ready to browse");
  await chat.ask("Are you there?");
  const withWeb = lastOffered(model);
  expect(withWeb.slice(0, atFirst.length)).toEqual(atFirst);
  expect(withWeb).toContain("read_page");
  expect(withWeb).not.toContain("read_automations");

  model.script("ceo", [callsTool("read_automations"), says("None.")]);
  await chat.ask("What is automated?");
  expect(chat.results().at(-1).tool.outcome).toBe("ok");
  expect(lastOffered(model)).toEqual(expect.arrayContaining(["read_page", "read_automations"]));
});

test("a group that does not exist is answered with those that do", async ({ hub, model }) => {
  const chat = await hub.openChat();
  model.script("ceo", [callsTool("load_tools", { group: "fax" }), says("There is no fax.")]);
  await chat.ask("Send a fax");
  expect(chat.results()[0]).toMatchObject({
    text: expect.stringMatching(/groups here are web, /),
    tool: { outcome: "error" },
  });
});
