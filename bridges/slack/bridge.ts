import {
  type Address,
  type Attempt,
  type Bot,
  type Bridge,
  BridgeFailure,
  type Content,
  type Credentials,
} from "../../src/protocol/bridge.ts";
import { renderParts } from "../markdown/split.ts";
import { createClient, whoAmI } from "./api.ts";
import { keepConnected } from "./connection.ts";
import { dialect } from "./dialect.ts";
import { Directory } from "./directory.ts";
import { download } from "./download.ts";
import { codeOf, inPlainWords, toFailure } from "./failures.ts";
import { saidBefore } from "./history.ts";
import type { Workspace } from "./inbound.ts";
import { findSent, Reactions, toMessage } from "./outbound.ts";
import { Threads } from "./threads.ts";

/** Slack allows a workspace 50 edits a minute. The other 20 are left for final answers and cards. */
const previewsPerMinute = 30;

export function createBridge(credentials: Credentials): Bridge {
  const client = createClient(credentials, 15_000);
  // For what an acknowledgement waits on, which Slack wants within three seconds.
  const quickClient = createClient(credentials, 2000);
  const uploadClient = createClient(credentials, 300_000);
  const [directory, threads, reactions] = [new Directory(quickClient), new Threads(client), new Reactions(client)];
  let workspace: Workspace | undefined;
  let isRunning = false;

  async function signIn(): Promise<Workspace> {
    // Swapped tokens would otherwise get a puzzling answer, or none.
    if (credentials.botToken.startsWith("xapp-") || credentials.botToken.startsWith("xoxp-"))
      throw new BridgeFailure("account", "That is not Slack's bot token. Use the one that starts with xoxb-.");
    if (!credentials.appToken || credentials.appToken.startsWith("xox"))
      throw new BridgeFailure("account", "Slack also needs the app-level token, which starts with xapp-.");
    workspace = { self: await whoAmI(client), directory, threads };
    return workspace;
  }

  async function identify(): Promise<Bot> {
    const { name } = (await signIn()).self;
    // Asking for a socket is the only check of the other token. Slack allows few, and a running bridge has just had one.
    if (!isRunning) {
      const sockets = createClient({ ...credentials, botToken: credentials.appToken ?? "" }, 15_000);
      await inPlainWords(sockets.apps.connections.open(), "app-level token");
    }
    return { name };
  }

  async function send(address: Address, content: Content, { key, mayHaveBeenSent }: Attempt): Promise<string> {
    const { chatId: channel, threadId: thread_ts } = address;
    const metadata = { event_type: "cadre_message", event_payload: { key } };
    const ts =
      (mayHaveBeenSent ? await findSent(client, address, key) : undefined) ??
      (await client.chat.postMessage({ channel, thread_ts, metadata, ...toMessage(content) })).ts;
    if (!ts) throw new BridgeFailure("passing", "Slack did not say whether it posted the message.");
    // A reply to this may come before its echo.
    if (workspace && thread_ts) threads.note(channel, { ts, thread_ts, user: workspace.self.userId });
    reactions.clear(address);
    return ts;
  }

  return {
    run(host, signal) {
      isRunning = true;
      return keepConnected({ credentials, client, quickClient, signIn }, host, signal);
    },
    identify: () => inPlainWords(identify()),
    render: (markdown, source) => renderParts(markdown, dialect, source),
    send: (address, content, attempt) => inPlainWords(send(address, content, attempt)),
    async edit({ chatId }, ts, content) {
      await inPlainWords(client.chat.update({ channel: chatId, ts, ...toMessage(content) }));
    },
    async sendFile(address, { name, data }) {
      if (data.length === 0) throw new BridgeFailure("final", "Slack does not take an empty file.");
      const { chatId: channel_id, threadId: thread_ts } = address;
      const file = { channel_id, filename: name, file: Buffer.from(data.buffer, data.byteOffset, data.length) };
      await uploadClient.filesUploadV2(thread_ts ? { ...file, thread_ts } : file).catch((error: unknown) => {
        const failure = toFailure(error);
        // Text needs no such scope, and must not wait behind a file until it is granted.
        throw codeOf(error) === "missing_scope" ? new BridgeFailure("final", failure.message) : failure;
      });
      reactions.clear(address);
    },
    // Slack takes more, but the SDK holds an upload in memory several times over.
    maxFileBytes: 100 * 2 ** 20,
    download: ({ ref }) => inPlainWords(download(credentials, ref)),
    typing: (address, messageId) => inPlainWords(reactions.add(address, messageId)),
    previewMs: (_address, growing) => (Math.max(1, growing) * 60_000) / previewsPerMinute,
    history: async (message, limit) =>
      inPlainWords(saidBefore(client, workspace ?? (await inPlainWords(signIn())), message, limit)),
  };
}
