import { chromium } from "playwright-core";
import { chromiumPath } from "./parts.ts";

const args = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

export const launchBrowser = (...more: string[]) =>
  chromium.launch({ executablePath: chromiumPath, args: [...args, ...more] });

/** A name for loopback that the browser does not count as secure. */
export const insecureHost = "cadre.test";

/** Chromium neither installs nor notifies without a real profile. It can find no other host, so no push service. */
export const launchProfile = (dir: string) =>
  chromium.launchPersistentContext(dir, {
    executablePath: chromiumPath,
    args: [...args, `--host-resolver-rules=MAP ${insecureHost} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`],
  });

export const viewports = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } };
