import { appendEntries, type Draft } from "../chat/entries.ts";
import { endTurn, type TurnRef } from "../chat/turns.ts";
import { beginWait, type Wait } from "../chat/waits.ts";
import type { TurnStatus } from "../protocol/chat.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Store, Tx } from "../store/store.ts";
import { type RunOutcome, recordOutcome } from "../tasks/outcomes.ts";
import type { Turn } from "./turn.ts";

/** The last words of a turn, and in a run what becomes of the task. */
export type Ending = { status: Exclude<TurnStatus, "running">; drafts: Draft[]; wait?: Wait; outcome?: RunOutcome };

function whoseFiles({ choice, conversation, project }: Turn): { id: string; audience?: string; projectId?: string } {
  return choice ? { id: conversation.id, audience: conversation.audience } : { id: project.key, projectId: project.id };
}

/** Stores a turn's entries. They supersede its saved partial reply, and count as progress. */
export async function record(turn: Turn, drafts: Draft[]): Promise<void> {
  const { id, conversationId } = turn.ref;
  turn.stage.unsaved = false;
  const commit = drafts.findLast((draft) => draft.commit)?.commit;
  turn.checkpoint = commit ?? turn.checkpoint;
  await turn.ctx.store.write(async (tx) => {
    await appendEntries(tx, conversationId, drafts, id);
    if (commit) tx.emit({ type: "changed", resource: "files", ...whoseFiles(turn) });
    await tx.db
      .$executeRaw`UPDATE "Turn" SET "partial" = '', "tries" = 0 WHERE "id" = ${id} AND ("partial" <> '' OR "tries" > 0)`;
  });
}

/** What people have seen of a reply that will not be completed. */
export function unfinishedReply({ stage, author }: Turn, status: "interrupted" | "failed"): Draft[] {
  stage.unsaved = false;
  return stage.text.trim()
    ? [
        {
          type: "message",
          author,
          text: maskKeys(stage.text),
          status,
          reasoning: maskKeys(stage.thinking) || undefined,
        },
      ]
    : [];
}

export async function keepUnfinished(turn: Turn): Promise<void> {
  await record(
    turn,
    unfinishedReply(turn, "interrupted").map((draft) => ({ ...draft, retried: true })),
  );
  turn.stage.clear();
}

/** Every way that a turn ends goes through this one write. */
export function recordEnding(store: Store, turn: TurnRef, ending: Ending): Promise<void> {
  return store.write((tx) => writeEnding(tx, turn, ending));
}

export async function writeEnding(tx: Tx, turn: TurnRef, { status, drafts, wait, outcome }: Ending): Promise<void> {
  await appendEntries(tx, turn.conversationId, drafts, turn.id);
  if (wait) await beginWait(tx, turn, wait);
  const carriesOn = await endTurn(tx, turn, status);
  if (outcome && !carriesOn) await recordOutcome(tx, turn, outcome);
}
