import { personBehind, redeemLinkCode, spendLinkCode } from "../access/identities.ts";
import { hideKeys } from "../chat/keys.ts";
import type { Actor } from "../protocol/access.ts";
import type { Inbound, InboundMessage } from "../protocol/bridge.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { InboxStatus } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { leaveChannel, meetChannel } from "./channels.ts";
import type { Line } from "./line.ts";
import { moveChannel, readdress } from "./moves.ts";
import { owe } from "./outbox.ts";
import { toSpot } from "./places.ts";
import { reviseMessage } from "./revisions.ts";
import { literal } from "./wording.ts";

export type Modes = { assistant: boolean; coworker: boolean };

/** A message as the inbox holds it. `keys` are the vault's names for those that were taken out of it. */
export type Stored = InboundMessage & { keys?: string[] };

/** Stores what an app has sent, each event once. Of a stranger's private message nothing is kept at all. */
export async function receive(line: Line, events: Inbound[]): Promise<void> {
  const app = line.app.name;
  await line.store.write(async (tx) => {
    for (const event of events) {
      const key = `${app}:${event.id}`;
      if (await tx.db.inbox.findUnique({ where: { key }, select: { key: true } })) {
        if (event.type === "moved") await readdress(tx, app, event);
      } else if (event.type === "message") {
        await receiveMessage(tx, line, key, event);
      } else if (await receiveChange(tx, line, event)) {
        await tx.db.inbox.createMany({ data: { key, ...toSpot(app, event), status: "done", sentAt: new Date() } });
      }
    }
  });
}

/** Says whether it concerned anything that the hub knows. */
async function receiveChange(tx: Tx, line: Line, event: Exclude<Inbound, { type: "message" }>): Promise<boolean> {
  const app = line.app.name;
  switch (event.type) {
    case "edit":
    case "delete":
      return reviseMessage(tx, line, event);
    case "joined":
      return (
        line.modes.coworker &&
        !event.chat.isPrivate &&
        Boolean(await meetChannel(tx, line.app, event.chatId, event.chat.title, event.by ?? { name: "" }))
      );
    case "left":
      return leaveChannel(tx, app, event.chatId);
    case "moved":
      return moveChannel(tx, app, event);
  }
}

export async function storeMessage(
  tx: Tx,
  app: string,
  key: string,
  status: InboxStatus,
  message: Stored,
  actor?: Pick<Actor, "id">,
): Promise<void> {
  const { address, messageId, sentAt } = message;
  const payload = status === "done" ? undefined : JSON.stringify(message);
  await tx.db.inbox.createMany({
    data: { key, ...toSpot(app, address), messageId, status, actorId: actor?.id, payload, sentAt: new Date(sentAt) },
  });
  if (status === "pending") tx.emit({ type: "inbox.changed", app, chatId: address.chatId });
}

async function receiveMessage(tx: Tx, line: Line, key: string, given: InboundMessage): Promise<void> {
  const app = line.app.name;
  const { address, chat } = given;
  const sender = { ...given.sender, name: storable(given.sender.name).replace(/\s+/g, " ").slice(0, 80) };
  const message = { ...given, sender, text: maskKeys(storable(given.text)) };

  if (!chat.isPrivate) {
    if (await spendLinkCode(tx, given.text)) {
      await storeMessage(tx, app, key, "done", message);
      return owe(tx, toSpot(app, address), {
        text: "Others can read that code here, so it no longer works. Get a new one, and send it to me in private.",
      });
    }
    const channel =
      line.modes.coworker &&
      (await meetChannel(tx, line.app, address.chatId, chat.title, message.isAddressed ? sender : undefined));
    if (!channel || channel.status === "refused") return ignore(tx, app, key, message);
    if (message.isAddressed && channel.status === "active")
      return storeMessage(tx, app, key, "pending", message, channel);
    await storeMessage(tx, app, key, line.bridge.history ? "done" : "overheard", message);
    return forgetOldTalk(tx, app, address.chatId);
  }

  const linked = sender.id && (await redeemLinkCode(tx, given.text, { app, externalId: sender.id }, sender.name));
  if (linked) {
    await storeMessage(tx, app, key, "done", message);
    const next = line.modes.assistant ? " Tell the CEO what you want, or send `/help`." : "";
    return owe(tx, toSpot(app, address), {
      text: `This account is now linked to ${literal(linked.name)} in Cadre.${next}`,
    });
  }
  const person = line.modes.assistant && (await personBehind(tx.db, app, sender.id));
  if (!person) return ignore(tx, app, key, message);
  // With more keys than the vault takes from one message, they are only masked.
  const { keys } = await hideKeys(tx, line.ctx.vault, person, [given.text]).catch(() => ({ keys: undefined }));
  await storeMessage(tx, app, key, "pending", { ...message, keys }, person);
}

/** Where catching up would find the message again, its id is kept, so that it is not answered once access is back. */
async function ignore(tx: Tx, app: string, key: string, message: Stored): Promise<void> {
  if (!message.isAddressed) return;
  const where = { app, chatId: message.address.chatId };
  const isKnown = message.chat.isPrivate
    ? ((await tx.db.inbox.findFirst({ where, select: { key: true } })) ?? (await tx.db.place.findFirst({ where })))
    : await tx.db.channel.findUnique({ where: { app_chatId: where } });
  if (isKnown) await storeMessage(tx, app, key, "done", message);
}

/** What is overheard is kept only while it is among a chat's newest. */
async function forgetOldTalk(tx: Tx, app: string, chatId: string): Promise<void> {
  const where = { status: "overheard" as const, app, chatId };
  const oldest = await tx.db.inbox.findFirst({
    where,
    orderBy: { position: "desc" },
    skip: limits.channel.overheard,
    select: { position: true },
  });
  if (oldest) await tx.db.inbox.deleteMany({ where: { ...where, position: { lte: oldest.position } } });
}
