// The worker that samples a share. Its timer runs on in a background tab, where the page's would be slowed.

import type { FrameTaken } from "../../src/protocol/focus.ts";
import { focusLimits } from "../../src/protocol/focus-limits.ts";
import { type Box, changeBetween, type Sketch, sketchOf, whole } from "../../src/protocol/frames.ts";
import type { Framing } from "./framing.ts";

/** The page answers each `grab` with this. There is no picture while a shared window is minimised. */
export type Sample = Framing & { address: string; picture?: ImageBitmap };
export type Word = "grab" | "refused" | "reshaped";

const everyMs = 1000;
const sameShapeWithin = 0.01;
/** The hub has ended or held the focus, or the person has been signed out. Anything else may pass. */
const refusals = [401, 403, 404, 409];

let sent: Sketch | undefined;
let heardAt = 0;
let shape: number | undefined;

const say = (word: Word): void => postMessage(word);

function canvasOf(width: number, height: number): OffscreenCanvasRenderingContext2D {
  const canvas = new OffscreenCanvas(Math.max(2, Math.round(width)), Math.max(2, Math.round(height)));
  return canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
}

/** Rounded outwards, so that no pixel is half covered. */
function pixelsOf({ x, y, width, height }: Box, picture: ImageBitmap): [number, number, number, number] {
  const [left, top] = [Math.floor(x * picture.width), Math.floor(y * picture.height)];
  return [left, top, Math.ceil((x + width) * picture.width) - left, Math.ceil((y + height) * picture.height) - top];
}

/** The masks go on before anything is scaled, which would smear what they hide past their edges. */
function framed(picture: ImageBitmap, { crop = whole, masks }: Framing): OffscreenCanvasRenderingContext2D {
  const [left, top, width, height] = pixelsOf(crop, picture);
  const full = canvasOf(width, height);
  full.translate(-left, -top);
  full.drawImage(picture, 0, 0);
  for (const mask of masks) full.fillRect(...pixelsOf(mask, picture));
  const scale = focusLimits.frame.side / Math.max(width, height);
  if (scale >= 1) return full;
  const small = canvasOf(width * scale, height * scale);
  small.imageSmoothingQuality = "high";
  small.drawImage(full.canvas, 0, 0, small.canvas.width, small.canvas.height);
  return small;
}

async function take({ address, picture, ...framing }: Sample): Promise<Word> {
  if (picture && (framing.crop || framing.masks.length > 0)) {
    shape ??= picture.width / picture.height;
    // What a mask was put on may have moved out from under it.
    if (Math.abs(picture.width / picture.height / shape - 1) > sameShapeWithin) return "reshaped";
  }
  const frame = picture && framed(picture, framing);
  const sketch = frame && sketchOf(frame.getImageData(0, 0, frame.canvas.width, frame.canvas.height));
  const isNew = sketch && (!sent || changeBetween(sent, sketch));
  if (!isNew && Date.now() - heardAt < focusLimits.share.beatMs) return "grab";

  const body = isNew && (await frame.canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 }));
  const response = await fetch(address, {
    method: "PUT",
    body,
    signal: AbortSignal.timeout(focusLimits.share.lostMs / 2),
  });
  if (!response.ok) return refusals.includes(response.status) ? "refused" : "grab";
  const { wantsFrame }: FrameTaken = await response.json();
  heardAt = Date.now();
  if (isNew) sent = sketch;
  if (wantsFrame) sent = undefined;
  return "grab";
}

addEventListener("message", async ({ data }: MessageEvent<Sample>) => {
  // While the hub cannot be reached, the next sample tries again.
  const word = await take(data).catch((): Word => "grab");
  data.picture?.close();
  setTimeout(() => say(word), word === "grab" ? everyMs : 0);
});
