import type { WebSocket } from "ws";
import type { Caller } from "../access/credentials.ts";
import { audienceSight } from "../access/rights.ts";
import { requireConversation } from "../chat/conversations.ts";
import { followConversation } from "../chat/follow.ts";
import { visibleProjects } from "../org/directory.ts";
import { CadreError, describeIssues } from "../protocol/errors.ts";
import { ClientFrame, type HubEvent } from "../protocol/events.ts";
import type { HttpContext, Routes } from "./context.ts";
import { toCadreError } from "./errors.ts";
import { FrameWriter } from "./frame-writer.ts";

type Change = Extract<HubEvent, { type: "changed" }>;

const heartbeatMs = 30_000;
/** Changes within this time of each other go out once each, since a client fetches again for every one. */
const changesMs = 50;
const signedOutCode = 4401;

export const eventRoutes: Routes = async (app, { ctx }) => {
  app.get("/api/events", { websocket: true }, (socket, request) => serveSocket(ctx, socket, request));
};

function serveSocket(ctx: HttpContext, socket: WebSocket, { actor, credentialId }: Caller): void {
  const writer = new FrameWriter(socket);
  const subscriptions = new Map<string, AbortController>();

  function fail(error: unknown, conversationId?: string): void {
    const { code, message } = toCadreError(error);
    if (code === "internal") ctx.log.error({ err: error }, "the event socket failed");
    writer.send({ type: "error", conversationId, error: { code, message } });
  }

  async function obey(frame: ClientFrame): Promise<void> {
    if (frame.type === "ping") return writer.send({ type: "pong" });
    const { id, lastSeq, epoch } = await requireConversation(ctx.store, actor, frame.conversationId);
    subscriptions.get(id)?.abort();
    subscriptions.delete(id);
    if (frame.type === "unsubscribe" || socket.readyState !== socket.OPEN) return;
    const subscription = new AbortController();
    subscriptions.set(id, subscription);
    const follower = {
      send: writer.send.bind(writer),
      drained: () => writer.drained(),
      fail,
      signal: subscription.signal,
      mayBeStale: epoch > 0 && Boolean(frame.after),
    };
    await followConversation(ctx, id, Math.min(frame.after ?? lastSeq, lastSeq), follower);
  }

  // Frames are obeyed in the order sent.
  let previous: Promise<void> = Promise.resolve();
  socket.on("message", (data) => {
    previous = previous
      .then(() => {
        const frame = parseFrame(String(data));
        return obey(frame).catch((error) => fail(error, "conversationId" in frame ? frame.conversationId : undefined));
      })
      .catch(fail);
  });

  const changes = new Map<string, Change>();
  async function sendChanges(): Promise<void> {
    const due = [...changes.values()];
    changes.clear();
    if (socket.readyState !== socket.OPEN) return;
    const visible = await visibleProjects(ctx.store, actor);
    const sees = (projectId: string): boolean => visible.some(({ id }) => id === projectId);
    const hears = audienceSight(actor, sees);
    for (const { resource, id, projectId, audience } of due) {
      if (audience ? hears(audience) : resource === "person" ? id === actor.id : !projectId || sees(projectId))
        writer.send({ type: "changed", resource, id });
    }
  }
  const unsubscribe = ctx.store.subscribe((event) => {
    if (event.type === "credential.revoked" && event.credentialId === credentialId)
      socket.close(signedOutCode, "Signed out");
    if (event.type !== "changed") return;
    if (changes.size === 0) setTimeout(() => sendChanges().catch(fail), changesMs);
    changes.set(`${event.resource} ${event.id}`, event);
  });

  let answered = true;
  socket.on("pong", () => {
    answered = true;
  });
  const heartbeat = setInterval(() => {
    if (answered) socket.ping();
    else socket.terminate();
    answered = false;
  }, heartbeatMs);

  socket.once("close", () => {
    clearInterval(heartbeat);
    unsubscribe();
    for (const subscription of subscriptions.values()) subscription.abort();
  });
}

function parseFrame(text: string): ClientFrame {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new CadreError("invalid", "A frame must be JSON.");
  }
  const parsed = ClientFrame.safeParse(json);
  if (!parsed.success) throw new CadreError("invalid", describeIssues(parsed.error.issues));
  return parsed.data;
}
