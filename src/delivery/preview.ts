import type { Stage } from "../chat/stage.ts";
import { BridgeFailure } from "../protocol/bridge.ts";
import type { Author } from "../protocol/chat.ts";
import { maskKeys } from "../protocol/keys.ts";
import { newId } from "../store/ids.ts";
import { unlessAborted } from "../store/patience.ts";
import { collect, signed } from "./collect.ts";
import { type Courier, type Interlude, withFallback } from "./courier.ts";
import type { Line } from "./line.ts";
import { growingRow } from "./outbox.ts";
import { type Spot, toAddress } from "./places.ts";
import { withFullLinks } from "./wording.ts";

const typingMs = 4000;
/** More than any app shows in one message. A preview goes no further, so a long reply is not parsed again and again. */
const mostChars = 16_000;

type Subject = { conversationId: string; spot: Spot; stage: Stage; author: Author };

/** Shows a running turn in an app: that the bot is typing, and its reply as it grows. */
export class Preview implements Interlude {
  readonly #line: Line;
  readonly #courier: Courier;
  readonly #subject: Subject;
  readonly #finish: () => void;
  /** The reply that is growing now. Each stored one is followed by a new one. */
  #reply: { key: string; shown: string; row?: { id: string; messageId?: string } } = { key: newId(), shown: "" };
  #nextAt = 0;

  constructor(line: Line, courier: Courier, subject: Subject) {
    this.#line = line;
    this.#courier = courier;
    this.#subject = subject;
    const unwatch = line.live.watch(subject.conversationId, (news) => {
      if (news.type === "entry" && news.entry.status && !news.entry.retried && !news.entry.attachments)
        this.#reply = { key: newId(), shown: "" };
      if (news.type === "delta") courier.wake(false);
    });
    const typing = setInterval(() => subject.stage.text || line.type(subject.spot), typingMs);
    courier.interludes.add(this);
    this.#finish = () => {
      unwatch();
      clearInterval(typing);
    };
  }

  end(): void {
    this.#finish();
    this.#courier.interludes.delete(this);
    this.#courier.wake(false);
  }

  dueAt(): number {
    const text = this.#subject.stage.text.slice(0, mostChars);
    return text.trim() && text !== this.#reply.shown ? this.#nextAt : Number.POSITIVE_INFINITY;
  }

  async show(): Promise<void> {
    const { bridge, signal, publicUrl } = this.#line;
    const { spot, stage, author } = this.#subject;
    if (!(await this.#line.mayDeliver(this.#subject))) return this.end();
    const [reply, address] = [this.#reply, toAddress(spot)];
    reply.shown = stage.text.slice(0, mostChars);
    const parts = bridge.render(signed(author, withFullLinks(maskKeys(reply.shown.toWellFormed()), publicUrl)));
    const [first, last] = [parts[0], parts.at(-1)];
    if (!first || !last) return;
    this.#nextAt = performance.now() + bridge.previewMs(address, this.#line.growing);
    if (bridge.draft && (await unlessAborted(bridge.draft(address, reply.key, last), signal))) return;

    reply.row ??= await this.#claimRow();
    const { row } = reply;
    // Without a row the reply has been stored meanwhile, or one before it has yet to go.
    if (!row) return void Object.assign(reply, { shown: "" });
    const { id, messageId } = row;
    if (messageId)
      return unlessAborted(
        withFallback({ part: first }, (content) => bridge.edit(address, messageId, content)),
        signal,
      );
    try {
      const attempt = { key: `${id}:0`, mayHaveBeenSent: this.#line.unsure.has(id) };
      row.messageId = await unlessAborted(
        withFallback({ part: first }, (content) => bridge.send(address, content, attempt)),
        signal,
        this.#line.graceMs,
      );
    } catch (error) {
      if (!(error instanceof BridgeFailure && error.wasRefused)) this.#line.unsure.add(id);
      throw error;
    }
    await this.#line.store.write(({ db }) =>
      db.outbox.updateMany({ where: { id }, data: { messageIds: JSON.stringify([row.messageId]) } }),
    );
  }

  /** A lasting preview has a row before it is sent, so that the final reply takes its place even after a crash. */
  #claimRow(): Promise<{ id: string; messageId?: string } | undefined> {
    const { conversationId, spot, stage } = this.#subject;
    const { turnId } = stage;
    const reply = this.#reply;
    return this.#line.store.write(async (tx) => {
      if ((await collect(tx, conversationId, this.#line.publicUrl)) || reply !== this.#reply) return undefined;
      const left = await growingRow(tx, turnId);
      if (left) {
        this.#line.unsure.add(left.id);
        return { id: left.id, messageId: JSON.parse(left.messageIds)[0] };
      }
      const id = newId();
      await tx.db.outbox.createMany({
        data: { id, ...spot, conversationId, turnId, status: "growing", text: "", dueAt: new Date() },
      });
      return { id };
    });
  }
}
