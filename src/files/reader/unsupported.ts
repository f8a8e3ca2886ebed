import { readFile } from "node:fs/promises";
import { type ReaderJob, useCommands } from "../reading.ts";
import { encrypted, Unreadable } from "./unreadable.ts";

export const reasons = {
  archive: `it is an archive. Attach the files in it instead. ${useCommands}`,
  video: `it is a video. Attach its sound as an audio file, or stills as images. ${useCommands}`,
  slides: "it is a slide deck. Export it as a PDF.",
  binary: `it is a binary file of a kind that Cadre does not read. If it is text, save it as UTF-8. ${useCommands}`,
};

const byMediaType: [RegExp, string][] = [
  [/^image\/hei[cf]/, "it is a HEIC photo. Export it as a JPEG or PNG."],
  [/^image\//, "it is an image in a format that Cadre does not read. Export it as a JPEG or PNG."],
  [/^video\//, reasons.video],
  [/opendocument\.text/, "it is an OpenDocument text. Save it as .docx or PDF."],
  [/opendocument\.spreadsheet/, "it is an OpenDocument spreadsheet. Save it as .xlsx or CSV."],
  [/opendocument\.presentation/, reasons.slides],
  [/\/(gzip|zstd|java-archive|x-(tar|bzip2|xz|lz4|lzip|7z-compressed|rar-compressed))$/, reasons.archive],
];

/** Old and encrypted Office files share a container, and differ by the names of the streams in it. */
const byStreamName: [string, string][] = [
  ["EncryptedPackage", encrypted().message],
  ["__properties_version1.0", "it is an Outlook message. Save it as text or PDF."],
  ["WordDocument", "it is in Word's old .doc format. Save it as .docx or PDF."],
  ["PowerPoint Document", reasons.slides],
  ["Workbook", "it is in Excel's old .xls format. Save it as .xlsx or CSV."],
];

/** For a file that no reader takes. */
export async function whyNotRead({ original, mediaType }: ReaderJob): Promise<Unreadable> {
  const container = mediaType === "application/x-cfb" ? await readFile(original) : undefined;
  const found = container
    ? byStreamName.find(([name]) => container.includes(Buffer.from(`${name}\0`, "utf16le")))
    : byMediaType.find(([pattern]) => pattern.test(mediaType));
  return new Unreadable(found?.[1] ?? reasons.binary);
}
