import { InputFile } from "grammy";
import { type Bridge, BridgeFailure, type InboundFile } from "../../src/protocol/bridge.ts";
import { type Client, transferSeconds } from "./client.ts";
import { isRefusal, tooBigToFetch, tooBigToSend } from "./failures.ts";

const megabyte = 1024 * 1024;
export const maxFileBytes = 50 * megabyte;
const maxPhotoBytes = 10 * megabyte;
const maxDownloadBytes = 20 * megabyte;

export type Target = { chat_id: number; message_thread_id?: number };

export async function upload(
  { uploads }: Client,
  target: Target,
  file: Parameters<Bridge["sendFile"]>[1],
): Promise<void> {
  if (file.data.length > maxFileBytes) throw new BridgeFailure("final", tooBigToSend);
  // grammy writes the name into a header without quotes.
  const input = (): InputFile => new InputFile(file.data, file.name.replace(/[\p{Cc};"\\]/gu, "_"));
  if (/^image\/(png|jpeg)$/.test(file.mediaType) && file.data.length <= maxPhotoBytes) {
    try {
      await uploads.raw.sendPhoto({ ...target, photo: input() });
      return;
    } catch (error) {
      // A picture that is refused as a photo, such as a long screenshot, is still a good document.
      if (!isRefusal(error, 400, /photo|image/i)) throw error;
    }
  }
  await uploads.raw.sendDocument({ ...target, document: input() });
}

const brokenDownload = (): BridgeFailure =>
  new BridgeFailure("passing", "Telegram did not hand over the file. Send it again.");

async function* chunksOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch {
    throw brokenDownload();
  }
}

export async function download(
  { api, fileUrl }: Client,
  { ref, size = 0 }: InboundFile,
): Promise<AsyncIterable<Uint8Array>> {
  if (size > maxDownloadBytes) throw new BridgeFailure("final", tooBigToFetch);
  const { file_path: path } = await api.getFile(ref);
  if (!path) throw brokenDownload();
  const response = await fetch(fileUrl(path), {
    redirect: "error",
    signal: AbortSignal.timeout(transferSeconds * 1000),
  });
  if (response.ok && response.body) return chunksOf(response.body);
  await response.body?.cancel();
  throw brokenDownload();
}
