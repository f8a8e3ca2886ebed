import { CadreError } from "../../protocol/errors.ts";
import type { FrameTaken } from "../../protocol/focus.ts";
import { focusLimits } from "../../protocol/focus-limits.ts";
import { type Box, changeBetween, type Sketch, sketchOf } from "../../protocol/frames.ts";
import { limits } from "../../protocol/limits.ts";
import type { Change, Sight, Source } from "./source.ts";

const { side, pixels } = focusLimits.frame;

/** PNG, JPEG and WebP. No other decoder is let near a frame. */
const signatures = /^(89504e47|ffd8ff|52494646.{8}57454250)/;

const unreadable = (): CadreError =>
  new CadreError("invalid", `A frame must be a whole PNG, JPEG or WebP image of at most ${pixels / 1e6} megapixels.`);

async function decode(image: Buffer): Promise<{ sketch: Sketch; encode(): Promise<Buffer> }> {
  if (!signatures.test(image.toString("hex", 0, 12))) throw unreadable();
  const { default: sharp } = await import("sharp");
  // Its cache would keep frames.
  sharp.cache(false);
  const { data, info } = await sharp(image, { limitInputPixels: pixels })
    .resize(side, side, { fit: "inside", withoutEnlargement: true })
    .toColourspace("srgb")
    .flatten({ background: "white" })
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true })
    .catch(() => {
      throw unreadable();
    });
  async function encode(quality = 85): Promise<Buffer> {
    const jpeg = await sharp(data, { raw: info }).jpeg({ quality }).toBuffer();
    return jpeg.length > limits.attachment.image.sentBytes && quality > 25 ? encode(quality - 20) : jpeg;
  }
  return { sketch: sketchOf({ ...info, data }), encode };
}

function placeOf({ x, y, width, height }: Box): string {
  const third = (from: number, size: number): number => (size > 0.6 ? 1 : Math.floor(3 * (from + size / 2)));
  const place = `${["top", "", "bottom"][third(y, height)]} ${["left", "", "right"][third(x, width)]}`.trim();
  return place && ` at the ${place}`;
}

/** A screen that someone shares. It holds at most one frame, in memory, and the first is only how things stand. */
export class Screen implements Source {
  readonly everySeconds = 2;
  note: string | undefined;
  readonly #lostMs: number;
  /** The picture as of the last round, and as it came last. */
  #known: Sketch | undefined;
  #latest: Sketch | undefined;
  #changed: { frame: Buffer; box: Box } | undefined;
  #hasMoved = false;
  #isDecoding = false;
  #heardAt = performance.now();

  constructor(lostMs: number) {
    this.#lostMs = lostMs;
  }

  /** Without an image, it only says that the share goes on. */
  async show(image?: Buffer): Promise<FrameTaken> {
    this.#heardAt = performance.now();
    if (!image?.length) return { wantsFrame: !this.#known };
    if (this.#isDecoding) throw new CadreError("limit_reached", "Send one frame at a time.");
    this.#isDecoding = true;
    try {
      const { sketch, encode } = await decode(image);
      if (this.#latest && !changeBetween(this.#latest, sketch)) return { wantsFrame: false };
      const frame = this.#known && (await encode());
      this.#known ??= sketch;
      const box = changeBetween(this.#known, sketch);
      this.#changed = frame && box && { frame, box };
      this.#latest = sketch;
      this.#hasMoved = true;
      return { wantsFrame: false };
    } finally {
      this.#isDecoding = false;
    }
  }

  async look(): Promise<Sight> {
    const hasMoved = this.#hasMoved;
    this.#hasMoved = false;
    if (this.#changed) return hasMoved ? "moving" : "settled";
    if (performance.now() - this.#heardAt <= this.#lostMs) return "same";
    this.note = "The screen is no longer being shared: its tab was closed, or has lost its connection.";
    return "over";
  }

  take(): Change | undefined {
    if (!this.#changed) return undefined;
    const { frame, box } = this.#changed;
    this.#changed = undefined;
    this.#known = this.#latest;
    return { headline: `The screen has changed${placeOf(box)}`, frame };
  }
}
