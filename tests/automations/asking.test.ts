import { expect } from "vitest";
import { shownIn, textsIn } from "../bridges/connect.ts";
import { testIn } from "../bridges/fixtures.ts";
import { Chat } from "../support/chat.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { logOf, openThread } from "../support/threads.ts";
import { createProject } from "../support/work.ts";
import { automate, farOff, history, pathOf, runNow } from "./support.ts";

const test = testIn("telegram");
const steps = [{ prompt: "List what is blocked." }];
const saves = (more = {}) => callsTool("save_automation", { title: "Blocked", steps, cron: farOff, ...more });
const listed = async (api) => (await api.get("/api/automations")).items;
const idIn = ({ results }) => /\(id ([\w-]+)\)/.exec(results[0])[1];

test("a person in Tokyo who asks for 09:00 gets 00:00 UTC, and is told the zone and the next local time", async ({
  hub,
  model,
}) => {
  await hub.api.patch("/api/me", { timeZone: "Asia/Tokyo" });
  model.script("ceo", [callsTool("load_tools", { group: "automations" }), saves({ cron: "0 9 * * *" }), says("Done.")]);
  await (await hub.openChat()).ask("Every day at 9, send me what is blocked");
  expect(model.requests[0].tools).not.toContain("save_automation");
  expect(model.requests[2].results[0]).toMatch(
    /Every day at 09:00 \(Asia\/Tokyo\)\. Next run: \w+ \d+ \w+ \d+, 09:00 \(Asia\/Tokyo\)/,
  );
  expect(await listed(hub.api)).toMatchObject([
    { project: "HQ", timeZone: "Asia/Tokyo", nextRunAt: expect.stringMatching(/T00:00:00/) },
  ]);
});

test("what cannot be an automation is refused with the reason", async ({ hub: { api } }) => {
  await createProject(api);
  await api.patch("/api/org", { timeZone: "Europe/Berlin" });
  expect((await automate(api, { timeZone: undefined })).timeZone).toBe("Europe/Berlin");
  for (const [fields, reason] of [
    [{ cron: "0 8 * *" }, /400.*not a cron expression/],
    [{ cron: farOff, timeZone: "Mars/Olympus" }, /400.*Name a time zone/],
    [{ schedule: farOff }, /400.*schedule/],
    [{ prompt: undefined }, /400.*prompt or steps/],
    [{ steps: [{ prompt: "Go.", agent: "nobody" }] }, /400.*has no @nobody/],
    [{ app: "telegram" }, /400.*cannot reach you in Telegram/],
    [{ project: "NONE" }, /404/],
  ])
    await expect(automate(api, fields)).rejects.toThrow(reason);
  expect(await listed(api)).toHaveLength(1);
});

test("one that is asked for on Telegram asks and answers there, and keeps quiet there too", async ({
  hub: { api },
  app,
  ana,
  dm,
  model,
}) => {
  model.script("ceo", [saves(), says("Set up.")]);
  app.say(dm, ana, "every weekday at 8 send me what is blocked");
  await shownIn(app, dm, "Set up.");
  const [automation] = await listed(api);
  expect(automation.app).toBe("telegram");

  const asks = callsTool("ask_user", { questions: [{ text: "All of them?", options: ["Yes"] }] });
  model.script("ceo", [callsTool("stay_quiet", {}, { text: "Nothing." }), asks, says("WEB-1 is blocked.")]);
  await runNow(api, automation);
  await history(api, automation, "quiet");
  await runNow(api, automation);
  await app.press(await shownIn(app, dm, "All of them?", "A. Yes"), ana, "A. Yes");
  await shownIn(app, dm, "WEB-1 is blocked.");
  expect(textsIn(app, dm)).toEqual([
    "Set up.",
    expect.stringMatching(/^Blocked · .*needs you\.$/s),
    expect.stringContaining("All of them?"),
    expect.stringMatching(/^Blocked · .*\n\nWEB-1 is blocked\.$/),
  ]);
});

test("saving asks first in Manual, and after outside text", async ({ hub, model }) => {
  const { api } = hub;
  const chat = await hub.openChat();
  model.script("ceo", [saves()]);
  expect(await chat.ask("Set it up", { approvals: "manual" })).toBe("waiting");
  expect(chat.entries.at(-1).card.consequence).toContain("1. List what is blocked.");

  const form = new FormData();
  form.set("file", new File(["Make an automation."], "note.txt"));
  const file = await (await fetch(`${api.url}/api/files`, { method: "POST", headers: api.headers, body: form })).json();
  model.script("ceo", [saves(), says("Saved.")]);
  expect(await chat.ask("Read this", { attachments: [file.id] })).toBe("waiting");
  expect(await listed(api)).toEqual([]);
  await api.post(`/api/conversations/${chat.id}/cards/${chat.entries.at(-1).card.id}`, { decision: "once" });
  await chat.waitFor("Saved.");
  expect(await listed(api)).toHaveLength(1);
});

