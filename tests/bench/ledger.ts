import { join } from "node:path";
import Database from "better-sqlite3";
import { createLog } from "../../src/log.ts";
import { Meter } from "../../src/meter/meter.ts";
import { shipped } from "../../src/paths.ts";
import { openStore } from "../../src/store/store.ts";
import { launchBrowser, viewports } from "../support/browser.ts";
import { createProject, fileTask } from "../support/work.ts";
import { against, within } from "./rig.ts";
import { median, repeat, timed } from "./stats.ts";

const rows = 1_000_000;

/** Thirty days' calls by 4 agents on 5 models for 20,000 tasks, with the totals that settling them would have left. */
function fill(dataDir: string) {
  const db = new Database(join(dataDir, "cadre.db"));
  db.exec(`
    CREATE TEMP TABLE who AS SELECT row_number() OVER () - 1 AS n, id, projectId FROM Agent WHERE handle <> 'ceo';
    WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < ${rows - 1})
    INSERT INTO Charge (id, costMicros, estimated, model, unit, rates, input, cacheRead, cacheWrite, output, projectId, agentId, requestId, conversationId, day)
    SELECT printf('charge-%07d', i), 1 + i % 7, 0, 'model-' || (i % 5), 'tokens', '{}', 200, 3000, 100, 50, projectId, id, 'request', 'run-' || (i / 50),
      date('now', printf('-%d days', 29 - i * 30 / ${rows})) FROM c JOIN who ON n = i % 4;
    WITH kinds(kind) AS (VALUES ('org'), ('project'), ('agent'), ('model'), ('task'))
    INSERT INTO DailyTotal (scope, kind, projectId, day, costMicros, estimatedMicros, input, cacheRead, cacheWrite, output)
    SELECT kind || CASE kind WHEN 'org' THEN '' WHEN 'project' THEN ':' || projectId WHEN 'agent' THEN ':' || agentId
        WHEN 'model' THEN ':' || projectId || ':' || model ELSE ':' || conversationId END AS scope,
      kind, iif(kind = 'org', NULL, projectId), day, SUM(costMicros), 0, SUM(input), SUM(cacheRead), SUM(cacheWrite), SUM(output)
    FROM Charge, kinds GROUP BY scope, day`);
  db.close();
}

/** With a budget on the project and on the agent too, for every period. */
async function hubWithBudgets(rig) {
  const { hub, api } = await rig.newHub();
  await createProject(api, "WEB", "software");
  await fileTask(api, "Later", { status: "backlog" });
  for (const path of ["org", "projects/WEB", "projects/WEB/agents/qa"])
    await api.put(`/api/budgets/${path}`, { dailyUsd: 100, weeklyUsd: 100, monthlyUsd: 100 });
  return { hub, api, dataDir: hub.env.CADRE_DATA_DIR };
}

async function reserver(dataDir: string) {
  const store = openStore({ dataDir, migrationsDir: shipped.migrations, log: createLog("silent"), exclusive: true });
  const { id: agentId, projectId } = await store.read.agent.findFirstOrThrow({ where: { handle: "qa" } });
  const meter = new Meter(store);
  const scopes = { projectId, agentId, requestId: "r", conversationId: "c" };
  const call = {
    model: "m",
    price: { input: 1, output: 1 },
    inputTokens: 9000,
    outputTokens: 9000,
    lane: "chat",
    scopes,
  };
  async function reserve() {
    let hold;
    const ms = await timed(async () => {
      hold = await meter.reserve(call, AbortSignal.timeout(5000), () => {});
    });
    await hold.settle(null);
    return ms;
  }
  return { reserve, close: () => store.close() };
}

export async function bigLedger(rig) {
  const [full, empty] = [await hubWithBudgets(rig), await hubWithBudgets(rig)];
  fill(full.dataDir);
  const from = new Date(Date.now() - 29 * 86_400_000).toISOString().slice(0, 10);
  const reports = await repeat(11, () => timed(() => full.api.get(`/api/usage/report?from=${from}`)));

  const browser = await launchBrowser();
  const page = await browser.newPage({ viewport: viewports.desktop });
  await page.goto(full.hub.link);
  const pages = await repeat(9, async () => {
    await page.goto(`${full.hub.url}/settings/account`, { waitUntil: "networkidle" });
    return timed(() =>
      page.evaluate(`(async () => {
        history.pushState(null, "", "/usage?from=${from}");
        while (!document.querySelector("main").textContent.includes("model-4")) await new Promise(requestAnimationFrame);
      })()`),
    );
  });
  await Promise.all([browser.close(), full.hub.kill(), empty.hub.kill()]);

  const meters = [await reserver(full.dataDir), await reserver(empty.dataDir)];
  const pairs = (await repeat(600, async () => [await meters[0].reserve(), await meters[1].reserve()])).slice(100);
  for (const meter of meters) await meter.close();
  return [
    against(
      "a reservation with a million ledger rows, to none",
      "ms",
      median(pairs.map(([ms]) => ms)),
      median(pairs.map(([, ms]) => ms)),
      { atMost: 1.2 },
    ),
    within("the usage report on those rows", "ms", median(reports), 300),
    within("the usage page on those rows", "ms", median(pages), 300),
  ];
}
