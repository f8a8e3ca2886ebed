import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const noChromium =
  "Screenshots need Chromium or Chrome on the hub's machine. Install one, or give its path in CADRE_CHROMIUM.";

const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const onMac = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** It is looked for each time, so that installing it takes no restart. */
export function findChromium(named?: string): string | undefined {
  const onPath = names.flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name)));
  return (named ? [named] : [...onPath, ...onMac]).find(existsSync);
}
