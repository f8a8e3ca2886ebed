import { setTimeout as sleep } from "node:timers/promises";
import { currentActor } from "../access/people.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Inbox } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { withAlbum } from "./albums.ts";
import { type Arrival, finish } from "./arrival.ts";
import { commandIn, runCommand } from "./commands.ts";
import { handOver } from "./hand-over.ts";
import type { Line } from "./line.ts";
import { owe } from "./outbox.ts";
import { spotOf } from "./places.ts";
import type { Stored } from "./receive.ts";
import { literal } from "./wording.ts";

/** Counts a try for all that the last run left, so that a message which crashes the hub cannot do so for ever. */
export async function sweepInbox(tx: Tx, app: string): Promise<void> {
  const where = { status: "pending" as const, app };
  for (const { chatId } of await tx.db.inbox.groupBy({ by: ["chatId"], where })) {
    const first = await tx.db.inbox.findFirstOrThrow({ where: { ...where, chatId }, orderBy: { position: "asc" } });
    await tx.db.inbox.updateMany({ where: { key: first.key }, data: { tries: { increment: 1 } } });
    tx.emit({ type: "inbox.changed", app, chatId });
  }
}

/** Deals with a chat's stored messages one at a time, in the order that they came. */
export async function drainInbox(line: Line, chatId: string): Promise<void> {
  const { store, signal } = line;
  const where = { status: "pending" as const, app: line.app.name, chatId };
  while (!signal.aborted) {
    const first = await store.read.inbox.findFirst({ where, orderBy: { position: "asc" } });
    if (!first) return;
    const { rows, message, waitMs } = await withAlbum(store.read, first);
    if (waitMs > 0) await sleep(waitMs, undefined, { signal });
    else await take(line, rows, message);
  }
}

/** Whatever goes wrong is told to the sender, and the next message is not held up by it. */
async function take(line: Line, rows: Inbox[], message: Stored): Promise<void> {
  const row = rows[0] as Inbox;
  const spot = spotOf(row);
  try {
    const arrival: Arrival = {
      line,
      rows,
      spot,
      message,
      actor: await currentActor(line.store.read, row.actorId ?? ""),
    };
    if (row.tries > limits.recovery.tries)
      throw new CadreError("internal", "Cadre kept restarting while it read that message, so it was set aside.");
    const command = await commandIn(arrival);
    if (command !== "stop" && (await isPastLimit(arrival))) return;
    await (command ? runCommand(arrival, command) : handOver(arrival));
  } catch (error) {
    line.signal.throwIfAborted();
    if (!(error instanceof CadreError))
      line.log.error({ err: error, app: spot.app }, "could not take a chat app's message");
    const text =
      error instanceof CadreError ? error.message : "Something went wrong inside Cadre. The hub's log has the cause.";
    await line.store.write((tx) => finish(tx, { rows, spot }, literal(text)));
  }
}

/**
 * A channel that is past its limit is told so once, and then nothing until there is room again.
 * It goes by when messages were sent, since those of a long downtime all arrive at once.
 */
async function isPastLimit({ line, rows, spot, actor, message: { sentAt } }: Arrival): Promise<boolean> {
  if (actor.role !== "channel") return false;
  const { messages, withinMs } = limits.channel.rate;
  const where = {
    app: spot.app,
    chatId: spot.chatId,
    createdAt: { gt: new Date(Date.now() - withinMs) },
    sentAt: { gt: new Date(sentAt - withinMs) },
    actorId: actor.id,
  };
  if ((await line.store.read.inbox.count({ where: { ...where, status: "done" } })) < messages) return false;
  await line.store.write(async (tx) => {
    const wasTold = await tx.db.inbox.findFirst({ where: { ...where, status: "limited" }, select: { key: true } });
    await tx.db.inbox.updateMany({
      where: { key: { in: rows.map(({ key }) => key) } },
      data: { status: "limited", payload: null },
    });
    if (!wasTold)
      await owe(tx, spot, {
        text: `This channel has sent ${messages} messages in ${withinMs / 60_000} minutes, which is the limit. Ask again in a little while.`,
      });
  });
  return true;
}
