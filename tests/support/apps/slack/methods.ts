import { type Args, decode, pingsIn, Refusal, readMessage } from "./markup.ts";
import { bot, type Channel, type Message, type Workspace } from "./workspace.ts";

type Method = { scope?: string; perMinute: number; run(slack: Workspace, args: Args): object };

function writable(slack: Workspace, id?: string, thread?: string): Channel {
  const channel = slack.joined(id);
  if (slack.blocked.has(`${id}:`) || slack.blocked.has(`${id}:${thread}`)) throw new Refusal("restricted_action");
  if (thread && !/^\d+\.\d{6}$/.test(thread)) throw new Refusal("invalid_thread_ts", true);
  return channel;
}

function show(slack: Workspace, args: Args, threadId?: string): NonNullable<Message["shown"]> {
  const { pings, isFormatted, ...shown } = readMessage(args);
  slack.violations.push(...pings.map((ping) => `A ping: ${ping}`));
  if (args.link_names === "true" || args.parse === "full") slack.violations.push("Names would become pings");
  slack.showings.push({ place: { id: args.channel ?? "", threadId }, text: shown.text, at: performance.now() });
  return { ...shown, files: [] };
}

function post(slack: Workspace, channel: Channel, fields: object, rest: Partial<Message>): Message {
  const message = slack.add(channel, { user: bot.userId, bot_id: bot.botId, text: "", ...fields }, rest);
  slack.emit(channel, message.wire);
  return message;
}

function page(channel: Channel, messages: Message[], args: Args): object {
  const within = messages.filter(
    ({ wire: { ts } }) => (!args.oldest || ts > args.oldest) && (!args.latest || ts < args.latest),
  );
  const [from, limit] = [Number(args.cursor ?? 0), Number(args.limit ?? 100)];
  if (limit > 1000) throw new Refusal("invalid_limit", true);
  const has_more = from + limit < within.length;
  const listed = within.slice(from, from + limit).map(({ wire, metadata }) => {
    const latest_reply = channel.messages.findLast((reply) => reply.wire.thread_ts === wire.ts)?.wire.ts;
    return {
      ...wire,
      ...(latest_reply && { latest_reply, thread_ts: wire.ts }),
      ...(args.include_all_metadata === "true" && { metadata }),
    };
  });
  return { messages: listed, has_more, response_metadata: { next_cursor: has_more ? String(from + limit) : "" } };
}