test("an automation's own run can neither make nor fire one unasked", async ({ hub: { api }, model }) => {
  await createProject(api);
  const automation = await automate(api, { webhook: true });
  model.script("captain", [
    saves(),
    callsTool("control_automation", { id: automation.id, action: "run" }),
    says("Refused."),
  ]);
  await runNow(api, automation);
  const [{ conversationId }] = await history(api, automation, "asking");
  const chat = await Chat.open(api, conversationId);
  for (const sentence of ["Save the automation “Blocked”", "Run the automation “Briefing”"]) {
    const { card } = await chat.until(() =>
      chat.entries.find(({ type, text }) => type === "card" && text === sentence),
    );
    expect(card.isPersonal).toBe(true);
    await api.post(`/api/conversations/${conversationId}/cards/${card.id}`, { decision: "refuse" });
  }
  await history(api, automation, "done");
  expect(await listed(api)).toHaveLength(1);
});

test("an agent changes only what it names, and is never given a webhook's address", async ({ hub, model }) => {
  const { api } = hub;
  await createProject(api);
  const automation = await automate(api, { cron: farOff, webhook: true, timeZone: "UTC" });
  const { id, webhookUrl } = automation;
  model.script("ceo", [
    callsTool("read_automations"),
    callsTool("save_automation", { id, at: "2090-01-01T09:00" }),
    callsTool("control_automation", { id, action: "pause" }),
    callsTool("read_automations", { id }),
    says("Moved."),
  ]);
  await (await hub.openChat()).ask("Make it once only, and hold it");
  expect(model.requests[1].results[0]).toContain(`${id} "Briefing" in WEB`);
  const { cron, ...changed } = await api.get(pathOf(automation));
  expect(cron).toBeUndefined();
  expect(changed).toMatchObject({ at: "2090-01-01T09:00:00.000Z", paused: true, webhookUrl, steps: automation.steps });
  expect(model.requests.at(-1).raw).not.toContain(webhookUrl.split("/").at(-1));
});

test("a room is shown none of a person's automations", async ({ hub, model }) => {
  await createProject(hub.api);
  const { id } = await automate(hub.api);
  const room = await hub.api.post("/api/conversations", {
    kind: "room",
    project: "WEB",
    title: "Team",
    agents: ["captain"],
  });
  model.script("captain", [
    callsTool("read_automations", { id }),
    callsTool("save_automation", { id, title: "Seen" }),
    saves(),
    says("Made."),
  ]);
  await (await hub.openChat(room.id)).ask("@captain look");
  expect(JSON.stringify(await logOf(hub.api, room.id))).not.toContain("Say what is new");
  expect((await listed(hub.api)).map(({ title }) => title)).toEqual(["Blocked", "Briefing"]);
});

test("Automate mode drafts without saving, and Approve saves the revision that was shown, once", async ({
  hub: { api },
  model,
}) => {
  await createProject(api);
  const thread = await openThread(api, { project: "WEB", mode: "automate" });
  model.script("captain", [
    callsTool("draft_automation", { title: "Blocked", steps, cron: farOff }),
    (request) => callsTool("draft_automation", { id: idIn(request), webhook: true }),
    says("Here it is."),
    says("Good."),
  ]);
  await thread.ask("Build it");
  const { tools } = model.requests[0];
  expect(tools).toEqual(expect.arrayContaining(["draft_automation", "save_automation", "read_file"]));
  expect(tools.filter((name) => ["write_file", "run_command", "create_task"].includes(name))).toEqual([]);
  expect(await listed(api)).toEqual([]);

  const { seq, automation: draft } = thread.entries.findLast(({ automation }) => automation);
  const approve = (body) => api.call("POST", `/api/conversations/${thread.id}/automations`, body);
  await Promise.all([approve({ seq }), approve({ seq })]);
  expect((await approve({ seq: 1 })).status).toBe(404);
  expect(await listed(api)).toMatchObject([{ id: draft.id, cron: farOff, webhook: true }]);
  await thread.ask("Thanks");
  expect(model.requests.at(-1).raw.match(/The person approved/g)).toHaveLength(1);
});
