import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { installationLabel } from "../../src/sandbox/docker-engine.ts";
import { Chat } from "../support/chat.ts";
import { engines, hasDocker, test } from "../support/fixtures.ts";
import { callsTool, callsTools, forever, held, says } from "../support/model/replies.ts";
import { docker, sandboxImage } from "../support/parts.ts";
import { generalOf } from "../support/rooms.ts";
import {
  containersOf,
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";

async function startWithProject(hubProcess, model, engine = "builtin") {
  const hub = await (await hubProcess(engine)).start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider());
  await createProject(api);
  return { hub, api };
}

function withDatabase(dataDir, work) {
  const db = new Database(join(dataDir, "cadre.db"));
  try {
    return work(db);
  } finally {
    db.close();
  }
}
const savedPartials = (dataDir) =>
  withDatabase(dataDir, (db) => db.prepare(`SELECT partial FROM "Turn" WHERE partial <> ''`).pluck().all());

test.for(engines)(
  "after SIGKILL in mid-reply and mid-run on $engine, all is carried on and nothing is doubled or left over",
  async ({ engine, present }, { hubProcess, model, dataDir, skip }) => {
    skip(!present);
    const { hub, api } = await startWithProject(hubProcess, model, engine);
    model.script("ceo", [
      callsTool("create_task", { project: "WEB", title: "Build it" }),
      says(["I have filed", " it."], { holdUntil: forever }),
      says("It is filed."),
      says("And hello."),
    ]);
    model.script("captain", [
      writes("a.txt", "saved"),
      runs("echo lost > a.txt; sleep 600"),
      runs("cat a.txt"),
      finishes(),
    ]);
    const before = await Chat.open(api);
    await before.send("Build it");
    await before.send("Are you there?");
    await before.waitFor("Created WEB-1");
    const runBefore = await openRun(api, "WEB-1");
    await runBefore.until(() => runBefore.entries.some(({ tool }) => tool?.command));
    await expect.poll(() => savedPartials(dataDir), { timeout: 5000 }).toEqual(["I have filed"]);
    const containers = engine === "docker" ? containersOf(dataDir) : [];
    expect(containers).toHaveLength(engine === "docker" ? 1 : 0);

    await hub.kill("SIGKILL");
    if (engine === "docker") await expect.poll(() => containersOf(dataDir), { timeout: 15_000 }).toEqual([]);
    await hub.start();
    const chat = await Chat.open(api);
    await Promise.all([chat.waitFor("WEB-1 completed"), chat.waitFor("And hello.")]);

    expect(chat.replies()).toEqual([
      ["interrupted", "I have filed"],
      ["complete", "It is filed."],
      ["complete", "And hello."],
    ]);
    expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-1 completed"]);
    expect((await api.get("/api/tasks")).items).toHaveLength(1);
    expect(
      (await openRun(api, "WEB-1"))
        .results()
        .map(({ text }) => text)
        .slice(1, 3),
    ).toEqual([expect.stringMatching(/^Interrupted/), "saved\n[Exit code 0]"]);
    expect(await readFile(api, "a.txt")).toBe("saved");
    // The call that was in flight is charged its whole reservation.
    expect((await api.get("/api/usage")).estimatedMicros).toBeGreaterThan(16_000 * 15);
    expect(withDatabase(dataDir, (db) => db.prepare('SELECT * FROM "Reservation"').all())).toEqual([]);

    expect(await hub.kill("SIGTERM")).toBe(0);
    if (engine === "docker") await expect.poll(() => containersOf(dataDir), { timeout: 15_000 }).toEqual([]);
  },
);

test("kills at many moments of the main job never lose or double a project, a task or a merge", async ({
  hubProcess,
  model,
}) => {
  const { hub, api } = await startWithProject(hubProcess, model);
  // It answers from what it is shown, as a real model would, so a lost result would make it act twice.
  model.otherwise = ({ agent, heard, results, messages }) => {
    if (agent === "ceo")
      return results.length > 0
        ? says("Filed.")
        : {
            calls: [...heard.matchAll(/Job (\d+)/g)].map(([title]) => ({
              name: "create_task",
              input: { project: "WEB", title },
            })),
          };
    return results[0]?.startsWith("Wrote") ? finishes() : writes(/Job \d+/.exec(messages[0].text)[0], "done");
  };
  const moments = ["entry", "turn", "entry", "changed"].flatMap((type) => [1, 3].map((count) => ({ type, count })));
  for (const [index, { type, count }] of moments.entries()) {
    const chat = await Chat.open(api, "ceo", 2 ** 30);
    await chat.send(`Job ${index}`);
    await chat.until(() => chat.of(type).length >= count);
    await hub.kill("SIGKILL");
    await hub.start();
    await expect
      .poll(async () => (await api.get("/api/tasks?status=done")).items.length, { timeout: 20_000 })
      .toBe(index + 1);
  }
  const jobs = moments.map((_, index) => `Job ${index}`);
  expect((await api.get("/api/tasks")).items.map(({ title }) => title).reverse()).toEqual(jobs);
  expect((await api.get("/api/projects/WEB/tree")).items.map(({ name }) => name)).toEqual(jobs);
}, 120_000);

