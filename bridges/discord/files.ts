import { type APIAttachment, type APIMessage, Routes } from "discord.js";
import { BridgeFailure, type InboundFile } from "../../src/protocol/bridge.ts";
import { type Api, transferMs } from "./api.ts";
import { toFailure } from "./failures.ts";

type Ref = { channelId: string; messageId: string; id: string; url: string };

const fileHosts = ["https://cdn.discordapp.com", "https://media.discordapp.net"];

const gone = (): BridgeFailure => new BridgeFailure("final", "Discord no longer has that file. Send it again.");

export function toFile(
  message: Pick<APIMessage, "id" | "channel_id">,
  { id, url, filename, size, duration_secs }: APIAttachment,
  isVoice: boolean,
): InboundFile {
  const ref: Ref = { channelId: message.channel_id, messageId: message.id, id, url };
  return { ref: JSON.stringify(ref), name: filename, size, voiceSeconds: isVoice ? (duration_secs ?? 0) : undefined };
}

/** Gives nothing when the address has expired or the file is gone. The token is never sent along. */
async function open(api: Api, address: string): Promise<AsyncIterable<Uint8Array> | undefined> {
  const url = new URL(address);
  if (!fileHosts.includes(url.origin) && url.hostname !== new URL(api.root).hostname)
    throw new BridgeFailure("final", "That file is not kept by Discord, so it was not fetched. Upload it to the chat.");
  const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(transferMs) });
  if (response.ok && response.body) return chunksOf(response.body);
  await response.body?.cancel();
  if (response.status >= 500 || response.status === 429)
    throw new BridgeFailure("passing", "Discord could not hand over the file just now. Send it again.");
  return undefined;
}

async function* chunksOf(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    throw toFailure(error);
  }
}

export async function download(api: Api, file: InboundFile): Promise<AsyncIterable<Uint8Array>> {
  const { channelId, messageId, id, url }: Ref = JSON.parse(file.ref);
  const chunks = await open(api, url);
  if (chunks) return chunks;

  // A file's address is signed and expires, and its message has a fresh one.
  const message = await api.read<APIMessage>(Routes.channelMessage(channelId, messageId)).catch((error) => {
    throw toFailure(error).kind === "missing" ? gone() : error;
  });
  const fresh = message.attachments.find((attachment) => attachment.id === id);
  const again = fresh && (await open(api, fresh.url));
  if (!again) throw gone();
  return again;
}
