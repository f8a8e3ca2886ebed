import { readFile } from "node:fs/promises";
import { parseBuffer } from "music-metadata";
import type { ReaderJob, Reading } from "../reading.ts";
import { Unreadable } from "./unreadable.ts";
import { reasons } from "./unsupported.ts";

export async function readAudio({ original, mediaType }: ReaderJob): Promise<Reading> {
  const { format } = await parseBuffer(await readFile(original), mediaType, { duration: true, skipCovers: true });
  const { duration: seconds = 0, hasAudio, hasVideo } = format;
  if (hasVideo || (mediaType.startsWith("video/") && !hasAudio)) throw new Unreadable(reasons.video);
  if (seconds > 0 && Number.isFinite(seconds)) return { kind: "audio", seconds };
  throw new Unreadable("it is a recording that is empty or does not state its length. Save it as MP3, M4A or WAV.");
}
