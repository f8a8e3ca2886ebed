import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Bridge, BridgeFailure, type Content } from "../protocol/bridge.ts";
import { limits } from "../protocol/limits.ts";
import type { Outbox } from "../store/generated/client.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Line } from "./line.ts";
import { buttonsOf, giveUp, isRetouch } from "./outbox.ts";
import { type Spot, toAddress } from "./places.ts";

/** Something that is shown between final messages, and may be skipped. */
export type Interlude = {
  /** When it next has something to show, on the clock of `performance.now()`. */
  dueAt(): number;
  show(): Promise<void>;
};

const longestWaitMs = 60_000;

function fileIsGone(): never {
  throw new BridgeFailure("final", "Cadre no longer has that file.");
}

/** Tries in the app's markup, and as plain text if that is refused. */
export async function withFallback<T>(content: Content, put: (content: Content) => Promise<T>): Promise<T> {
  try {
    return await put(content);
  } catch (error) {
    if (!(error instanceof BridgeFailure && error.kind === "format")) throw error;
    return put({ ...content, isPlain: true });
  }
}

/** Carries one address's messages, in order and with one request in flight, for as long as there are any. */
export class Courier {
  readonly interludes = new Set<Interlude>();
  readonly #line: Line;
  readonly #spot: Spot;
  #notBefore = 0;
  #failures = 0;
  #hasMail = true;
  #nap = new AbortController();

  constructor(line: Line, spot: Spot) {
    this.#line = line;
    this.#spot = spot;
  }

  wake(hasMail: boolean): void {
    this.#hasMail ||= hasMail;
    this.#nap.abort();
  }

