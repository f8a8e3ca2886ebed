import { endFocus, endShare, getFocus, resumeFocus, showFrame, startFocus } from "../automations/focus/focus.ts";
import { CadreError } from "../protocol/errors.ts";
import { Focus, FrameQuery, FrameTaken, NewFocus } from "../protocol/focus.ts";
import { focusLimits } from "../protocol/focus-limits.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";
import { sendError } from "./errors.ts";

const path = "/api/conversations/:id/focus";
const tooLarge = new CadreError("too_large", `A frame may have at most ${focusLimits.frame.bytes / 2 ** 20} MiB.`);
const imageTypes = ["image/png", "image/jpeg", "image/webp"];

export const focusRoutes: Routes = async (app, { ctx }) => {
  app.post(path, { schema: { params, body: NewFocus, response: { 201: Focus } } }, async (request, reply) =>
    reply.code(201).send(await startFocus(ctx, request.actor, request.params.id, request.body)),
  );

  app.get(path, { schema: { params, response: { 200: Focus } } }, ({ actor, params }) =>
    getFocus(ctx, actor, params.id),
  );

  app.delete(path, { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, endFocus(ctx, actor, params.id)),
  );

  app.post(`${path}/resume`, { schema: { params, response: { 200: Focus } } }, ({ actor, params }) =>
    resumeFocus(ctx, actor, params.id),
  );

  app.addContentTypeParser(imageTypes, { parseAs: "buffer", bodyLimit: focusLimits.frame.bytes }, (_, body, done) =>
    done(null, body),
  );

  app.put(
    `${path}/frame`,
    {
      schema: { params, querystring: FrameQuery, consumes: imageTypes, response: { 200: FrameTaken } },
      errorHandler: (error, request, reply) => sendError(error.statusCode === 413 ? tooLarge : error, request, reply),
    },
    ({ actor, params, query, body }) => {
      if (body !== undefined && !Buffer.isBuffer(body))
        throw new CadreError("invalid", `Send the image itself as the body, as ${imageTypes.join(", ")}.`);
      return showFrame(ctx, actor, { threadId: params.id, ...query }, body);
    },
  );

  app.delete(`${path}/frame`, { schema: { params, querystring: FrameQuery } }, ({ actor, params, query }, reply) =>
    noContent(reply, endShare(ctx, actor, { threadId: params.id, ...query })),
  );
};
