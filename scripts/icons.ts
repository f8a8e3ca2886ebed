// Draws the installed app's icons from web/icon.svg. They are committed, so run this only when that file changes.
import { readFile } from "node:fs/promises";
import sharp from "sharp";

const rounded = await readFile("web/icon.svg", "utf8");
// The system cuts its own shape from these. The letter lies inside the middle 80%, which every mask keeps.
const square = rounded.replace(/ rx="\d+"/, "");
// Android's status bar shows only the outline of what is opaque.
const letter = rounded.replace(/<rect[^>]*>/, "").replace('viewBox="0 0 32 32"', 'viewBox="4 4 24 24"');

const icons: [name: string, svg: string, pixels: number][] = [
  ["192", rounded, 192],
  ["512", rounded, 512],
  ["maskable", square, 512],
  ["apple-touch", square, 180],
  ["badge", letter, 96],
];
for (const [name, svg, pixels] of icons) {
  await sharp(Buffer.from(svg), { density: 2400 })
    .resize(pixels)
    .png({ palette: true })
    .toFile(`web/public/icons/${name}.png`);
}
