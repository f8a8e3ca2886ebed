import { appendEntries, cadre, notice } from "../chat/entries.ts";
import { hasMemory, recall, saveMemory } from "../knowledge/memory.ts";
import { appendSummary, readSummary } from "../knowledge/summary.ts";
import type { Scopes } from "../meter/ledger.ts";
import type { ActiveModel } from "../models/active-model.ts";
import type { CallContext } from "../models/call-model.ts";
import { ModelFailure } from "../models/failures.ts";
import type { ProviderContext } from "../models/providers.ts";
import { smallModel } from "../models/routing.ts";
import { isInUse } from "../org/directory.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Db } from "../store/store.ts";
import { foldable, foldingPrompt, readFolding } from "./folding.ts";
import { charsOf, type Histories, type History, type Logged } from "./history.ts";
import type { SizedPrompt } from "./prompt.ts";
import { callQuietly } from "./quiet-call.ts";
import { freshTuning, outputTokensFor, promptBytesFor, shorten, type Tuning } from "./sizing.ts";

/** `roomBytes` is what a prompt has for history. The calls are charged to `scopes`. */
export type Job = { conversation: Conversation; model: ActiveModel; tuning: Tuning; scopes: Scopes; roomBytes: number };

type CompactorContext = CallContext & ProviderContext & { histories: Histories };

/** Shares of the room for history. Folding seldom and in large steps keeps the prompt cached in between. */
const share = { crowded: 0.75, kept: 0.25, worthFolding: 0.4 };

const mostDoublings = 6;

/** Nothing is remembered from work: all of a run or a thread, and a chat's turn that the fold cuts in two. */
function workIn(conversation: Conversation, { entries }: History, folded: Logged[]): (entry: Logged) => boolean {
  const cut = folded.at(-1)?.seq ?? 0;
  const firstKept = entries.find(({ seq }) => seq > cut);
  const openTurn = firstKept?.step && firstKept.turnId;
  return ({ turnId }) =>
    !hasMemory(conversation) || conversation.kind === "thread" || (Boolean(openTurn) && turnId === openTurn);
}

/** A thread may be restored or deleted while it is being folded. */
const isAsItWas = async (db: Db, { id, epoch }: Conversation): Promise<boolean> =>
  (await db.conversation.count({ where: { id, epoch, isHidden: false } })) > 0;

/** Folds older exchanges into a summary and long-term memory. It only ever adds, so a failure or a crash loses nothing. */
export class Compactor {
  readonly #ctx: CompactorContext;
  readonly #atWork = new Map<string, Promise<boolean>>();
  /** Each failure in a row doubles the number of steps before the next try, since every try is paid for. */
  readonly #failing = new Map<string, { failures: number; stepsToWait: number }>();
  readonly #closing = new AbortController();

  constructor(ctx: CompactorContext) {
    this.#ctx = ctx;
  }

  isAtWork(conversationId: string): boolean {
    return this.#atWork.has(conversationId);
  }

