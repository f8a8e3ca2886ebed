import { z } from "zod";
import { sendMessage, stopTurn } from "../chat/messages.ts";
import { changeQueued, continueQueue, getQueue, removeQueued, reorderQueue } from "../chat/queue-edits.ts";
import { AcceptedMessage, NewMessage, QueuedChange, QueuedMessage } from "../protocol/chat.ts";
import { listOf } from "../protocol/common.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

const ofMessage = params.extend({ messageId: z.string() });
const Order = z.strictObject({ order: z.array(z.string()).max(200) });

/** Sending, and what can be done to a message until it is read. */
export const queueRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  // Strict, so that a field which this version does not act on is refused rather than dropped.
  app.post(
    "/api/conversations/:id/messages",
    { schema: { params, body: NewMessage.strict(), response: { 202: AcceptedMessage } } },
    async ({ actor, params, body }, reply) => reply.code(202).send(await sendMessage(ctx, actor, params.id, body)),
  );

  app.post("/api/conversations/:id/stop", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, stopTurn(store, actor, params.id)),
  );

  app.post("/api/conversations/:id/continue", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, continueQueue(store, actor, params.id)),
  );

  app.get(
    "/api/conversations/:id/queue",
    { schema: { params, response: { 200: listOf(QueuedMessage) } } },
    async ({ actor, params }) => ({
      items: await getQueue(store, actor, params.id),
    }),
  );

  app.put("/api/conversations/:id/queue", { schema: { params, body: Order } }, ({ actor, params, body }, reply) =>
    noContent(reply, reorderQueue(store, actor, params.id, body.order)),
  );

  app.patch(
    "/api/conversations/:id/queue/:messageId",
    { schema: { params: ofMessage, body: QueuedChange } },
    ({ actor, params, body }, reply) => noContent(reply, changeQueued(ctx, actor, params.id, params.messageId, body)),
  );

  app.delete("/api/conversations/:id/queue/:messageId", { schema: { params: ofMessage } }, ({ actor, params }, reply) =>
    noContent(reply, removeQueued(ctx, actor, params.id, params.messageId)),
  );
};
