import { choiceOf } from "../../chat/choice.ts";
import { appendEntries, cadre, notice, readEntries } from "../../chat/entries.ts";
import { type Relayed, relayToApp } from "../../chat/relay.ts";
import { postUnattended, resultOf } from "../../chat/unattended.ts";
import type { Entry } from "../../protocol/chat.ts";
import type { FocusSource } from "../../protocol/focus.ts";
import { focusLimits } from "../../protocol/focus-limits.ts";
import type { Prisma } from "../../store/generated/client.ts";
import type { Tx } from "../../store/store.ts";
import { clip, storable } from "../../store/text.ts";
import { roomForNews } from "../../tasks/briefs.ts";
import { wasCalm } from "./pace.ts";
import { type Change, watchedName } from "./source.ts";

export const withThread = {
  conversation: {
    include: {
      cards: { where: { status: "open" }, select: { id: true, turnId: true } },
      queue: { select: { id: true }, take: 1 },
    },
  },
} satisfies Prisma.FocusInclude;

export type FocusRow = Prisma.FocusGetPayload<{ include: typeof withThread }>;

export const sourceOf = ({ source }: FocusRow): FocusSource => JSON.parse(source);

export const keptRunning = (source: FocusSource): boolean =>
  source.kind === "log" ? Boolean(source.command) : source.kind === "command" && !source.everySeconds;

export const executes = ({ conversation }: FocusRow): boolean => choiceOf(conversation)?.focus === "executes";

/** A round would refuse the open card, or set going messages that the person has stopped. */
export const waitsForPerson = ({ conversation: { cards, queue, turnId } }: FocusRow): boolean =>
  !turnId && cards.length + queue.length > 0;

export const isAtRest = (row: FocusRow): boolean => !row.turnId && !row.conversation.turnId && !waitsForPerson(row);

/** The row as it stands now, unless it has been ended or resumed. */
export const reread = (db: Tx["db"], { conversationId, requestId }: FocusRow): Promise<FocusRow | null> =>
  db.focus.findUnique({ where: { conversationId, requestId, conversation: { isHidden: false } }, include: withThread });

export function announceFocus(tx: Tx, { id, audience }: { id: string; audience: string }): void {
  tx.emit({ type: "changed", resource: "focus", id, audience });
}

async function update(tx: Tx, row: FocusRow, data: Prisma.FocusUpdateManyMutationInput): Promise<void> {
  await tx.db.focus.updateMany({ where: { conversationId: row.conversationId }, data });
  announceFocus(tx, row.conversation);
}

export async function relay(tx: Tx, { conversationId, actorId, app }: FocusRow, what?: Relayed): Promise<void> {
  if (app && what) await relayToApp(tx, { conversationId, personId: actorId, app }, what);
}

/** It watches nothing until Resume. With `isSaid`, the thread shows the reason already. */
export async function hold(tx: Tx, known: FocusRow, reason: string, { isSaid = false } = {}): Promise<void> {
  const row = await reread(tx.db, known);
  if (!row || row.heldFor) return;
  const heldFor = storable(reason);
  await update(tx, row, { heldFor });
  const text = `Focus is on hold. ${heldFor}`;
  await appendEntries(tx, row.conversationId, [
    notice(isSaid ? "hint" : "error", "focus_held", isSaid ? "Focus is on hold." : text),
  ]);
  await relay(tx, row, { text });
}

/** What is watched, for people and for the agent. */
export function describeSource(source: FocusSource): string {
  if (source.kind === "screen") return "a shared screen";
  if (source.kind === "log") return `the log ${source.path}${source.command ? `, written by “${source.command}”` : ""}`;
  return `“${source.command}”${source.everySeconds ? `, run every ${source.everySeconds} seconds` : ""}`;
}

