import { projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation, Entry } from "../protocol/chat.ts";
import { type Conversation as ConversationRow, Prisma } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { oneLine } from "../store/text.ts";
import { isGeneral, membersOf } from "./addressing.ts";
import { choiceOf } from "./choice.ts";

const mostUnread = 99;
/** How far back from a log's end a preview or an unread entry is looked for. */
const lookBack = 3000;
const previewChars = 140;

type Flag = boolean | bigint;

type Glance = { id: string; unread: bigint; needsYou: Flag; hasDelegates: Flag; sentBy: string | null } & (
  | { text: string; fields: string; createdAt: Date }
  | { text: null }
);

function previewOf(glance?: Glance): Conversation["preview"] {
  if (!glance || glance.text === null) return undefined;
  const { author, attachments = [] }: Pick<Entry, "author" | "attachments"> = JSON.parse(glance.fields);
  const text = oneLine(glance.text.trim() || attachments.map(({ name }) => name).join(", "), previewChars);
  return { author: author.name, text, createdAt: glance.createdAt.toISOString() };
}

/** Conversations as one person sees them in a list. Nothing here is kept up to date on the path of a reply. */
export async function toConversations(store: Store, actor: Actor, rows: ConversationRow[]): Promise<Conversation[]> {
  if (rows.length === 0) return [];
  const glances = await store.read.$queryRaw<Glance[]>`
    SELECT c."id", substr(said."text", 1, 2000) AS "text", said."fields", said."createdAt",
      EXISTS (SELECT 1 FROM "Card" k WHERE k."conversationId" = c."id" AND k."status" = 'open' AND k."actorId" = ${actor.id})
        OR EXISTS (SELECT 1 FROM "Email" m JOIN "Entry" e ON e."conversationId" = m."conversationId" AND e."seq" = m."seq"
          WHERE m."status" = 'draft' AND m."personId" = ${actor.id} AND m."conversationId" = c."id" AND e."abandonedBy" IS NULL)
        OR EXISTS (SELECT 1 FROM "Delegate" d JOIN "Card" k ON k."conversationId" = d."conversationId"
          WHERE d."threadId" = c."id" AND k."status" = 'open') AS "needsYou",
      EXISTS (SELECT 1 FROM "Delegate" d WHERE d."threadId" = c."id" AND d."outcome" IS NULL) AS "hasDelegates",
      (SELECT d."threadId" FROM "Delegate" d WHERE d."conversationId" = c."id") AS "sentBy",
      (SELECT count(*) FROM (
        SELECT 1 FROM "Entry" e
        WHERE e."conversationId" = c."id" AND e."newsFrom" <> ${actor.id} AND e."abandonedBy" IS NULL
          AND e."seq" > CASE WHEN p."readSeq" > c."lastSeq" - ${lookBack} THEN p."readSeq" ELSE c."lastSeq" - ${lookBack} END
        LIMIT ${mostUnread}) AS "news") AS "unread"
    FROM "Conversation" c
    LEFT JOIN "Participant" p ON p."conversationId" = c."id" AND p."personId" = ${actor.id}
    LEFT JOIN "Entry" said ON said."conversationId" = c."id" AND said."seq" = (
      SELECT e."seq" FROM "Entry" e
      WHERE e."conversationId" = c."id" AND e."seq" > c."lastSeq" - ${lookBack} AND (e."type" = 'message' OR e."newsFrom" IS NOT NULL)
        AND e."abandonedBy" IS NULL
      ORDER BY e."seq" DESC LIMIT 1)
    WHERE c."id" IN (${Prisma.join(rows.map(({ id }) => id))})`;
  const roomIds = rows.filter((row) => row.kind === "room" && !isGeneral(row)).map(({ id }) => id);
  const members =
    roomIds.length > 0 ? await store.read.roomMember.findMany({ where: { conversationId: { in: roomIds } } }) : [];

  return Promise.all(
    rows.map(async (row) => {
      const { id, kind, title } = row;
      const project = await projectById(store, row.projectId);
      const glance = glances.find((candidate) => candidate.id === id);
      const agents =
        kind === "room"
          ? membersOf(
              { ...row, members: members.filter(({ conversationId }) => conversationId === id) },
              project.agents,
            )
          : project.agents.filter((agent) => agent.id === row.agentId);
      return {
        id,
        kind,
        title,
        project: project.key,
        app: row.app ?? undefined,
        agent: agents.find((agent) => agent.id === row.agentId)?.handle,
        agents: agents.map(({ handle }) => handle),
        general: isGeneral(row) || undefined,
        closed: row.closedAt !== null || (kind === "stream" && !agents[0]?.enabled),
        unread: Number(glance?.unread),
        needsYou: Boolean(glance?.needsYou),
        choice: choiceOf(row),
        working: row.choice ? Boolean(row.turnId || glance?.hasDelegates) : undefined,
        sentBy: glance?.sentBy ?? undefined,
        automationId: row.automationId ?? undefined,
        preview: previewOf(glance),
      };
    }),
  );
}
