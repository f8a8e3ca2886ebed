import { requireAdmin } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { type BridgeChange, type BridgeStatus, Mode } from "../protocol/apps.ts";
import { type App, type Bridge, BridgeFailure, type Credentials } from "../protocol/bridge.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Bridge as BridgeRow } from "../store/generated/client.ts";
import { Line, type LineContext } from "./line.ts";
import { giveUp } from "./outbox.ts";

type Known = Pick<BridgeStatus, "state" | "problem" | "lastError" | "bot">;

const tokenFields = ["botToken", "appToken"] as const;
const tidyMs = 3_600_000;

const secretName = (app: App, field: string): string => `bridge:${app.name}:${field}`;

/** The chat apps: which are set up, how each is doing, and changing that while the hub runs. */
export class Bridges {
  readonly #ctx: LineContext;
  readonly #apps: App[];
  readonly #lines = new Map<App, Line>();
  readonly #known = new Map<App, Known>();
  /** Changes to one app take turns. */
  readonly #changes = new Map<App, Promise<unknown>>();
  #tidying: NodeJS.Timeout | undefined;

  constructor(ctx: LineContext, apps: App[]) {
    this.#ctx = ctx;
    this.#apps = apps;
  }

  /** Only an app that is set up is loaded, and the hub does not wait for it. */
  async start(): Promise<void> {
    for (const row of await this.#ctx.store.read.bridge.findMany()) {
      const app = this.require(row.app);
      this.#update(app, { state: "connecting" });
      this.#inTurn(app, async () => this.#open(app, row, await app.load(await this.#credentialsOf(app, row)))).catch(
        (err) => {
          this.#ctx.log.error({ err, app: app.name }, "could not start a chat app");
          this.#update(app, { state: "failed", problem: "It could not be started. The hub's log has the cause." });
        },
      );
    }
    this.#tidying = setInterval(
      () => this.#tidy().catch((err) => this.#ctx.log.error({ err }, "could not tidy the inbox")),
      tidyMs,
    ).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.#tidying);
    await Promise.allSettled(this.#apps.map((app) => this.#inTurn(app, async () => this.#lines.get(app)?.close())));
  }

  require(name: string): App {
    const app = this.#apps.find((candidate) => candidate.name === name);
    if (!app)
      throw new CadreError(
        "not_found",
        `There is no app ${name}. There are ${this.#apps.map((one) => one.name).join(", ")}.`,
      );
    return app;
  }

  async list(): Promise<BridgeStatus[]> {
    const rows = await this.#ctx.store.read.bridge.findMany();
    return this.#apps.map((app) => {
      const { name, label, tokens, steps, idHint } = app;
      const row = rows.find((candidate) => candidate.app === name);
      const modes = Mode.options.filter((mode) => row?.[mode] ?? true);
      return { app: name, label, tokens, steps, idHint, modes, ...(this.#known.get(app) ?? { state: "off" }) };
    });
  }

  /** A token that the app refuses is not stored. If the app is only out of reach, the bridge keeps trying. */
  async configure(actor: Actor, name: string, change: BridgeChange): Promise<BridgeStatus> {
    requireAdmin(actor, "set up a chat app");
    const app = this.require(name);
    const { store, vault } = this.#ctx;
    await this.#inTurn(app, async () => {
      const before = await store.read.bridge.findUnique({ where: { app: name } });
      const apiUrl = change.apiUrl ?? before?.apiUrl ?? undefined;
      // Otherwise pointing the bridge at one's own server would be a way to read the stored tokens.
      const kept =
        before && apiUrl === (before.apiUrl ?? undefined) ? await this.#credentialsOf(app, before) : undefined;
      const credentials = {
        botToken: change.botToken ?? kept?.botToken ?? "",
        appToken: change.appToken ?? kept?.appToken,
        apiUrl,
      };
      const lacking = app.tokens.find(({ field }) => !credentials[field]);
      if (lacking)
        throw new CadreError("invalid", `${app.label} needs its ${lacking.label.toLowerCase()} (${lacking.field}).`);

      const bridge = await app.load(credentials);
      const bot = await bridge.identify().catch((error) => {
        if (!(error instanceof BridgeFailure)) throw error;
        if (error.kind !== "passing") throw new CadreError("invalid", error.message);
        return undefined;
      });
      const isOn = (mode: "assistant" | "coworker"): boolean => change.modes?.includes(mode) ?? before?.[mode] ?? true;
      const row = { app: name, apiUrl: apiUrl ?? null, assistant: isOn("assistant"), coworker: isOn("coworker") };
      await store.write(async (tx) => {
        await tx.db.bridge.upsert({ where: { app: name }, create: row, update: row });
        for (const { field } of app.tokens) await vault.put(tx, secretName(app, field), credentials[field] ?? "");
      });
      await this.#lines.get(app)?.close();
      this.#known.set(app, { state: "connecting", bot });
      this.#open(app, row, bridge);
    });
    return (await this.list()).find((status) => status.app === name) as BridgeStatus;
  }

  /** Its conversations, identities and channels stay, for if it is set up again. */
  async remove(actor: Actor, name: string): Promise<void> {
    requireAdmin(actor, "disconnect a chat app");
    const app = this.require(name);
    const { store, vault } = this.#ctx;
    await this.#inTurn(app, async () => {
      await this.#lines.get(app)?.close();
      this.#lines.delete(app);
      this.#known.delete(app);
      await store.write(async (tx) => {
        await tx.db.bridge.deleteMany({ where: { app: name } });
        for (const field of tokenFields) await vault.remove(tx, secretName(app, field));
        for (const row of await tx.db.outbox.findMany({ where: { status: "pending", app: name } }))
          await giveUp(tx, row, app.label, "The app was disconnected.");
        tx.emit({ type: "changed", resource: "bridge", id: name });
      });
    });
  }

  #inTurn<T>(app: App, work: () => Promise<T>): Promise<T> {
    const done = Promise.allSettled([this.#changes.get(app)]).then(work);
    this.#changes.set(app, done);
    return done;
  }

  async #credentialsOf(app: App, { apiUrl }: BridgeRow): Promise<Credentials> {
    const { store, vault } = this.#ctx;
    const [botToken = "", appToken] = await Promise.all(
      tokenFields.map((field) => vault.get(store.read, secretName(app, field))),
    );
    return { botToken, appToken, apiUrl: apiUrl ?? undefined };
  }

  #open(app: App, row: BridgeRow, bridge: Bridge): void {
    const noteError = (text: string): void => this.#update(app, { lastError: { text, at: new Date().toISOString() } });
    const line: Line = new Line(this.#ctx, app, bridge, row, {
      noteError,
      report: ({ state, problem }) => {
        if (line.signal.aborted) return;
        this.#update(app, { state, problem });
        if (problem && state !== "connected") noteError(problem);
        if (state !== "connected" || this.#known.get(app)?.bot) return;
        // It is only for show, and is asked for again at the next connection.
        bridge.identify().then(
          (bot) => line.signal.aborted || this.#update(app, { bot }),
          () => {},
        );
      },
    });
    this.#lines.set(app, line);
    this.#update(app, {});
  }

  #update(app: App, change: Partial<Known>): void {
    this.#known.set(app, { state: "connecting", ...this.#known.get(app), ...change });
    this.#ctx.store.announce({ type: "changed", resource: "bridge", id: app.name });
  }

  /** Rows are kept for as long as an app could repeat an event, or a person press a button. */
  async #tidy(): Promise<void> {
    const lt = new Date(Date.now() - limits.delivery.keptMs);
    await this.#ctx.store.write(async ({ db }) => {
      await db.inbox.deleteMany({ where: { createdAt: { lt }, status: { not: "pending" } } });
      await db.outbox.deleteMany({ where: { dueAt: { lt }, status: { not: "pending" } } });
    });
  }
}
