import Database from "better-sqlite3";
import { launchBrowser, viewports } from "../support/browser.ts";
import { createProject, fileTask, taskReaches } from "../support/work.ts";
import { against, within } from "./rig.ts";
import { median, repeat, timed } from "./stats.ts";

/** From the write that ends a task, by its own timestamp, to the model's receipt of the next one's first request. */
export async function dependency(rig) {
  const { hub, api } = await rig.newHub();
  await createProject(api);
  const askedAt = new Map();
  rig.model.on("message", ({ began, at }) => began && askedAt.set(began, at));
  await fileTask(api, "edit 1", { status: "backlog" });
  const links = 15;
  for (let n = 1; n <= links; n++) await fileTask(api, "edit 1", { dependsOn: [`WEB-${n}`] });
  await api.post("/api/tasks/WEB-1/start");
  await taskReaches(api, `WEB-${links + 1}`, "done");
  const gaps = await repeat(
    links,
    async (n) => askedAt.get(`WEB-${n + 2}`) - Date.parse((await api.get(`/api/tasks/WEB-${n + 1}`)).updatedAt),
  );
  await hub.kill();
  return [within("dependency done to the next model request, p50", "ms", median(gaps), 100)];
}

export async function parallelTasks(rig) {
  const { hub, api } = await rig.newHub();
  const run = async (key, count) => {
    // A project of its own, so that neither has a warm sandbox.
    await createProject(api, key);
    return timed(async () => {
      const tasks = await Promise.all(
        Array.from({ length: count }, () => api.post(`/api/projects/${key}/tasks`, { title: "sleep" })),
      );
      for (const task of tasks) await taskReaches(api, task.key, "done");
    });
  };
  const [one, eight] = [await run("ONE", 1), await run("EIGHT", 8)];
  await hub.kill();
  return [against("eight tasks that sleep 5 s, to one", "ms", eight, one, { atMost: 2 })];
}

/** Most have ended, as on a real board. None is ready to start. */
async function boardOf(rig, size: number) {
  const { hub, api } = await rig.newHub();
  await createProject(api, "WEB", "software");
  await fileTask(api, "Job 1", { status: "backlog" });
  const db = new Database(`${hub.env.CADRE_DATA_DIR}/cadre.db`);
  db.exec(`
    WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ${size})
    INSERT INTO Task (id, key, projectId, number, title, description, status, priority, assigneeId, author, actorId, requestId, hop, updatedAt)
    SELECT printf('task-%06d', i), 'WEB-' || i, projectId, i, 'Job ' || i || ': mend the order form', printf('%.800c', 'x'),
      CASE i % 6 WHEN 0 THEN 'backlog' WHEN 1 THEN 'cancelled' WHEN 2 THEN 'paused' ELSE 'done' END,
      i % 4, assigneeId, author, actorId, requestId, 0, updatedAt FROM n, Task;
    INSERT INTO Label SELECT id, 'area-' || (number % 9) FROM Task`);
  db.close();
  return { hub, api };
}

export async function bigBoard(rig) {
  const boards = [await boardOf(rig, 10_000), await boardOf(rig, 100)];
  const browser = await launchBrowser();
  const pages = await repeat(2, async (index) => {
    const page = await browser.newPage({ viewport: viewports.desktop });
    await page.goto(boards[index].hub.link);
    return page;
  });
  const show = (index) =>
    timed(async () => {
      await pages[index].goto(`${boards[index].hub.url}/projects/WEB`, { waitUntil: "commit" });
      await pages[index].waitForFunction(() =>
        document.querySelector("main")?.textContent.includes("mend the order form"),
      );
    });
  const ask = (index) => timed(() => boards[index].api.get("/api/board?project=WEB"));
  const compare = async (figure, times, measure) => {
    const pairs = (await repeat(times, async () => [await measure(0), await measure(1)])).slice(3);
    return against(figure, "ms", median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms)), { atMost: 2 });
  };
  const figures = [
    await compare("a board of 10,000 tasks on screen, to one of 100", 14, show),
    await compare("the same through the API", 60, ask),
  ];
  await Promise.all([browser.close(), ...boards.map(({ hub }) => hub.kill())]);
  return figures;
}

export async function bigRepository(rig) {
  const { hub, api } = await rig.newHub();
  const steps = [];
  rig.model.on("message", ({ stepMs }) => stepMs && steps.push(stepMs));
  const run = async (project, title) => {
    steps.length = 0;
    const { key } = await api.post(`/api/projects/${project}/tasks`, { title });
    const { runId } = await taskReaches(api, key, "done");
    return { stepMs: median(steps), entries: (await api.get(`/api/conversations/${runId}/entries?limit=500`)).items };
  };
  const resultIn = ({ entries }) => entries.find(({ tool }) => tool?.phase === "result");
  const firstStepMs = (done) => Date.parse(resultIn(done).createdAt) - Date.parse(done.entries[0].createdAt);

  for (const key of ["SMALL", "BIG"]) await createProject(api, key);
  const small = await run("SMALL", "edit 30");
  await run("BIG", "fill");
  // No sandbox outlives its hub, so the next task has to clone.
  await hub.kill();
  await hub.start();
  const cold = await run("BIG", "edit 30");
  const statusMs = Number.parseFloat(resultIn(await run("BIG", "status")).text);
  const warm = await run("BIG", "edit 30");
  await hub.kill();
  return [
    against(
      "editing one of 20,000 files, to 3 git status and a small step",
      "ms",
      warm.stepMs,
      3 * statusMs + small.stepMs,
      { atMost: 1 },
    ),
    against("a warm sandbox's first step there, to a cold one's", "ms", firstStepMs(warm), firstStepMs(cold), {
      atMost: 0.5,
    }),
  ];
}
