import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { agentAuthor, appendEntries } from "../chat/entries.ts";
import type { TurnRef } from "../chat/turns.ts";
import { projectById } from "../org/directory.ts";
import { CadreError } from "../protocol/errors.ts";
import type { HubEvent } from "../protocol/events.ts";
import { limits } from "../protocol/limits.ts";
import { failed } from "./endings.ts";
import { runTurn } from "./loop.ts";
import { recordEnding, writeEnding } from "./record.ts";
import { type AgentContext, type Controls, Turn } from "./turn.ts";

type AtWork = { controls: Controls; abort(): void; done: Promise<void> };

const savePartialsMs = 1000;
const retryEndingMs = 5000;

/** Puts the loop to work on every turn that the database says is running. */
export class Scheduler {
  readonly #ctx: AgentContext;
  /** By conversation, each of which has at most one running turn. */
  readonly #atWork = new Map<string, AtWork>();
  readonly #all = new Set<AtWork>();
  #stop: (() => void) | undefined;

  constructor(ctx: AgentContext) {
    this.#ctx = ctx;
  }

  /** Carries on the turns that the last run left, and then starts each new one. */
  async start(): Promise<void> {
    const { store, live, log } = this.#ctx;
    await this.#sweep();
    const unsubscribe = store.subscribe((event) => this.#follow(event));
    const saver = setInterval(
      () => live.savePartials().catch((err) => log.error({ err }, "could not save partial replies")),
      savePartialsMs,
    );
    this.#stop = () => {
      unsubscribe();
      clearInterval(saver);
    };
    for (const { id, conversationId } of await store.read.turn.findMany({ where: { status: "running" } })) {
      if (!this.#atWork.has(conversationId)) this.#launch(conversationId, id);
    }
  }

  /** Turns keep what they have said and stay `running`, for the next start. */
  async stop(): Promise<void> {
    this.#stop?.();
    for (const work of this.#all) {
      work.controls.suspended = true;
      work.abort();
    }
    await Promise.all([...this.#all].map(({ done }) => done));
  }

  #follow(event: HubEvent): void {
    if (event.type === "turn.changed" && event.status === "running") this.#launch(event.conversationId, event.turnId);
    else if (event.type === "turn.halted") this.#atWork.get(event.conversationId)?.abort();
    else if (event.type === "queue.changed") {
      const work = this.#atWork.get(event.conversationId);
      if (work) work.controls.queueChanged = true;
    }
  }

  #launch(conversationId: string, turnId: string): void {
    const halt = new AbortController();
    // A step may read any number of files at once.
    setMaxListeners(0, halt.signal);
    // Steers may be left from the turn before, or from before a restart.
    const controls = { signal: halt.signal, queueChanged: true, suspended: false };
    const work: AtWork = {
      controls,
      abort: () => halt.abort(),
      done: this.#work(turnId, controls, halt).finally(() => {
        this.#all.delete(work);
        if (this.#atWork.get(conversationId) === work) this.#atWork.delete(conversationId);
      }),
    };
    this.#all.add(work);
    this.#atWork.set(conversationId, work);
  }

  async #work(turnId: string, controls: Controls, halt: AbortController): Promise<void> {
    const { store, log } = this.#ctx;
    let ref: TurnRef | undefined;
    try {
      const row = await store.read.turn.findUniqueOrThrow({ where: { id: turnId }, include: { conversation: true } });
      ref = row;
      if (row.halt) halt.abort();
      const project = await projectById(store, row.conversation.projectId);
      await runTurn(new Turn(this.#ctx, row, controls, row.conversation, project));
    } catch (err) {
      log.error({ err, turnId }, "a turn could not be ended as it stood");
      if (ref) await this.#endBare(ref, controls, err);
    }
  }

  /** An ending with none of the turn's content, tried until it is stored, as on a disk that is full for a while. */
  async #endBare(ref: TurnRef, controls: Controls, cause: unknown): Promise<void> {
    const { store } = this.#ctx;
    while (!controls.suspended) {
      try {
        const { kind, turnId } = await store.read.conversation.findUniqueOrThrow({ where: { id: ref.conversationId } });
        if (turnId === ref.id) await recordEnding(store, ref, failed(kind === "run", cause));
        return;
      } catch {
        await sleep(retryEndingMs);
      }
    }
  }

  /** Keeps each partial reply, and counts the try first, so that work which crashes the hub cannot do so for ever. */
  async #sweep(): Promise<void> {
    await this.#ctx.store.write(async (tx) => {
      for (const turn of await tx.db.turn.findMany({ where: { status: "running" }, include: { conversation: true } })) {
        if (turn.partial.trim()) {
          const author = agentAuthor(await tx.db.agent.findUniqueOrThrow({ where: { id: turn.agentId } }));
          await appendEntries(
            tx,
            turn.conversationId,
            [{ type: "message", author, text: turn.partial, status: "interrupted", retried: !turn.halt }],
            turn.id,
          );
        }
        await tx.db.turn.updateMany({ where: { id: turn.id }, data: { partial: "", tries: { increment: 1 } } });
        if (turn.tries < limits.recovery.tries) continue;
        const parked = new CadreError(
          "internal",
          `Cadre restarted ${limits.recovery.tries} times during this work with no progress, so it was set aside. Send again to carry on.`,
        );
        await writeEnding(tx, turn, failed(turn.conversation.kind === "run", parked));
      }
    });
  }
}
