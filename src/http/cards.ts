import { z } from "zod";
import { getApprovalsHere, readApprovals, setApprovals, setApprovalsHere } from "../chat/approvals.ts";
import { answerCard } from "../chat/cards.ts";
import { Approvals, ApprovalsHere, CardAnswer } from "../protocol/cards.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

export const cardRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.post(
    "/api/conversations/:id/cards/:cardId",
    { schema: { params: params.extend({ cardId: z.string() }), body: CardAnswer } },
    ({ actor, params, body }, reply) => noContent(reply, answerCard(ctx, actor, params.id, params.cardId, body)),
  );

  app.get("/api/approvals", { schema: { response: { 200: Approvals } } }, ({ actor }) =>
    readApprovals(store.read, actor.id),
  );

  app.put(
    "/api/approvals",
    { schema: { body: Approvals.partial().strict(), response: { 200: Approvals } } },
    ({ actor, body }) => setApprovals(store, actor, body),
  );

  app.get(
    "/api/conversations/:id/approvals",
    { schema: { params, response: { 200: ApprovalsHere } } },
    ({ actor, params }) => getApprovalsHere(store, actor, params.id),
  );

  app.put(
    "/api/conversations/:id/approvals",
    { schema: { params, body: ApprovalsHere, response: { 200: ApprovalsHere } } },
    ({ actor, params, body }) => setApprovalsHere(store, actor, params.id, body),
  );
};
