// The camera's process. Playwright is large, and passes on all that a page logs, so it stays out of the hub.
import { once } from "node:events";
import { rmSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { type Browser, chromium, errors, type Page } from "playwright-core";
import { screens, webLimits } from "../../protocol/web.ts";
import { unlessAborted } from "../../store/patience.ts";
import type { CameraAnswer, CameraJob, Sighting } from "./camera-job.ts";

const { loadMs, heightPixels } = webLimits.screenshot;
const settleMs = 3000;
const mostProblems = 8;

/** With these, no name is looked up and no packet leaves, other than through the proxy. */
const args = [
  "--proxy-bypass-list=<-loopback>",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--disable-quic",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  // Chromium would describe each form that it sees to Google.
  "--autofill-server-url=about:blank",
  "--js-flags=--max-old-space-size=512",
];

/** Chromium has no sandbox of its own for root, nor in a container that forbids user namespaces. */
async function launch({ executablePath, proxy }: CameraJob): Promise<{ browser: Browser; isUnconfined: boolean }> {
  const start = async (chromiumSandbox: boolean): ReturnType<typeof launch> => ({
    browser: await chromium.launch({ executablePath, proxy, args, chromiumSandbox }),
    isUnconfined: !chromiumSandbox,
  });
  if (process.getuid?.() === 0) return start(false);
  return start(true).catch((error: Error) => {
    if (!/sandboxing failed|No usable sandbox|Failed to move to new namespace/.test(error.message)) throw error;
    return start(false);
  });
}

function unlessSlow(error: unknown): void {
  if (!(error instanceof errors.TimeoutError)) throw error;
}

async function look(page: Page, job: CameraJob): Promise<Sighting> {
  const problems = new Set<string>();
  const report = (problem: string): unknown => problems.size < mostProblems && problems.add(problem.slice(0, 200));
  page.on("pageerror", ({ message }) => report(`A script failed: ${message}`));
  page.on("response", (response) => {
    const isWanted = !response.request().isNavigationRequest() && !response.url().endsWith("/favicon.ico");
    if (response.status() >= 400 && isWanted) report(`Status ${response.status()}: ${response.url()}`);
  });

  // A page that never finishes loading is shown as far as it has come.
  const response = await page.goto(job.url, { waitUntil: "commit", timeout: loadMs });
  await page.waitForLoadState("load", { timeout: loadMs / 2 }).catch(unlessSlow);
  await page.waitForLoadState("networkidle", { timeout: settleMs }).catch(unlessSlow);

  const { width, height } = screens[job.device];
  const sizes =
    "[document.documentElement.scrollWidth, Math.max(document.documentElement.scrollHeight, document.body?.scrollHeight ?? 0), innerHeight]";
  // A script that never ends would keep this waiting.
  const measured = await unlessAborted(page.evaluate<number[]>(sizes), AbortSignal.timeout(loadMs / 2));
  const [wide = width, tall = height, shown = height] = measured.map((size) => Number(size) || undefined);
  if (wide > width + 1) report(`The page is ${wide} px wide, on a screen of ${width}.`);
  const count = Math.ceil(tall / shown);
  const screen = Math.min(job.screen, count);
  if (job.isWhole) {
    // Much is loaded or faded in only once it has been in view.
    for (let top = shown; top < Math.min(tall, heightPixels); top += shown) await scrollTo(page, top, 100);
    await scrollTo(page, 0, 300);
  } else if (screen > 1) await scrollTo(page, (screen - 1) * shown, 500);

  const whole = {
    fullPage: true,
    clip: { x: 0, y: 0, width: Math.min(wide, 2 * width), height: Math.min(tall, heightPixels) },
  };
  await page.screenshot({
    path: job.output,
    type: "png",
    animations: "disabled",
    timeout: loadMs,
    ...(job.isWhole && whole),
  });
  const title = (await page.title()).slice(0, 300);
  return {
    title,
    status: response?.status() ?? 200,
    screen,
    screens: count,
    isCut: job.isWhole && tall > heightPixels,
    problems: [...problems],
  };
}

async function scrollTo(page: Page, top: number, pauseMs: number): Promise<void> {
  await page.evaluate(`scrollTo({ top: ${top}, behavior: "instant" })`);
  await page.waitForTimeout(pauseMs);
}

function explain({ message }: Error): string {
  if (message.includes("Download is starting")) return "That is a file, not a page. Try read_page.";
  if (message.includes("ERR_TOO_MANY_REDIRECTS")) return "The page redirects in a loop.";
  const code = /net::(\w+)/.exec(message)?.[1];
  return code
    ? `The page could not be loaded (${code}).`
    : "The page crashed, hung or moved on while it was being drawn.";
}

async function capture(job: CameraJob): Promise<CameraAnswer> {
  const { browser, isUnconfined } = await launch(job);
  const isPhone = job.device === "phone";
  const page = await browser.newPage({
    viewport: screens[job.device],
    isMobile: isPhone,
    hasTouch: isPhone,
    colorScheme: job.isDark ? "dark" : "light",
    acceptDownloads: false,
    serviceWorkers: "block",
  });
  return look(page, job).then(
    (sighting) => ({ ...sighting, isUnconfined }),
    (error) => ({ failure: explain(error) }),
  );
}

const hub = createInterface(process.stdin);
const job: CameraJob = JSON.parse((await once(hub, "line"))[0]);
// Playwright kills Chromium as this process exits. The hub may be gone, and then nobody else would tidy up.
hub.once("close", () => {
  process.once("exit", () => rmSync(job.folder, { recursive: true, force: true, maxRetries: 5 }));
  process.exit();
});
writeSync(1, JSON.stringify(await capture(job)));
process.exit();
