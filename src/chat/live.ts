import { EventEmitter } from "node:events";
import type { HubEvent, LiveFrame, ServerFrame } from "../protocol/events.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Store } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { Stage } from "./stage.ts";

export type News = LiveFrame | Extract<ServerFrame, { type: "entry" | "reset" }> | { type: "queue.changed" };

/** The stages of all running turns, and who watches them. */
export class Live {
  readonly #store: Store;
  readonly #stages = new Map<string, Stage>();
  readonly #watchers = new EventEmitter().setMaxListeners(0);

  constructor(store: Store) {
    this.#store = store;
    store.subscribe((event) => this.#follow(event));
  }

  stage(conversationId: string, turnId: string): Stage {
    let stage = this.#stages.get(conversationId);
    if (stage?.turnId !== turnId) {
      stage = new Stage(conversationId, turnId, (frame) => this.#watchers.emit(conversationId, frame));
      this.#stages.set(conversationId, stage);
    }
    return stage;
  }

  current(conversationId: string): Stage | undefined {
    return this.#stages.get(conversationId);
  }

  snapshot(conversationId: string): LiveFrame[] {
    return this.#stages.get(conversationId)?.snapshot() ?? [];
  }

  /** Passes on a conversation's entries and live frames in the order that they happen, and returns the way to stop. */
  watch(conversationId: string, watcher: (news: News) => void): () => void {
    this.#watchers.on(conversationId, watcher);
    return () => this.#watchers.off(conversationId, watcher);
  }

  /** Saves every partial reply in one write, so that a crash keeps nearly all that people saw. */
  async savePartials(): Promise<void> {
    if (![...this.#stages.values()].some(({ unsaved }) => unsaved)) return;
    await this.#store.write(async ({ db }) => {
      for (const stage of this.#stages.values()) {
        if (!stage.unsaved) continue;
        stage.unsaved = false;
        await db.turn.updateMany({ where: { id: stage.turnId }, data: { partial: maskKeys(storable(stage.text)) } });
      }
    });
  }

  #follow(event: HubEvent): void {
    if (event.type === "entry.appended") {
      const { conversationId, entry } = event;
      this.#stages.get(conversationId)?.stored(entry);
      this.#watchers.emit(conversationId, { type: "entry", conversationId, entry });
    } else if (event.type === "turn.changed") {
      const { conversationId, turnId, status } = event;
      if (status === "running") this.stage(conversationId, turnId);
      else this.#stages.delete(conversationId);
      this.#watchers.emit(conversationId, { type: "turn", conversationId, turn: { id: turnId, status } });
    } else if (event.type === "turn.halted") {
      this.#stages.get(event.conversationId)?.halt();
    } else if (event.type === "log.reset") {
      this.#watchers.emit(event.conversationId, { type: "reset", conversationId: event.conversationId });
    } else if (event.type === "queue.changed") {
      this.#watchers.emit(event.conversationId, event);
    }
  }
}
