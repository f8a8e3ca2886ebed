import { randomBytes } from "node:crypto";
import sharp from "sharp";
import { expect } from "vitest";
import { png, wav } from "../support/sample-files.ts";
import { test } from "./support.ts";

test("a small PNG stays a PNG of its size", async ({ read }) => {
  const { data, mediaType } = await read(await png(40, 30));
  expect(mediaType).toBe("image/png");
  expect(await sharp(data).metadata()).toMatchObject({ format: "png", width: 40, height: 30 });
});

test("a photo is turned upright and shrunk, and loses its metadata", async ({ read }) => {
  const photo = await sharp(await png(4000, 3000))
    .withMetadata({ orientation: 6 })
    .jpeg()
    .toBuffer();
  const { data, mediaType } = await read(photo);
  const { width, height, exif } = await sharp(data).metadata();
  expect([mediaType, width, height, exif]).toEqual(["image/jpeg", 1176, 1568, undefined]);
});

test("even noise fits in a megabyte", async ({ read }) => {
  const raw = { width: 1568, height: 1568, channels: 3 };
  const { data, mediaType } = await read(
    await sharp(randomBytes(1568 * 1568 * 3), { raw })
      .png()
      .toBuffer(),
  );
  expect(mediaType).toBe("image/jpeg");
  expect(data.length).toBeLessThanOrEqual(1_000_000);
});

test.for([
  ["GIF", (image) => image.gif()],
  ["WebP", (image) => image.webp()],
  ["AVIF", (image) => image.avif()],
  ["TIFF", (image) => image.tiff()],
  ["CMYK JPEG", (image) => image.toColourspace("cmyk").jpeg()],
  ["16-bit PNG", (image) => image.toColourspace("rgb16").png()],
  ["half-transparent PNG", (image) => image.ensureAlpha(0.5).png()],
])("a %s keeps its colour", async ([, convert], { read }) => {
  const { data } = await read(await convert(sharp(await png(400, 300, "#c04040"))).toBuffer());
  const pixel = await sharp(data).raw().toBuffer();
  for (const [channel, value] of [192, 64, 64].entries()) expect(Math.abs(pixel[channel] - value)).toBeLessThan(20);
});

test("a recording's length is known", async ({ read }) => {
  expect(await read(wav(2.5))).toEqual({ kind: "audio", seconds: 2.5 });

  const frame = Buffer.concat([Buffer.from("fffb9000", "hex"), Buffer.alloc(413)]);
  expect((await read(Buffer.concat(Array(383).fill(frame)))).seconds).toBeCloseTo(10, 1);
});
