import { createReadStream } from "node:fs";
import { posix } from "node:path";
import { type Duplex, PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import {
  attachmentsPath,
  type CommandEnd,
  type LeftOut,
  type ProcessState,
  type RunnerOperations,
} from "../protocol/runner.ts";
import type { OpenSecret } from "../protocol/secrets.ts";
import { type Egress, openEgress } from "../sandbox/egress.ts";
import type { EgressContext } from "../sandbox/egress-policy.ts";
import { dialLoopback, nothingListens } from "../sandbox/loopback.ts";
import type { Claim, Pool, Want } from "../sandbox/pool.ts";
import { type Sandbox, SandboxLost } from "../sandbox/sandbox.ts";
import { findFile, type Search, searchFiles } from "./browse.ts";
import { baseOf, headOfMain, moveBranch, packFor, pinCheckpoint, storePack } from "./checkpoints.ts";
import { runIn } from "./commands.ts";
import { GitError } from "./git.ts";
import { Loan } from "./loan.ts";
import { toWorkspacePath } from "./paths.ts";
import type { Repositories } from "./repositories.ts";
import { setUp, setupAt } from "./setup.ts";

export type CheckoutContext = EgressContext & { repositories: Repositories; pool: Pool };

export type CheckoutOptions = Want & {
  /** Where changes are kept. Without one this is a scratch checkout, and they are dropped. */
  branch: string | null;
  /** Where to start; by default, `main` as it stands at first use. */
  checkpoint: string | null;
  /** Run before anything else, unless the sandbox already holds its result. */
  setup?: string | null;
  /** Whether its commands may reach what the project's policy allows. By default only a run's may. */
  egress?: boolean;
};

/** How long an engine that has just lost a sandbox gets to come back. */
const engineRestartMs = 60_000;
const answerGraceMs = 10_000;

/** `commit` is set when files changed. */
export type Saved = LeftOut & { commit?: string };

/** A project's files for one turn. It claims a sandbox at the first command or edit; until then it reads from git. */
export class Checkout {
  readonly projectId: string;
  readonly #ctx: CheckoutContext;
  readonly #options: CheckoutOptions;
  #place: Promise<{ repository: string; commit: string }> | undefined;
  #claim: Claim | undefined;
  /** Calls that are made at once share one claim. */
  #claiming: Promise<Sandbox> | undefined;
  #egress: Egress | undefined;
  #loan: Loan | undefined;
  #hasLostSandbox = false;
  #isLeft = false;
  /** The attachments that the claimed sandbox has been given. */
  readonly #attached = new Set<string>();

  constructor(ctx: CheckoutContext, options: CheckoutOptions) {
    this.#ctx = ctx;
    this.#options = options;
    this.projectId = options.projectId;
  }

  get holdsSandbox(): boolean {
    return this.#claim !== undefined;
  }

  /** The last checkpoint. */
  async commit(): Promise<string> {
    return (await this.#position()).commit;
  }

  /** Readies a sandbox for commands that are run `withSecrets`. One that has had other secrets is replaced. */
  async lend(secrets: OpenSecret[]): Promise<void> {
    if (!isDeepStrictEqual(this.#loan?.secrets, secrets)) this.endLoan();
    if (secrets.length === 0) return;
    await this.#inSandbox(async () => {
      if (!this.#egress) throw new CadreError("invalid", "Commands here have no network, so they get no secrets.");
      this.#loan ??= new Loan(secrets);
      this.#egress.narrow(this.#loan.refusalOf);
    });
  }

  /** If the sandbox has been given secrets, it is destroyed. */
  endLoan(): void {
    if (this.#loan) this.release();
  }

  /** The output ends with the hosts that were reached and refused, since programs seldom show what a proxy says. */
  runCommand(
    command: string,
    timeoutMs: number,
    onOutput: (text: string) => void,
    withSecrets = false,
  ): Promise<CommandEnd> {
    const { signal } = this.#options;
    return this.#inSandbox(async (sandbox) => {
      await this.#egress?.forwardLoopback();
      const masking = this.#loan?.mask.stream();
      let last = "";
      const passOn = (piece: string, isLast = false): void => {
        const text = masking ? masking(piece, isLast) : piece;
        last = text || last;
        if (text) onOutput(text);
      };
      const secrets = withSecrets ? this.#loan?.environment : undefined;
      const end = await runIn(sandbox, command, { timeoutMs, onOutput: passOn, signal, secrets });
      passOn("", true);
      const traffic = this.#trafficAfter(last);
      if (traffic) onOutput(traffic);
      return { ...end, memoryBytes: this.#claim?.memoryBytes };
    });
  }

  /** It runs until its deadline, or until the sandbox is released. */
  async startProcess(name: string, command: string, timeoutMs: number, withSecrets = false): Promise<void> {
    await this.#inSandbox(async (sandbox) => {
      await this.#egress?.forwardLoopback();
      const secrets = withSecrets ? this.#loan?.environment : undefined;
      await sandbox.call("start", { name, timeoutMs, secrets }, { body: command, signal: this.#options.signal });
    });
  }

  async readProcess(asked: RunnerOperations["output"]["args"]): Promise<ProcessState & { output: string }> {
    if (!this.#claim) {
      throw new CadreError(
        "not_found",
        `No process is called ${asked.name}. Background processes end when a turn ends or waits, and with their sandbox.`,
      );
    }
    const loan = this.#loan;
    let output = "";
    const read = (stream: Readable): unknown =>
      stream.setEncoding("utf8").on("data", (text: string) => {
        output += text;
      });
    const exchange = { read, timeoutMs: asked.waitMs + answerGraceMs, signal: this.#options.signal };
    const state = await this.#inSandbox((sandbox) => sandbox.call("output", asked, exchange));
    const end = state.end && { ...state.end, memoryBytes: this.#claim?.memoryBytes };
    if (loan) output = loan.maskOutputOf(asked.name, output, Boolean(end));
    return { ...state, end, output: output + this.#trafficAfter(output) };
  }

  /** A connection to a server that this turn has started. */
  async connect(port: number, signal: AbortSignal): Promise<Duplex> {
    if (!this.#claim) throw nothingListens(port);
    // A picture cannot be masked, and the browser's way out is not narrowed.
    if (this.#loan)
      throw new CadreError("forbidden", "This sandbox has been given a secret, so its pages cannot be opened.");
    return this.#inSandbox((sandbox) => dialLoopback(sandbox, port, signal));
  }

  #masked(text: string | undefined): string | undefined {
    return text && this.#loan ? this.#loan.mask.apply(text) : text;
  }

  #trafficAfter(output: string): string {
    const report = this.#masked(this.#egress?.takeReport()) ?? "";
    return report && output && !output.endsWith("\n") ? `\n${report}` : report;
  }

  /** Copies a file of the hub's, or the bytes that `source` gives, to `path` in the sandbox, once for each claim. */
  async attach(path: string, source: string | (() => Promise<Buffer | undefined>)): Promise<void> {
    if (this.#attached.has(path)) return;
    await this.#inSandbox(async (sandbox) => {
      const body = typeof source === "string" ? createReadStream(source) : Readable.from((await source()) ?? []);
      const exchange = { body, signal: this.#options.signal };
      await sandbox
        .call("attach", { path: posix.relative(attachmentsPath, path) }, exchange)
        .finally(() => body.destroy());
    });
    this.#attached.add(path);
  }

  async readFile(given: string): Promise<Buffer> {
    const path = toWorkspacePath(given);
    const { repository, commit } = await this.#position();
    const committed = this.#claim ? null : await findFile(repository, commit, path);
    // Following a link, and refusing a huge file, are left to the runner.
    if (committed && !committed.isLink && committed.size <= limits.file.bytes) return buffer(committed.open());

    const loan = this.#loan;
    const chunks: Buffer[] = [];
    const read = (stream: Readable): unknown => stream.on("data", (chunk: Buffer) => chunks.push(chunk));
    await this.#inSandbox((sandbox) => sandbox.call("read", { path }, { read, signal: this.#options.signal }));
    const content = Buffer.concat(chunks);
    loan?.requireClean(path, content);
    return content;
  }

  async writeFile(given: string, content: string | Buffer): Promise<void> {
    const path = toWorkspacePath(given);
    if (/(^|\/)\.git(\/|$)/i.test(path))
      throw new CadreError("invalid", "Nothing inside .git is kept. Write somewhere else.");
    await this.#inSandbox((sandbox) =>
      sandbox.call("write", { path }, { body: content, signal: this.#options.signal }),
    );
  }

  /** Searches the last checkpoint, which leaves out ignored files as a search should. */
  async search(search: Search): Promise<{ lines: string; cut: boolean }> {
    const { repository, commit } = await this.#position();
    return searchFiles(repository, commit, search);
  }

  /** Makes a checkpoint of whatever changed, and stores it in the hub before it returns. */
  async save(message: string): Promise<Saved> {
    const { branch } = this.#options;
    if (!branch || !this.#claim) return {};
    const { repository, commit: parent } = await this.#position();

    return this.#inSandbox(async (sandbox) => {
      const loan = this.#loan;
      const pack = new PassThrough();
      let stored: Promise<unknown> | undefined;
      // Git starts only when a pack arrives, so a step that changed nothing costs the hub no process.
      const startStoring = (): void => {
        stored = (loan?.storePack(this.#ctx.repositories, repository, pack) ?? storePack(repository, pack)).catch(
          (error) => {
            pack.unpipe().resume();
            return error;
          },
        );
      };
      try {
        const { commit, ignored, tooLarge } = await sandbox
          .call(
            "checkpoint",
            { parent, message },
            {
              read: (stream) => stream.once("data", startStoring).pipe(pack),
              maxBytes: 2 * limits.checkpoint.newBytes,
            },
          )
          .finally(() => pack.end());
        const leftOut = { ignored: this.#masked(ignored), tooLarge: this.#masked(tooLarge) };
        if (!commit) return leftOut;
        const failure = await stored;
        if (failure) throw failure;
        await pinCheckpoint(repository, branch, { commit, parent });
        sandbox.commits.add(commit);
        this.#place = Promise.resolve({ repository, commit });
        return { commit, ...leftOut };
      } catch (error) {
        if (!(error instanceof GitError || error instanceof CadreError)) throw error;
        throw new CadreError("invalid", `The changes to files are NOT saved. ${this.#masked(error.message)}`);
      }
    });
  }

  /** Continues from a commit that the hub made. */
  async moveTo(commit: string): Promise<void> {
    const { repository } = await this.#position();
    if (this.#options.branch) await moveBranch(repository, this.#options.branch, commit);
    this.#place = Promise.resolve({ repository, commit });
    this.release();
  }

  release(): void {
    this.#egress?.close();
    this.#egress = undefined;
    // A secret may be anywhere in it, so it serves nobody else.
    if (this.#loan) void this.#claim?.sandbox.close();
    this.#loan = undefined;
    this.#claim?.release();
    this.#claim = undefined;
    this.#attached.clear();
  }

  /** Nobody will release it again, so a call that is still under way gives back whatever it claims. */
  leave(): void {
    this.#isLeft = true;
    this.release();
  }

  #position(): Promise<{ repository: string; commit: string }> {
    const { projectId, branch, checkpoint } = this.#options;
    this.#place ??= this.#ctx.repositories.open(projectId).then(async (repository) => {
      const commit = checkpoint ?? (await headOfMain(repository));
      // After a crash the branch may be ahead of the last checkpoint that an entry records. The entry decides.
      if (branch) await moveBranch(repository, branch, commit);
      return { repository, commit };
    });
    return this.#place;
  }

  async #inSandbox<T>(work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    try {
      if (this.#claim) return await work(this.#claim.sandbox);
      this.#claiming ??= this.#claimSandbox().finally(() => {
        this.#claiming = undefined;
      });
      return await work(await this.#claiming);
    } catch (error) {
      if (!(error instanceof SandboxLost)) throw error;
      this.release();
      this.#hasLostSandbox = true;
      throw new CadreError(
        "conflict",
        `${error.message}, and the changes of this step went with it, as did any background process. The next step gets a new one, with the files as last saved.`,
      );
    } finally {
      if (this.#isLeft) this.release();
    }
  }

  async #claimSandbox(): Promise<Sandbox> {
    const position = this.#position();
    // It is awaited below; until then a failure must not count as unhandled.
    position.catch(() => {});
    const wantedSetup = this.#options.setup ? await setupAt(await position, this.#options.setup) : undefined;
    const claim = await this.#claimFromPool({ ...this.#options, wantedSetup });
    const { sandbox, wasUsed } = claim;
    try {
      const isPrewarmed = !wasUsed && !this.#options.branch && sandbox.commits.has((await position).commit);
      if (!isPrewarmed) await this.#checkOut(sandbox, await position);
    } catch (error) {
      await sandbox.close();
      claim.release();
      // An earlier turn may have left files that cannot be cleared. A new sandbox has none.
      if (wasUsed) return this.#claimSandbox();
      if (!(error instanceof CadreError && error.code === "invalid")) throw error;
      throw new CadreError(
        "sandbox_unavailable",
        `The sandbox could not check out the project (${error.message}). Its image needs git: check CADRE_SANDBOX_IMAGE.`,
      );
    }
    const { projectId, lane, egress: hasEgress = lane === "run" } = this.#options;
    let egress: Egress | undefined;
    try {
      if (hasEgress) egress = openEgress(this.#ctx, sandbox, projectId);
      await egress?.forwardLoopback();
      if (wantedSetup && !claim.isSetUp) {
        const passed = await setUp(sandbox, wantedSetup, await position, this.#options);
        // Whatever the command leaves that is not ignored would otherwise pass for the agent's work.
        const { isOnMain } = await this.#checkOut(sandbox, await position);
        if (passed) await claim.markSetUp({ cache: isOnMain && !wasUsed });
      }
    } catch (error) {
      await sandbox.close();
      claim.release();
      const traffic = egress?.takeReport().trimEnd();
      throw traffic && error instanceof CadreError ? new CadreError(error.code, `${error.message}\n${traffic}`) : error;
    }
    this.#claim = claim;
    this.#egress = egress;
    this.#options.onProgress("");
    return sandbox;
  }

  /** A sandbox may have been lost because its engine is restarting, which is worth waiting for. */
  async #claimFromPool(want: Want): Promise<Claim> {
    const { signal, onProgress } = want;
    const giveUpAt = performance.now() + (this.#hasLostSandbox ? engineRestartMs : 0);
    this.#hasLostSandbox = false;
    for (let pauseMs = 250; ; pauseMs = Math.min(2 * pauseMs, 4000)) {
      try {
        return await this.#ctx.pool.claim(want);
      } catch (error) {
        const isAway = error instanceof CadreError && error.code === "sandbox_unavailable";
        if (!isAway || performance.now() >= giveUpAt) throw error;
        onProgress("Waiting for the sandbox engine to come back");
        await sleep(pauseMs, undefined, { signal });
      }
    }
  }

  async #checkOut(
    sandbox: Sandbox,
    { repository, commit }: { repository: string; commit: string },
  ): Promise<{ isOnMain: boolean }> {
    const { branch, checkpoint } = this.#options;
    const base = branch || checkpoint ? await baseOf(repository, commit) : commit;
    await sandbox.call(
      "checkout",
      { commit, base, branch: branch ?? (base === commit ? "main" : "work"), diskBytes: this.#ctx.walls.diskBytes },
      { body: packFor(repository, commit, sandbox.commits) },
    );
    sandbox.commits.add(commit);
    return { isOnMain: base === commit };
  }
}
