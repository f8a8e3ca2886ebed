import { parentPort, workerData } from "node:worker_threads";
import type { ReaderJob, Reading } from "../reading.ts";
import { damaged, isMachineFault, Unreadable } from "./unreadable.ts";
import { whyNotRead } from "./unsupported.ts";

/** Each reader is loaded only for its own kind of file. */
async function read(job: ReaderJob): Promise<Reading> {
  const { mediaType, size } = job;
  if (size === 0) throw new Unreadable("it is empty. Check the file and attach it again.");
  if (mediaType === "text/plain") return (await import("./plain-text.ts")).readPlainText(job);
  if (mediaType === "application/pdf") return (await import("./pdf.ts")).readPdf(job);
  if (/^application\/(zip|vnd\.(openxmlformats|ms-\w+\.\w+\.macroenabled))/.test(mediaType))
    return (await import("./office.ts")).readOffice(job);
  if (/^image\/(a?png|jpeg|gif|webp|avif|tiff)$/.test(mediaType)) return (await import("./image.ts")).readImage(job);
  // These containers hold voice recordings as well as films.
  if (/^(audio\/|video\/(mp4|webm|3gpp)$)/.test(mediaType)) return (await import("./audio.ts")).readAudio(job);
  throw await whyNotRead(job);
}

// PDF.js leaves promises of its own unhandled on some damaged files.
process.on("unhandledRejection", () => {});

parentPort?.postMessage(
  await read(workerData).catch((error): Reading => {
    if (isMachineFault(error)) throw error;
    return { kind: "unreadable", reason: (error instanceof Unreadable ? error : damaged()).message };
  }),
);