export const methods: Record<string, Method> = {
  "auth.test": {
    perMinute: 600,
    run: () => ({ team_id: bot.teamId, user_id: bot.userId, bot_id: bot.botId, user: bot.name }),
  },
  "apps.connections.open": {
    perMinute: 30,
    run: (slack) => ({ url: `${slack.url.replace("http", "ws")}/link?ticket=${slack.newId("ticket")}` }),
  },
  "chat.postMessage": {
    scope: "chat:write",
    perMinute: 60,
    run(slack, args) {
      const channel = writable(slack, args.channel, args.thread_ts);
      const metadata = args.metadata && JSON.parse(args.metadata);
      if (metadata && !(metadata.event_type && metadata.event_payload))
        throw new Refusal("invalid_metadata_format", true);
      const shown = show(slack, args, args.thread_ts);
      // An edit may add a link later, and the post decides whether it unfurls.
      if (args.unfurl_links !== "false" || args.unfurl_media !== "false") slack.violations.push("Link previews are on");
      const { wire } = post(slack, channel, { text: args.text ?? "", thread_ts: args.thread_ts }, { shown, metadata });
      return { channel: channel.id, ts: wire.ts, message: wire };
    },
  },
  "chat.update": {
    scope: "chat:write",
    perMinute: 50,
    run(slack, args) {
      const message = slack.find(slack.joined(args.channel), args.ts);
      const channel = writable(slack, args.channel, message.wire.thread_ts);
      if (!message.shown) throw new Refusal("cant_update_message", true);
      message.shown = show(slack, args, message.wire.thread_ts);
      slack.change(channel, message, args.text ?? "");
      return { channel: channel.id, ts: args.ts };
    },
  },
  "chat.postEphemeral": {
    scope: "chat:write",
    perMinute: 100,
    run(slack, { channel, user = "", text = "" }) {
      slack.violations.push(...pingsIn(text).map((ping) => `A ping: ${ping}`));
      slack.ephemerals.push({ channel: slack.joined(channel).id, user, text: decode(text) });
      return { message_ts: slack.newTs() };
    },
  },
  "conversations.history": {
    scope: "channels:history",
    perMinute: 50,
    run(slack, args) {
      const channel = slack.joined(args.channel);
      return page(channel, channel.messages.filter(({ wire }) => !wire.thread_ts).reverse(), args);
    },
  },
  "conversations.replies": {
    scope: "channels:history",
    perMinute: 50,
    run(slack, args) {
      const channel = slack.joined(args.channel);
      const thread = channel.messages.filter(({ wire }) => wire.ts === args.ts || wire.thread_ts === args.ts);
      if (thread.length === 0) throw new Refusal("thread_not_found");
      return page(channel, thread, args);
    },
  },
  "conversations.info": {
    scope: "channels:read",
    perMinute: 50,
    run(slack, args) {
      const { id, name, user, hasBot } = slack.channel(args.channel);
      return { channel: user ? { id, is_im: true, user } : { id, name, is_channel: true, is_member: hasBot } };
    },
  },
  "conversations.open": {
    scope: "im:write",
    perMinute: 50,
    run: (slack, { users = "" }) => ({ channel: { id: slack.direct(users).id } }),
  },
  "users.info": {
    scope: "users:read",
    perMinute: 100,
    run(slack, { user: id = "" }) {
      const name = slack.users.get(id)?.name;
      if (!name) throw new Refusal("user_not_found");
      return { user: { id, name: name.toLowerCase(), real_name: name, profile: { display_name: "" } } };
    },
  },
  "reactions.add": {
    scope: "reactions:write",
    perMinute: 50,
    run(slack, { channel: id, timestamp, name = "" }) {
      const channel = slack.joined(id);
      const { reactions, wire } = slack.find(channel, timestamp);
      if (reactions.has(name)) throw new Refusal("already_reacted");
      reactions.add(name);
      slack.typings.push({ id: channel.id, threadId: wire.thread_ts ?? wire.ts });
      return {};
    },
  },
  "reactions.remove": {
    scope: "reactions:write",
    perMinute: 20,
    run(slack, { channel, timestamp, name = "" }) {
      if (!slack.find(slack.joined(channel), timestamp).reactions.delete(name)) throw new Refusal("no_reaction");
      return {};
    },
  },
  "files.getUploadURLExternal": {
    scope: "files:write",
    perMinute: 100,
    run(slack, { filename, length }) {
      if (!filename || !Number(length)) throw new Refusal("invalid_arguments", true);
      const file_id = slack.newId("F");
      slack.files.set(file_id, { name: filename, length: Number(length) });
      return { file_id, upload_url: `${slack.url}/upload/${file_id}` };
    },
  },
  "files.completeUploadExternal": {
    scope: "files:write",
    perMinute: 100,
    run(slack, { files: listed = "[]", channel_id, thread_ts }) {
      const channel = writable(slack, channel_id, thread_ts);
      const files = JSON.parse(listed).map(({ id }) => {
        const { name, data, length } = slack.files.get(id) ?? {};
        if (!data || data.length !== length) throw new Refusal("file_not_found", true);
        return { name, data };
      });
      const shown = { text: "", bold: [], code: [], links: [], buttons: [], files };
      post(slack, channel, { subtype: "file_share", thread_ts }, { shown });
      return { files: JSON.parse(listed) };
    },
  },
};
