import { placeFiles } from "../chat/attachments.ts";
import { requireSendable, submit } from "../chat/messages.ts";
import { readQueue } from "../chat/queue.ts";
import { beginRequest } from "../meter/requests.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Tx } from "../store/store.ts";
import { type Arrival, authorIn, finish, hasChanged } from "./arrival.ts";
import { fetchFiles } from "./inbound-files.ts";
import { replyAddress } from "./places.ts";
import { answerQuestion } from "./presses.ts";
import { recentTalk } from "./recent-talk.ts";
import { linkOffer } from "./report-letters.ts";
import { routeOf } from "./routing.ts";
import { literal, paragraphs } from "./wording.ts";

/** Gives a message, with its files and the talk around it, to whoever it is for. */
export async function handOver(arrival: Arrival): Promise<void> {
  const { line, spot, message, actor } = arrival;
  const { store } = line;
  const answer = (reply: Parameters<typeof finish>[2]): Promise<void> =>
    store.write((tx) => finish(tx, arrival, reply));
  // In a channel a bare mention asks about what has just been said.
  if (!message.text.trim() && !message.files?.length && (message.unsupported || actor.role !== "channel")) {
    return answer(
      `I cannot read ${literal(message.unsupported ?? "that")}. Send words, a file, a photo or a voice note.`,
    );
  }

  const route = await routeOf(arrival);
  if (route.to === "unlinked")
    return answer({
      text: `This channel is not linked to a project ${route.project}. An admin can link it.`,
      offers: [linkOffer(route.project)],
    });
  line.type(spot, message.messageId);
  if (route.to === "question") {
    await answerQuestion(line, route.row, actor, message.sender, message.text.trim().slice(0, 8000) || null, (tx) =>
      finish(tx, arrival),
    );
    return;
  }

  const { conversation } = route;
  const toTask = route.to === "task";
  const [fetched, talk] = await Promise.all([
    fetchFiles(arrival, conversation),
    conversation.kind === "channel" ? recentTalk(arrival, conversation.id) : undefined,
  ]);
  const said = [toTask ? message.text : route.text, ...fetched.transcripts].filter((text) => text.trim());
  const problems = literal(fetched.problems.join("\n"));
  if (said.length + fetched.files.length === 0 && problems) return answer(problems);
  const missing = [
    ...fetched.problems,
    ...(message.unsupported ? [`It came with ${message.unsupported}, which cannot be read.`] : []),
  ].map((problem) => `[${problem}]`);
  const text =
    [...said, ...missing].join("\n\n") || (fetched.files.length > 0 ? "" : "(Called on you, with no words.)");
  requireSendable(text, fetched.files.length > 0);

  await store.write(async (tx) => {
    // It stays pending, and is read afresh, if it was edited or moved while its files were being fetched.
    if (await hasChanged(tx, arrival)) return;
    const id = newId();
    const author = authorIn(actor, message.sender);
    const address = toTask ? undefined : replyAddress(spot);
    await submit(tx, actor, conversation, {
      id,
      author,
      text,
      address,
      agentId: conversation.roomId && !toTask ? (route.agentId ?? null) : conversation.agentId,
      delivery: (await restarts(tx, arrival, conversation, address)) ? "interrupt" : "steer",
      attachments: placeFiles(id, fetched.files),
      keys: message.keys,
      context: talk?.text,
      ...(fetched.cause ?? (await beginRequest(tx, actor.id))),
    });
    await tx.db.place.updateMany({
      where: { conversationId: conversation.id },
      data: { heardAt: new Date(message.sentAt) },
    });
    const became = { conversationId: conversation.id, entryId: id, seen: JSON.stringify(talk?.messageIds ?? []) };
    await finish(tx, arrival, paragraphs(problems, toTask && `Passed on to ${route.key}.`), became);
  });
}

/**
 * A burst is answered as one, with no wait for a lone message: a turn that has shown and done nothing yet begins again.
 * That would overtake whatever is queued, and cost a room's other agents their places, so then the message steers.
 */
async function restarts(
  tx: Tx,
  { line }: Arrival,
  { id, roomId }: Conversation,
  address: string | undefined,
): Promise<boolean> {
  const stage = line.live.current(id);
  if (!stage?.isBlank || roomId || !address) return false;
  // A turn that has come back from a restart or a card has a new stage, and may have done much.
  const isOwn =
    (await tx.db.turn.count({ where: { id: stage.turnId, address, tries: 0 } })) >
    (await tx.db.card.count({ where: { turnId: stage.turnId } }));
  return isOwn && (await readQueue(tx.db, id)).every(({ delivery }) => delivery === "interrupt");
}