test("a crash between a tool's effect and its result repeats neither the filing nor the merge", async ({
  launch,
  model,
  dataDir,
}) => {
  const first = await launch();
  model.script("ceo", [
    callsTools(
      ["create_project", { name: "Web", key: "WEB", template: "solo" }],
      ["create_task", { project: "WEB", title: "Build it" }],
    ),
    says("Filed."),
    says("Filed."),
  ]);
  model.script("captain", [writes("a.txt", "saved"), finishes()]);
  const before = await first.openChat();
  await before.ask("Build it");
  const { commit } = await taskReaches(first.api, "WEB-1", "done");
  await first.stop();
  // Winds the log back to just before those results were stored, leaving the effects in place.
  withDatabase(dataDir, (db) =>
    db.exec(`
      DELETE FROM "Entry" WHERE text IN ('Filed.', 'WEB-1 completed') OR text LIKE 'Filed WEB-1%' OR text LIKE 'Project WEB%';
      UPDATE "Turn" SET status = 'running' WHERE conversationId NOT IN (SELECT conversationId FROM "Run");
      UPDATE "Task" SET status = 'running', stage = 'merging', "commit" = NULL;
      UPDATE "Conversation" SET closedAt = NULL, turnId = (SELECT id FROM "Turn" WHERE conversationId = "Conversation".id AND status = 'running')`),
  );

  const hub = await launch();
  const chat = await hub.openChat();
  await Promise.all([chat.waitFor("WEB-1 completed"), chat.waitFor("Filed.")]);
  expect(chat.results().map(({ tool }) => tool.outcome)).toEqual(["ok", "ok"]);
  expect((await hub.api.get("/api/tasks")).items).toHaveLength(1);
  expect((await hub.api.get("/api/tasks/WEB-1")).commit).toBe(commit);
});

test("work that comes back three times with no progress is set aside where the person sees it", async ({
  hubProcess,
  model,
}) => {
  const { hub, api } = await startWithProject(hubProcess, model);
  model.otherwise = () => forever;
  await fileTask(api);
  for (let tries = 1; tries <= 4; tries++) {
    await model.waitForRequests(tries);
    await hub.kill("SIGKILL");
    await hub.start();
  }
  expect((await taskReaches(api, "WEB-1", "blocked")).note).toContain("restarted 3 times");
  expect(model.requests).toHaveLength(4);
});

test("SIGTERM in mid-reply exits cleanly, keeps the words so far, and the next start answers", async ({
  hubProcess,
  model,
}) => {
  const { hub, api } = await startWithProject(hubProcess, model);
  model.script("ceo", [says(["Half", " more"], { holdUntil: forever }), says("Whole.")]);
  const before = await Chat.open(api);
  await before.send("hi");
  await before.until(() => before.streamed());
  expect(await hub.kill("SIGTERM")).toBe(0);

  await hub.start();
  const chat = await Chat.open(api);
  await chat.waitFor("Whole.");
  expect(chat.replies()).toEqual([
    ["interrupted", "Half"],
    ["complete", "Whole."],
  ]);
  expect(hub.output).not.toMatch(/"level":[456]0/);
});

test.runIf(hasDocker)(
  "a start removes this installation's stray containers and nobody else's",
  async ({ launch, dataDir, onTestFinished }) => {
    const hub = await launch({ engine: "docker" });
    await createProject(hub.api);
    await resultsOfRun(hub, [runs("true")]);
    const ours = docker(
      "inspect",
      "--format",
      `{{index .Config.Labels "${installationLabel}"}}`,
      ...containersOf(dataDir),
    );
    const leave = (label) =>
      docker("create", "--network=none", "--label", `${installationLabel}=${label}`, sandboxImage, "true");
    leave(ours);
    const theirs = leave("another");
    onTestFinished(() => void docker("rm", theirs));

    await launch({ engine: "docker" });
    await expect.poll(() => containersOf(dataDir), { timeout: 15_000 }).toEqual([]);
    expect(docker("ps", "--all", "--quiet", "--no-trunc")).toContain(theirs);
  },
);

test("after kill -9 a room's line, its queue and an open card are all as they were", async ({ hubProcess, model }) => {
  const hub = await (await hubProcess()).start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider());
  await createProject(api, "WEB", "software");
  const { id } = await generalOf(api);
  const slow = held(["One", " thing."], runs("echo once"));
  model.script("qa", [slow.reply]);
  model.otherwise = ({ agent }) => says(`I am ${agent}.`);
  const before = await Chat.open(api, id);
  const first = await before.send("@qa @designer go", { approvals: "manual" });
  await before.send("@captain then you");
  slow.release();
  expect(await before.answered(first)).toBe("waiting");

  await hub.kill("SIGKILL");
  await hub.start();
  const room = await Chat.open(api, id);
  await api.post(`/api/conversations/${id}/cards/${room.entries.at(-1).card.id}`, { decision: "once" });
  await room.waitFor("I am captain.");
  expect(room.results().map(({ text }) => text)).toEqual(["once\n[Exit code 0]"]);
  expect(model.requests.map(({ agent }) => agent)).toEqual(["qa", "qa", "designer", "captain"]);
});
