// Whether a picture has really changed. The browser and the hub both ask, so this imports nothing.

/** Four bytes to a pixel, as a canvas gives them. */
export type Pixels = { width: number; height: number; data: ArrayLike<number> };

/** A picture at half size, which averages most of a codec's noise away. Three bytes to a pixel. */
export type Sketch = { width: number; height: number; data: Uint8Array };

/** A part of a picture, in fractions of its width and height. */
export type Box = { x: number; y: number; width: number; height: number };

export const whole: Box = { x: 0, y: 0, width: 1, height: 1 };

/** Of 255. Codecs keep brightness far better than colour. */
const noise = { brightness: 24, colour: 50 };
const blockSide = 4;
/** Fewer pixels than this are noise too. */
const speckPixels = 3;
const caret = { width: 12, height: 28, uprightness: 1.3, leastHeight: 5, filled: 0.7, most: 4 };

export function sketchOf({ width: fullWidth, height: fullHeight, data: full }: Pixels): Sketch {
  const [width, height] = [fullWidth >> 1, fullHeight >> 1];
  const data = new Uint8Array(width * height * 3);
  const row = fullWidth * 4;
  const at = (index: number): number => full[index] as number;
  for (let y = 0, to = 0; y < height; y++)
    for (let x = 0; x < width; x++)
      for (let colour = 0, from = 2 * y * row + 8 * x; colour < 3; colour++, from++)
        data[to++] = (at(from) + at(from + 4) + at(from + row) + at(from + row + 4)) >> 2;
  return { width, height, data };
}

/** Pixels that differ and lie together. Its edges are inclusive. */
type Patch = { left: number; top: number; right: number; bottom: number; pixels: number };

function join(patch: Patch, other: Patch): Patch {
  patch.left = Math.min(patch.left, other.left);
  patch.top = Math.min(patch.top, other.top);
  patch.right = Math.max(patch.right, other.right);
  patch.bottom = Math.max(patch.bottom, other.bottom);
  patch.pixels += other.pixels;
  return patch;
}

const isNoise = (red: number, green: number, blue: number): boolean =>
  Math.abs(0.3 * red + 0.59 * green + 0.11 * blue) <= noise.brightness &&
  Math.max(Math.abs(red), Math.abs(green), Math.abs(blue)) <= noise.colour;

/** By their place in a grid with `columns` to a row. */
function changedBlocks(before: Sketch, after: Sketch, columns: number): Map<number, Patch> {
  const blocks = new Map<number, Patch>();
  const step = (index: number): number => (after.data[index] as number) - (before.data[index] as number);
  for (let y = 0, at = 0; y < after.height; y++) {
    for (let x = 0; x < after.width; x++, at += 3) {
      if (isNoise(step(at), step(at + 1), step(at + 2))) continue;
      const pixel = { left: x, top: y, right: x, bottom: y, pixels: 1 };
      const place = Math.floor(y / blockSide) * columns + Math.floor(x / blockSide);
      const block = blocks.get(place);
      if (block) join(block, pixel);
      else blocks.set(place, pixel);
    }
  }
  return blocks;
}

function patchesBetween(before: Sketch, after: Sketch): Patch[] {
  // A spare column keeps the two ends of a row from being neighbours.
  const columns = Math.ceil(after.width / blockSide) + 1;
  const around = [-columns, 0, columns].flatMap((row) => [row - 1, row, row + 1]);
  const blocks = changedBlocks(before, after, columns);
  const patches: Patch[] = [];
  for (const [first, patch] of blocks) {
    blocks.delete(first);
    const reached = [first];
    for (const place of reached) {
      for (const step of around) {
        const neighbour = blocks.get(place + step);
        if (!neighbour) continue;
        blocks.delete(place + step);
        join(patch, neighbour);
        reached.push(place + step);
      }
    }
    patches.push(patch);
  }
  return patches;
}

function isBlank({ width, data }: Sketch, { left, top, right, bottom }: Patch): boolean {
  const corner = 3 * (top * width + left);
  for (let y = top; y <= bottom; y++)
    for (let at = 3 * (y * width + left); at < 3 * (y * width + right + 1); at++)
      if (Math.abs((data[at] as number) - (data[corner + (at % 3)] as number)) > noise.colour) return false;
  return true;
}

/** A caret or a pointer is small and upright, and solid or alone. Where one digit becomes another, both pictures have ink. */
function isCaret(patch: Patch, pictures: Sketch[]): boolean {
  const [width, height] = [patch.right - patch.left + 1, patch.bottom - patch.top + 1];
  if (width > caret.width || height > caret.height) return false;
  const isAlone = pictures.some((picture) => isBlank(picture, patch));
  // The cursor of some terminals is an underscore.
  if (height <= 2) return isAlone && width > height;
  if (height < width * caret.uprightness) return false;
  return isAlone || (height >= caret.leastHeight && patch.pixels >= width * height * caret.filled);
}

/** The part that has changed, unless all that differs is noise or a caret. */
export function changeBetween(before: Sketch, after: Sketch): Box | undefined {
  const { width, height } = after;
  if (before.width !== width || before.height !== height) return whole;
  const patches = patchesBetween(before, after).filter(({ pixels }) => pixels >= speckPixels);
  const real = patches.length > caret.most ? patches : patches.filter((patch) => !isCaret(patch, [before, after]));
  if (real.length === 0) return undefined;
  const { left, top, right, bottom } = real.reduce(join);
  return { x: left / width, y: top / height, width: (right - left + 1) / width, height: (bottom - top + 1) / height };
}
