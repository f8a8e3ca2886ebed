import { writeFile } from "node:fs/promises";
import sharp from "sharp";
import { limits } from "../../protocol/limits.ts";
import type { ReaderJob, Reading } from "../reading.ts";
import { Unreadable } from "./unreadable.ts";

const { pixels, sentSide, sentBytes } = limits.attachment.image;

/** Leaves a PNG or JPEG that every provider takes, without the original's metadata. */
export async function readImage({ original, output, mediaType }: ReaderJob): Promise<Reading> {
  // Many cameras write files that raise a mere warning.
  const source = sharp(original, { failOn: "error", limitInputPixels: false });
  const { width, height } = await source.metadata();
  if (width * height > pixels) {
    throw new Unreadable(
      `it is ${width} × ${height} pixels, over the limit of ${pixels / 1e6} megapixels. Attach a smaller copy.`,
    );
  }
  const { data, info } = await source
    .autoOrient()
    .resize(sentSide, sentSide, { fit: "inside", withoutEnlargement: true })
    .raw()
    .toBuffer({ resolveWithObject: true });

  // PNG keeps a screenshot's small print sharp, where it fits.
  let encoded = mediaType === "image/jpeg" ? undefined : await sharp(data, { raw: info }).png().toBuffer();
  for (let quality = 85; !encoded || encoded.length > sentBytes; quality -= 20)
    encoded = await sharp(data, { raw: info }).flatten({ background: "white" }).jpeg({ quality }).toBuffer();
  await writeFile(output, encoded, { mode: 0o600 });
  return { kind: "image" };
}