  /** `onIdle` is called in the same tick as the decision to stop, so that no waking is missed. */
  async run(onIdle: () => void): Promise<void> {
    const { signal, log, pauses } = this.#line;
    const wake = (): void => this.wake(false);
    signal.addEventListener("abort", wake);
    while (!signal.aborted && (this.#hasMail || this.interludes.size > 0)) {
      const [next] = [...this.interludes].sort((a, b) => a.dueAt() - b.dueAt());
      const dueAt = this.#hasMail ? this.#notBefore : (next?.dueAt() ?? 0);
      const waitMs = Math.max(dueAt - performance.now(), this.#line.pauseLeftMs(this.#spot));
      if (waitMs > 0) {
        this.#nap = new AbortController();
        await sleep(Math.min(waitMs, longestWaitMs), undefined, this.#nap).catch(() => {});
        continue;
      }
      await (this.#hasMail ? this.#deliverNext() : next?.show())?.catch((error) => {
        if (signal.aborted) return;
        if (!(error instanceof BridgeFailure)) log.error({ err: error }, "could not deliver to a chat app");
        // A preview that fails holds nothing up, unless the app has asked for a pause.
        if (error.waitMs) pauses.set(this.#spot.chatId, performance.now() + error.waitMs);
        else if (this.#hasMail) this.#notBefore = performance.now() + this.#line.backOffMs(this.#failures++);
      });
    }
    signal.removeEventListener("abort", wake);
    onIdle();
  }

  async #deliverNext(): Promise<void> {
    const { store } = this.#line;
    this.#hasMail = false;
    try {
      const row = await store.read.outbox.findFirst({
        where: { status: "pending", ...this.#spot },
        orderBy: { position: "asc" },
      });
      if (!row) return;
      this.#hasMail = true;
      await this.#deliver(row).catch((error) => this.#giveUpOrThrow(row, error));
      this.#failures = 0;
    } catch (error) {
      this.#hasMail = true;
      throw error;
    }
  }

  /** The app's troubles are waited out until the deadline. One of Cadre's own gets a few tries, since it will not heal. */
  async #giveUpOrThrow(row: Outbox, error: unknown): Promise<void> {
    const { store, app, signal, unsure } = this.#line;
    const failure = error instanceof BridgeFailure ? error : undefined;
    if (!failure?.wasRefused) unsure.add(row.id);
    if (failure) this.#line.noteError(failure.message);
    const mayPass = failure
      ? (failure.kind === "passing" || failure.kind === "account") &&
        Date.now() < row.dueAt.getTime() + limits.delivery.deadlineMs
      : signal.aborted || this.#failures < limits.recovery.tries;
    if (mayPass) throw error;
    const reason = failure?.message ?? "Something went wrong inside Cadre. The hub's log has the cause.";
    await store.write((tx) => giveUp(tx, row, app.label, reason));
  }

  async #deliver(row: Outbox): Promise<void> {
    const { store, bridge, signal, startedAt, unsure } = this.#line;
    if (!(await this.#line.mayDeliver(row))) throw new BridgeFailure("final", "The bot no longer talks in that chat.");
    const { id, version } = row;
    const address = toAddress(row);
    // Whatever was under way when the hub last stopped may have arrived.
    const mayHaveBeenSent = unsure.has(id) || row.createdAt < startedAt;
    const messageIds: string[] = JSON.parse(row.messageIds);
    const progress = async (sentParts: number, isLast: boolean): Promise<void> => {
      await store.write(async ({ db }) => {
        await db.outbox.updateMany({ where: { id }, data: { messageIds: JSON.stringify(messageIds) } });
        await db.outbox.updateMany({
          where: { id, version },
          data: { sentParts, status: isLast ? "sent" : undefined },
        });
      });
      if (isLast) unsure.delete(id);
    };

    if (row.fileId) {
      await unlessAborted(
        bridge.sendFile(address, await this.#fileOf(row.fileId, bridge), { key: id, mayHaveBeenSent }),
        signal,
      );
      return progress(1, true);
    }
    const parts = bridge.render(row.text, { isOwn: !row.conversationId });
    const count = Math.max(parts.length, messageIds.length);
    if (row.sentParts >= count || (isRetouch(row) && messageIds.length === 0)) return progress(count, true);
    // One part at a time, so that a row which has changed meanwhile is read afresh.
    const index = row.sentParts;
    const content = {
      part: parts[index] ?? { formatted: "…", plain: "…" },
      buttons: index === parts.length - 1 ? buttonsOf(row).map(({ key, label }) => ({ key, label })) : [],
    };
    const put = async (content: Content): Promise<string> => {
      const known = messageIds[index];
      const messageId = known ?? (await bridge.send(address, content, { key: `${id}:${index}`, mayHaveBeenSent }));
      // What an earlier try left there may be a preview, or an older version.
      if (!known && !(mayHaveBeenSent && version > 0)) return messageId;
      return bridge.edit(address, messageId, content).then(
        () => messageId,
        (error) => {
          if (error.kind !== "missing") throw error;
          if (isRetouch(row)) return messageId;
          return bridge.send(address, content, { key: `${id}:${index}:${version}`, mayHaveBeenSent });
        },
      );
    };
    messageIds[index] = await unlessAborted(withFallback(content, put), signal, this.#line.graceMs);
    await progress(index + 1, index + 1 === count);
  }

  async #fileOf(id: string, { maxFileBytes }: Bridge): Promise<Parameters<Bridge["sendFile"]>[1]> {
    const { store, files, app } = this.#line;
    const { name, size, mediaType } = (await store.read.file.findUnique({ where: { id } })) ?? fileIsGone();
    if (size > maxFileBytes)
      throw new BridgeFailure(
        "final",
        // Everyone can read an app's last error, so it names no file.
        `The file is over the ${Math.floor(maxFileBytes / 2 ** 20)} MB that ${app.label} takes. Download it from the web app.`,
      );
    const data = await readFile(files.pathOf(id)).catch((error) =>
      error.code === "ENOENT" ? fileIsGone() : Promise.reject(error),
    );
    return { name: name.split("/").at(-1) ?? name, mediaType, data };
  }
}