  /** Starts in the background if history is nearing its room. */
  keepUp(job: Job, { usedBytes, pinnedBytes }: Pick<SizedPrompt, "usedBytes" | "pinnedBytes">): void {
    const { conversation, roomBytes } = job;
    if (usedBytes <= roomBytes * share.crowded || this.isAtWork(conversation.id)) return;
    const failing = this.#failing.get(conversation.id);
    if (failing && --failing.stepsToWait > 0) return;
    this.#run(job, Math.max(0, roomBytes - pinnedBytes) * share.kept, roomBytes * share.worthFolding).catch((error) =>
      this.#report(job, error),
    );
  }

  /** For a turn whose prompt was refused as too long. If this fails, the turn goes on with history left out. */
  async makeRoom(job: Job, signal: AbortSignal): Promise<void> {
    await unlessAborted(
      this.#run(job, job.roomBytes * share.kept, 0).catch((error) => this.#report(job, error)),
      signal,
    );
  }

  /** Folds all but the last exchange, and says whether there was anything to fold. */
  compactNow(job: Job): Promise<boolean> {
    return this.#run(job, 0, 0);
  }

  async close(): Promise<void> {
    this.#closing.abort(
      new CadreError("conflict", "Cadre is stopping. Nothing is lost; compact again once it is back."),
    );
    await Promise.allSettled(this.#atWork.values());
  }

  /** One at a time for each conversation. */
  #run(job: Job, keepBytes: number, leastBytes: number): Promise<boolean> {
    const { id } = job.conversation;
    const running = Promise.allSettled([this.#atWork.get(id)])
      .then(() => this.#foldCheaply(job, keepBytes, leastBytes))
      .finally(() => {
        if (this.#atWork.get(id) === running) this.#atWork.delete(id);
        this.#announce(job);
      });
    this.#atWork.set(id, running);
    return running;
  }

  /** If the model for small jobs cannot do it, the agent's own does. */
  async #foldCheaply(job: Job, keepBytes: number, leastBytes: number): Promise<boolean> {
    const model = await smallModel(this.#ctx, this.#closing.signal);
    const withOwn = (): Promise<boolean> => this.#fold(job, keepBytes, leastBytes);
    if (!model || model.origin === job.model.origin) return withOwn();
    return this.#fold({ ...job, model, tuning: freshTuning() }, keepBytes, leastBytes).catch((error) => {
      if (error instanceof CadreError && error.code === "provider_failed") return withOwn();
      throw error;
    });
  }

  async #fold(job: Job, keepBytes: number, leastBytes: number): Promise<boolean> {
    const load = (): Promise<History> => this.#ctx.histories.load(job.conversation);
    let history = await load();
    let entries = foldable(history, keepBytes, job.roomBytes);
    if (entries.length === 0 || charsOf(entries) < leastBytes) return false;
    this.#announce(job);
    entries = await this.#ctx.histories.withBacklog(job.conversation.id, history, entries);
    const isWork = workIn(job.conversation, history, entries);

    const tuning = { ...job.tuning };
    for (let isShortened = false; entries.length > 0; ) {
      if (!(await isInUse(this.#ctx.store, job.conversation.projectId))) return false;
      if (!(await isAsItWas(this.#ctx.store.read, job.conversation))) return false;
      try {
        await this.#foldOldest({ ...job, tuning }, history, entries, isWork);
      } catch (error) {
        if (isShortened || !(error instanceof ModelFailure && error.remedy === "shorten")) throw error;
        shorten(tuning, job.model, {
          bytes: Math.min(charsOf(entries), promptBytesFor(job.model, tuning)),
          leastBytes: 3000,
        });
        isShortened = true;
      }
      history = await load();
      entries = entries.filter(({ seq }) => seq > (history.summary?.covers ?? 0));
    }
    this.#failing.delete(job.conversation.id);
    return true;
  }

  async #foldOldest(
    { conversation, model, tuning, scopes, roomBytes }: Job,
    history: History,
    entries: Logged[],
    isWork: (entry: Logged) => boolean,
  ): Promise<void> {
    const { store } = this.#ctx;
    const prompt = foldingPrompt({
      entries,
      summary: history.summary?.text,
      memories: await recall(store, conversation),
      isWork,
      maxBytes: promptBytesFor(model, tuning),
      roomBytes,
    });
    const outputTokens = outputTokensFor(model, tuning, prompt.bytes);
    const call = { model, prompt, outputTokens, scopes, signal: this.#closing.signal };
    const { text, cutShort } = await callQuietly(this.#ctx, call);
    const { summary, memories } = readFolding(text);
    if (!summary || cutShort)
      throw new CadreError("provider_failed", `The model's summary was ${cutShort ? "cut off" : "empty"}.`);

    await store.write(async (tx) => {
      if (!(await isAsItWas(tx.db, conversation))) return;
      // A person has edited the summary meanwhile. Theirs stands, and this part is folded into it afresh.
      if ((await readSummary(tx.db, conversation.id))?.seq !== history.summary?.seq) return;
      await appendSummary(tx, conversation, { author: cadre, text: summary, covers: prompt.covers });
      for (const text of prompt.mayRemember ? memories : []) await saveMemory(tx, conversation, text);
    });
  }

  /** People are told once, however often it then fails. */
  async #report({ conversation: { id } }: Job, error: unknown): Promise<void> {
    const { store, log } = this.#ctx;
    if (this.#closing.signal.aborted) return;
    if (!(error instanceof CadreError)) log.error({ err: error }, "compaction failed");
    const failures = this.#failing.get(id)?.failures ?? 0;
    this.#failing.set(id, { failures: failures + 1, stepsToWait: 2 ** Math.min(failures, mostDoublings) });
    if (failures > 0) return;
    const reason = error instanceof CadreError ? error.message : "The hub's log has the cause.";
    const text = `Older messages could not be compacted. Nothing is lost, and it will be tried again. ${reason}`;
    await store
      .write((tx) => appendEntries(tx, id, [notice("error", "compaction_failed", text)]))
      .catch((err) => log.error({ err }, "could not report a failed compaction"));
  }

  #announce({ conversation: { id, audience } }: Job): void {
    this.#ctx.store.announce({ type: "changed", resource: "context", id, audience });
  }
}
