import { App, type BlockButtonAction, type Receiver } from "@slack/bolt";
import type { WebClient } from "@slack/web-api";
import type { Host } from "../../src/protocol/bridge.ts";
import { silent } from "./api.ts";
import { escapeEntities } from "./dialect.ts";
import { fromCommand, fromEvent, type SlackEvent, type Workspace } from "./inbound.ts";
import type { Intake } from "./intake.ts";

type Options = { receiver: Receiver; intake: Intake; workspace: Workspace; host: Host; quickClient: WebClient };

/** Has Bolt route what the receiver takes in. A listener that throws leaves its envelope unacknowledged. */
export function listen({ receiver, intake, workspace, host, quickClient }: Options): void {
  const app = new App({
    receiver,
    logger: silent,
    authorize: async () => ({ botUserId: workspace.self.userId }),
    // The bot's own posts say who spoke last in a thread.
    ignoreSelf: false,
    convoStore: false,
  });

  app.event(/.*/, ({ body, context }) => {
    const event = body.event as SlackEvent;
    if (event.type === "message" && !context.retryNum) workspace.threads.begin(event.channel, event);
    return intake.store(() => fromEvent(workspace, event, body.event_id));
  });

  // Any name will do, so that a workspace with two Cadres can rename one's command.
  app.command(/.*/, ({ command, ack }) =>
    intake.store(async () => {
      const event = await fromCommand(workspace, command);
      await ack(
        event ? undefined : `Invite <@${workspace.self.userId}> to this channel first, or write to it directly.`,
      );
      return event ? [event] : [];
    }),
  );

  app.action<BlockButtonAction>({ type: "block_actions" }, async ({ action, body: { channel, user, message } }) => {
    if (!channel || !action.value) return;
    const sender = { id: user.id, name: await workspace.directory.userName(user.id) };
    const line = await host
      .press({ chatId: channel.id, sender, key: action.value })
      .catch(() => "That did not go through. Press it again.");
    if (!line) return;
    // A root's own `thread_ts` would hide the line in its thread.
    const thread_ts = message?.thread_ts === message?.ts ? undefined : message?.thread_ts;
    await quickClient.chat
      .postEphemeral({ channel: channel.id, user: user.id, thread_ts, text: escapeEntities(line) })
      .catch(() => {});
  });
}