/** Each round says all that it needs, since the start of a long focus is compacted away. */
function briefOf(row: FocusRow, number: number, headline: string): string {
  const source = sourceOf(row);
  return [
    `Round ${number}. ${headline}. You are watching ${describeSource(source)}.`,
    source.kind === "screen" && "Its picture is shown for this round only. If you do not see one, do not guess.",
    keptRunning(source) &&
      executes(row) &&
      `It is the background process “${watchedName}”. If it has failed, it is started again once you have changed a file.`,
    `The person asked: ${row.instruction}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Why the focus may have no more rounds, if it may not. */
function limitReached({ roundsLeft }: FocusRow, fixes: number): string | undefined {
  if (roundsLeft <= 0) return `It has had ${focusLimits.rounds} rounds. Resume allows as many again.`;
  if (fixes < focusLimits.fixesInARow) return undefined;
  return `Each of the last ${fixes} fixes was followed by another change, so the agent may be going in circles.`;
}

type Round = { agentId: string; everySeconds: number; take(): Change | undefined };

/** Takes the change and begins its round, unless the thread has become busy. */
export async function beginRound(
  tx: Tx,
  known: FocusRow,
  { agentId, everySeconds, take }: Round,
): Promise<{ turnId: string; frame?: Buffer } | undefined> {
  const row = await reread(tx.db, known);
  if (!row || row.heldFor || !isAtRest(row)) return undefined;
  const isFresh = wasCalm((Date.now() - Number(row.lastRoundAt)) / 1000, everySeconds);
  const { fixes, busyRounds } = isFresh ? { fixes: 0, busyRounds: 0 } : row;
  const limit = limitReached(row, fixes);
  if (limit) await hold(tx, row, limit);
  const change = limit ? undefined : take();
  if (!change) return undefined;

  const { conversationId: id, conversation: thread, actorId, requestId } = row;
  const { headline, outside, frame, fingerprint } = change;
  const round = { number: row.rounds + 1, headline };
  const room = Math.min(focusLimits.seenBytes, await roomForNews(tx.db, choiceOf(thread)));
  await postUnattended(tx, thread, {
    agentId,
    author: cadre,
    text: briefOf(row, round.number, headline),
    extras: { round, outside: outside && { ...outside, text: storable(clip(outside.text, room)) } },
    ...{ actorId, requestId, hop: 0 },
  });
  const { turnId } = await tx.db.conversation.findUniqueOrThrow({ where: { id }, select: { turnId: true } });
  const counts = { rounds: round.number, roundsLeft: row.roundsLeft - 1, busyRounds: busyRounds + 1, fixes };
  await update(tx, row, { ...counts, turnId, fingerprint });
  return turnId ? { turnId, frame } : undefined;
}

const isFix = ({ commit, tool }: Entry): boolean => Boolean(commit) || tool?.name === "start_process";

/** Once its turn has ended: passes the result on, and holds the focus if the next round would only fail too. */
export async function closeRound(tx: Tx, known: FocusRow): Promise<void> {
  const row = await reread(tx.db, known);
  const turn =
    row?.turnId && (await tx.db.turn.findUnique({ where: { id: row.turnId }, select: { id: true, status: true } }));
  if (!row || !turn || turn.status === "running" || turn.status === "waiting") return;
  const entries = (await readEntries(tx.db, row.conversationId, { limit: 200 })).filter(
    ({ turnId }) => turnId === turn.id,
  );
  const failure = turn.status === "failed" ? entries.findLast(({ notice }) => notice?.level === "error") : undefined;
  const failures = failure ? row.failures + 1 : 0;
  await update(tx, row, {
    turnId: null,
    lastRoundAt: new Date(),
    fixes: entries.some(isFix) ? row.fixes + 1 : 0,
    failures,
    // A result that was not dealt with is news again.
    fingerprint: failure ? null : undefined,
  });
  if (!failure) return relay(tx, row, await resultOf(tx.db, row.conversationId, turn.id));
  if (failure.notice?.code === "provider_failed" && failures < focusLimits.failuresInARow)
    return relay(tx, row, { text: `Round ${row.rounds} failed. ${failure.text}` });
  await hold(tx, row, failure.text, { isSaid: true });
}
