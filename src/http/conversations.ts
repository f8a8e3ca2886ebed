import { z } from "zod";
import {
  getConversation,
  listConversations,
  listEntries,
  markRead,
  openStream,
  requireConversation,
} from "../chat/conversations.ts";
import { openOutput } from "../chat/outputs.ts";
import { changeRoom, closeConversation, createRoom } from "../chat/rooms.ts";
import {
  Conversation,
  ConversationFilter,
  Entry,
  EntryRange,
  NewConversation,
  RoomChange,
  Seq,
  ThreadChange,
} from "../protocol/chat.ts";
import { listOf } from "../protocol/common.ts";
import { CadreError, describeIssues } from "../protocol/errors.ts";
import { changeThread, createThread } from "../threads/threads.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";
import { sendUntrusted } from "./untrusted.ts";

/** Without `seq`, everything so far has been read. */
const ReadMark = z.strictObject({ seq: Seq.optional() }).nullish();

/** For a body whose shape depends on the kind of conversation. */
function parseOrRefuse<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new CadreError("invalid", describeIssues(parsed.error.issues));
  return parsed.data;
}

export const conversationRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get(
    "/api/conversations",
    { schema: { querystring: ConversationFilter, response: { 200: listOf(Conversation) } } },
    ({ actor, query }) => listConversations(store, actor, query),
  );

  app.post(
    "/api/conversations",
    { schema: { body: NewConversation, response: { 201: Conversation } } },
    ({ actor, body }, reply) => {
      reply.code(201);
      if (body.kind === "thread") return createThread(ctx, actor, body);
      return body.kind === "room" ? createRoom(store, actor, body) : openStream(store, actor, body);
    },
  );

  app.get("/api/conversations/:id", { schema: { params, response: { 200: Conversation } } }, ({ actor, params }) =>
    getConversation(store, actor, params.id),
  );

  app.patch(
    "/api/conversations/:id",
    { schema: { params, body: ThreadChange.extend(RoomChange.shape), response: { 200: Conversation } } },
    async ({ actor, params: { id }, body }) =>
      (await requireConversation(store, actor, id)).kind === "thread"
        ? changeThread(store, actor, id, parseOrRefuse(ThreadChange, body))
        : changeRoom(store, actor, id, parseOrRefuse(RoomChange, body)),
  );

  app.post(
    "/api/conversations/:id/close",
    { schema: { params, response: { 200: Conversation } } },
    ({ actor, params }) => closeConversation(store, actor, params.id),
  );

  app.post("/api/conversations/:id/read", { schema: { params, body: ReadMark } }, ({ actor, params, body }, reply) =>
    noContent(reply, markRead(store, actor, params.id, body?.seq)),
  );

  app.get(
    "/api/conversations/:id/entries",
    { schema: { params, querystring: EntryRange, response: { 200: listOf(Entry) } } },
    async ({ actor, params, query }) => ({
      items: await listEntries(store, actor, params.id, query),
    }),
  );

  app.get(
    "/api/conversations/:id/outputs/:callId",
    { schema: { params: params.extend({ callId: z.string() }) } },
    async ({ actor, params }, reply) => sendUntrusted(reply, await openOutput(ctx, actor, params.id, params.callId)),
  );
};
