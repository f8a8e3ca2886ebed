import { type APIApplication, type APIUser, PermissionFlagsBits, Routes } from "discord.js";
import { type Bot, type Bridge, BridgeFailure, type Credentials } from "../../src/protocol/bridge.ts";
import { renderParts } from "../markdown/split.ts";
import { Api } from "./api.ts";
import { stayConnected } from "./connection.ts";
import { dialect } from "./dialect.ts";
import { channelIdOf, Directory } from "./directory.ts";
import { toFailure, tooLarge } from "./failures.ts";
import { download } from "./files.ts";
import { history } from "./history.ts";
import { Poster, quiet, toBody } from "./outbound.ts";

const maxFileBytes = 10 * 1024 * 1024;

const permissions =
  PermissionFlagsBits.ViewChannel |
  PermissionFlagsBits.SendMessages |
  PermissionFlagsBits.SendMessagesInThreads |
  PermissionFlagsBits.CreatePublicThreads |
  PermissionFlagsBits.ReadMessageHistory |
  PermissionFlagsBits.AttachFiles |
  PermissionFlagsBits.EmbedLinks |
  PermissionFlagsBits.AddReactions |
  PermissionFlagsBits.SendVoiceMessages;

async function identify(api: Api): Promise<Bot> {
  await api.read(Routes.gatewayBot());
  const [user, application] = await Promise.all([
    api.read<APIUser>(Routes.user()).catch(() => undefined),
    api.read<APIApplication>(Routes.currentApplication()).catch(() => undefined),
  ]);
  // A token begins with the bot's id, which all but the oldest applications share.
  const id = application?.id ?? user?.id ?? Buffer.from(api.token.split(".")[0] ?? "", "base64").toString();
  const inviteUrl = `https://discord.com/oauth2/authorize?client_id=${id}&scope=bot+applications.commands&permissions=${permissions}`;
  return { name: user?.username ?? "Discord bot", inviteUrl: /^\d+$/.test(id) ? inviteUrl : undefined };
}

/** Even an answer of the wrong shape comes out as a `BridgeFailure`. */
const plainly = <T>(work: Promise<T>): Promise<T> => work.catch((error) => Promise.reject(toFailure(error)));

export function createBridge(credentials: Credentials): Bridge {
  const api = new Api(credentials);
  const directory = new Directory(api);
  const poster = new Poster(api, directory);
  return {
    maxFileBytes,
    run: (host, signal) => stayConnected(api, directory, host, signal),
    identify: () => plainly(identify(api)),
    render: (markdown) => renderParts(markdown, dialect),
    send: (address, content, attempt) => plainly(poster.post(channelIdOf(address), toBody(content), attempt)),
    async edit(address, messageId, content): Promise<void> {
      await api.call("patch", Routes.channelMessage(channelIdOf(address), messageId), { body: toBody(content) });
    },
    async sendFile(address, { name, mediaType, data }, attempt): Promise<void> {
      if (data.length > maxFileBytes) throw new BridgeFailure("final", tooLarge);
      const file = { name, contentType: mediaType, data: Buffer.from(data) };
      await plainly(poster.post(channelIdOf(address), quiet, attempt, file));
    },
    download: (file) => plainly(download(api, file)),
    async typing(address): Promise<void> {
      await api.call("post", Routes.channelTyping(channelIdOf(address)));
    },
    // A channel takes about five edits in five seconds, and previews get half of the bot's 50 requests a second.
    previewMs: (_address, growing) => Math.max(1500, growing * 40),
    history: (message, limit) => plainly(history(api, directory, message, limit)),
  };
}
