import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { apps } from "../bridges/all.ts";
import { Compactor } from "./agent/compactor.ts";
import { Histories } from "./agent/history.ts";
import { Namer } from "./agent/namer.ts";
import { Scheduler } from "./agent/scheduler.ts";
import { Toolsets } from "./agent/toolsets.ts";
import { defaultFocusTiming, type FocusTiming, Watches } from "./automations/focus/watches.ts";
import { runAutomations } from "./automations/runner.ts";
import { watchCards } from "./chat/card-clock.ts";
import { sendQueuedEmails } from "./chat/email-sending.ts";
import { Live } from "./chat/live.ts";
import { guardedDialler } from "./connections/dialler.ts";
import { GitHub } from "./connections/github.ts";
import { Services } from "./connections/services/services.ts";
import { Bridges } from "./delivery/bridges.ts";
import { tellOwnerOfBudgets } from "./delivery/budget-alerts.ts";
import { pushWhatNeedsPeople } from "./delivery/push.ts";
import { relayToApps } from "./delivery/relays.ts";
import { Files } from "./files/files.ts";
import { ThreadEraser } from "./flows/erase-thread.ts";
import { Imports } from "./flows/import-project.ts";
import { buildApp } from "./http/app.ts";
import { HoursLedger } from "./meter/hours.ts";
import { Meter } from "./meter/meter.ts";
import { connectModel } from "./models/active-model.ts";
import { defaultModelTiming, type ModelTiming } from "./models/call-model.ts";
import { Traffic } from "./models/traffic.ts";
import { ensureHeadquarters } from "./org/projects.ts";
import { shipped } from "./paths.ts";
import { CadreError } from "./protocol/errors.ts";
import { Engines } from "./sandbox/engines.ts";
import { clearLeftovers } from "./sandbox/leftovers.ts";
import { Pool } from "./sandbox/pool.ts";
import { publicUrlOf, type Settings } from "./settings.ts";
import { installationId } from "./store/installation.ts";
import { openStore, type Store } from "./store/store.ts";
import { Vault } from "./store/vault.ts";
import { proposePullRequest } from "./tasks/pull-request.ts";
import { PullRequestWatch } from "./tasks/pull-request-watch.ts";
import { keepTasksMoving } from "./tasks/workers.ts";
import { reportToThreads } from "./threads/reports.ts";
import { allGroups } from "./tools/all-groups.ts";
import { allTools } from "./tools/all-tools.ts";
import { version } from "./version.ts";
import { Remotes } from "./workspace/remotes.ts";
import { Repositories } from "./workspace/repositories.ts";
import { Upstream } from "./workspace/upstream.ts";

export type Hub = { url: string; store: Store; stop(): Promise<void> };

const transferGraceMs = 1000;

