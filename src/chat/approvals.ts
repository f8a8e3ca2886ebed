import type { Actor } from "../protocol/access.ts";
import type { ApprovalMode, Approvals, ApprovalsHere, CallKind } from "../protocol/cards.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { requireConversation } from "./conversations.ts";

export async function readApprovals(db: Db, personId: string): Promise<Approvals> {
  const person = await db.person.findUnique({ where: { id: personId } });
  return { mode: person?.approvals ?? "auto", expirySeconds: person?.approvalSeconds ?? limits.card.waitSeconds };
}

/** A new choice holds at once, so it outranks what the person's messages and cards said before it. */
async function forgetEarlierChoices(tx: Tx, where: { actorId: string; conversationId?: string }): Promise<void> {
  const turns = await tx.db.turn.findMany({
    where: { ...where, status: { in: ["running", "waiting"] } },
    select: { id: true },
  });
  const ids = { in: turns.map(({ id }) => id) };
  await tx.db.turn.updateMany({ where: { id: ids }, data: { approvals: null } });
  await tx.db.card.updateMany({ where: { turnId: ids }, data: { grant: null } });
  await tx.db.queued.updateMany({ where, data: { approvals: null } });
}

export function setApprovals(store: Store, { id }: Actor, change: Partial<Approvals>): Promise<Approvals> {
  return store.write(async (tx) => {
    await tx.db.person.updateMany({
      where: { id },
      data: { approvals: change.mode, approvalSeconds: change.expirySeconds },
    });
    if (change.mode) await forgetEarlierChoices(tx, { actorId: id });
    tx.emit({ type: "changed", resource: "person", id });
    return readApprovals(tx.db, id);
  });
}

/** A subagent or a linked thread with no choice of its own has that of the thread that sent it. */
async function readApprovalsHere(db: Db, personId: string, conversationId: string): Promise<ApprovalsHere> {
  const participant = await db.participant.findUnique({
    where: { conversationId_personId: { conversationId, personId } },
  });
  if (participant?.approvals) return { mode: participant.approvals };
  const sent = await db.delegate.findUnique({ where: { conversationId }, select: { threadId: true } });
  return sent ? readApprovalsHere(db, personId, sent.threadId) : { mode: null };
}

export async function getApprovalsHere(store: Store, actor: Actor, id: string): Promise<ApprovalsHere> {
  return readApprovalsHere(store.read, actor.id, (await requireConversation(store, actor, id)).id);
}

export async function setApprovalsHere(
  store: Store,
  actor: Actor,
  id: string,
  { mode }: ApprovalsHere,
): Promise<ApprovalsHere> {
  const conversation = await requireConversation(store, actor, id);
  const key = { conversationId: conversation.id, personId: actor.id };
  await store.write(async (tx) => {
    await tx.db.participant.upsert({
      where: { conversationId_personId: key },
      create: { ...key, approvals: mode },
      update: { approvals: mode },
    });
    await forgetEarlierChoices(tx, { actorId: actor.id, conversationId: conversation.id });
    tx.emit({ type: "changed", resource: "person", id: actor.id });
  });
  return { mode };
}

export type Proposal = {
  turnId: string;
  callId: string;
  kind: CallKind;
  /** It asks in Auto too. */
  isRisky?: boolean;
  /** It asks whatever has been allowed for the turn. */
  isPersonal?: boolean;
  /** A person who allowed a task has allowed its work, so their default does not reach into a run. */
  inRun: boolean;
};

type TurnChoices = {
  chosen: ApprovalMode | null;
  actorId: string;
  threadId: string | null;
  saved: ApprovalMode | null;
};

/** The nearest choice decides: the turn's message, this conversation, the person's default. */
export async function readApprovalsOfTurn(db: Db, turnId: string, inRun = false): Promise<ApprovalMode> {
  // Every command asks, so the usual case is one query.
  const [row] = await db.$queryRaw<TurnChoices[]>`
    SELECT COALESCE(t."approvals", here."approvals") AS "chosen", t."actorId", d."threadId", p."approvals" AS "saved"
    FROM "Turn" t LEFT JOIN "Participant" here ON here."conversationId" = t."conversationId" AND here."personId" = t."actorId"
      LEFT JOIN "Delegate" d ON d."conversationId" = t."conversationId" LEFT JOIN "Person" p ON p."id" = t."actorId"
    WHERE t."id" = ${turnId}`;
  if (!row) throw new CadreError("conflict", "That turn has ended.");
  const { chosen, actorId, threadId, saved } = row;
  const inherited = threadId && !chosen ? (await readApprovalsHere(db, actorId, threadId)).mode : null;
  return chosen ?? inherited ?? (inRun ? null : saved) ?? "auto";
}

/** A card of this turn that allowed it outranks any choice. */
export async function needsApproval(db: Db, proposal: Proposal): Promise<boolean> {
  const { turnId, callId, kind, isRisky, isPersonal, inRun } = proposal;
  const asks = isRisky || isPersonal || (await readApprovalsOfTurn(db, turnId, inRun)) === "manual";
  if (!asks) return false;
  return !(await db.card.findFirst({
    where: { turnId, status: "allowed", OR: [{ id: callId }, { grant: { in: isPersonal ? [] : [kind, "all"] } }] },
  }));
}