/** Builds the parts and starts them, top to bottom. They stop in the reverse order. */
export async function startHub(
  settings: Settings,
  log: Logger,
  modelTiming: ModelTiming = defaultModelTiming,
  focusTiming: FocusTiming = defaultFocusTiming,
): Promise<Hub> {
  const { dataDir } = settings;
  const stops: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    for (const stopPart of stops.splice(0).reverse()) await stopPart();
  }

  try {
    const store = openStore({ dataDir, migrationsDir: shipped.migrations, log, exclusive: true });
    stops.push(() => store.close());
    const [vault, installation] = await Promise.all([
      Vault.open(dataDir, store.read),
      installationId(store),
      ensureHeadquarters(store),
    ]);

    const meter = new Meter(store);
    await meter.chargeAbandoned();
    const hours = new HoursLedger(store, log);
    const walls = { dialler: guardedDialler(settings), diskBytes: settings.sandboxDiskBytes };
    const engines = new Engines({ ...settings, store, log, hours, walls, installation, runnersDir: shipped.runners });
    const pool = new Pool({ store, log, hours, engines, poolBytes: settings.poolBytes });
    stops.push(() => Promise.all([engines.close(), pool.close()]));
    const services = new Services({ store, vault, walls, engines, pool, version, allowPrivate: settings.allowPrivate });
    stops.push(() => services.close());
    const files = new Files({ store, dataDir, log });
    stops.push(() => files.close());
    const repositories = new Repositories(dataDir);
    await repositories.discardDraft();
    const remotes = new Remotes({
      store,
      vault,
      repositories,
      openRelay: async (request) => (await import("./connections/git-relay.ts")).openRelay(settings, request),
    });
    stops.push(() => remotes.close());
    const github = new GitHub(settings, remotes.closing);
    const upstream = new Upstream({
      repositories,
      remotes,
      propose: (to, delivery) => proposePullRequest({ store, remotes, github }, to, delivery),
    });
    const pullRequests = new PullRequestWatch({ store, remotes, github, log, pollMs: settings.githubPollMs });
    const histories = new Histories(store.read);
    const calling = { meter, modelTiming, traffic: new Traffic() };
    const compactor = new Compactor({ store, vault, histories, log, ...calling });
    const resources = {
      histories,
      compactor,
      store,
      vault,
      log,
      dataDir,
      hours,
      engines,
      pool,
      services,
      files,
      live: new Live(store),
      repositories,
      remotes,
      github,
      upstream,
      imports: new Imports({ store, repositories, remotes, github, dataDir }),
      walls,
      publicUrl: settings.publicUrl,
      allowPrivate: settings.allowPrivate,
      chromium: settings.chromium,
    };

    const toolsets = new Toolsets(allTools, allGroups({ ...resources, ...calling }));
    const focus = new Watches({ ...resources, focusTiming });
    const parts = { ...resources, focus, toolsets };

    // Before any work resumes, since resuming can block a task.
    stops.push(pushWhatNeedsPeople(parts));

    const bridges = new Bridges({ ...parts, ...calling }, apps);

    const threadEraser = new ThreadEraser(parts);
    stops.push(() => threadEraser.close());
    await threadEraser.finishLeftovers();

    // The port is taken before any work resumes, so that a start which cannot serve disturbs nothing.
    let ready = false;
    const app = await buildApp({
      ...parts,
      bridges,
      threadEraser,
      pullRequests,
      version,
      installation,
      webDir: shipped.web,
      isReady: () => ready,
    });
    stops.push(() => app.close());
    await app.listen({ host: settings.host, port: settings.port }).catch((error) => {
      throw listenProblem(error, settings);
    });

    stops.push(sendQueuedEmails(parts));
    // Before any turn resumes, since a round borrows its focus's sandbox.
    stops.push(() => focus.close());
    await focus.start();

    stops.push(() => compactor.close());
    const namer = new Namer({ ...parts, ...calling });
    stops.push(() => namer.close());
    const scheduler = new Scheduler({ ...parts, ...calling, namer });
    stops.push(() => scheduler.stop());
    await scheduler.start();
    const stopJobs = [await keepTasksMoving(parts), () => pullRequests.stop()];
    pullRequests.start();
    stops.push(async () => {
      // A transfer has a moment to end by itself. One that is cut off is made again at the next start.
      const stopped = Promise.all(stopJobs.map((stopJob) => stopJob()));
      await Promise.race([stopped, sleep(transferGraceMs, undefined, { ref: false })]);
      remotes.close();
      await stopped;
    });
    stops.push(watchCards(store, log), reportToThreads(parts));
    stops.push(runAutomations(parts));
    stops.push(tellOwnerOfBudgets(parts), relayToApps(parts), () => bridges.close());
    await bridges.start();
    ready = true;

    // Done now so that the first message need not wait for it. Whatever fails is met again, and reported, by that message.
    const warmedUp = Promise.allSettled([connectModel(parts), engines.prepare()]);
    stops.push(() => warmedUp, clearLeftovers(parts));

    return { url: publicUrlOf({ ...settings, port: (app.server.address() as AddressInfo).port }), store, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function listenProblem(error: NodeJS.ErrnoException, { host, port }: Settings): CadreError {
  if (error.code === "EADDRINUSE") {
    return new CadreError(
      "conflict",
      `Port ${port} is already in use. Stop the program that has it, or set CADRE_PORT to another.`,
    );
  }
  return new CadreError(
    "invalid",
    `Could not listen on ${host}:${port} (${error.code}). Check CADRE_HOST and CADRE_PORT.`,
  );
}
