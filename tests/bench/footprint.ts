import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { launchBrowser } from "../support/browser.ts";
import { within } from "./rig.ts";
import { median, now, repeat } from "./stats.ts";
import { talker } from "./talker.ts";

/** Resident memory of a process and its children. */
function megabytes(pid: number) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  const own = rows
    .map((row) => row.trim().split(/\s+/).map(Number))
    .filter(([id, parent]) => id === pid || parent === pid);
  return (own.reduce((sum, [, , kib]) => sum + kib, 0) * 1024) / 1e6;
}

export async function startAndMemory(rig) {
  const { hub, api } = await rig.newHub();
  const starts = await repeat(5, async () => {
    await hub.kill();
    const startedAt = now();
    await hub.start();
    await api.get("/healthz");
    const readyMs = now() - startedAt;
    await (await talker(api, "ceo"))();
    return [readyMs, now() - startedAt];
  });

  await hub.kill();
  await hub.start();
  await sleep(3000);
  const idle = megabytes(hub.child.pid);
  const talk = await talker(api, "ceo");
  await repeat(200, () => talk());
  const worked = megabytes(hub.child.pid);
  await hub.kill();
  return [
    within("start to ready", "ms", median(starts.map(([ready]) => ready)), 1500),
    within("start to the first reply", "ms", median(starts.map(([, replied]) => replied)), 2000),
    within("memory, idle", "MB", idle, 170),
    within("memory, after 200 turns", "MB", worked, 300),
  ];
}

export async function javascript(rig) {
  const { hub, api } = await rig.newHub();
  await (await talker(api, "ceo"))();
  const browser = await launchBrowser();
  const context = await browser.newContext();
  async function kilobytesOf(url: string, text: string) {
    const page = await context.newPage();
    const scripts = [];
    page.on("response", (response) => response.request().resourceType() === "script" && scripts.push(response.body()));
    await page.goto(url, { waitUntil: "networkidle" });
    await page.getByText(text).waitFor();
    return (await Promise.all(scripts)).reduce((sum, body) => sum + gzipSync(body).length, 0) / 1000;
  }
  const conversation = await kilobytesOf(hub.link, "word49");
  await api.post("/api/projects", { name: "Website", key: "WEB" });
  const dashboard = await kilobytesOf(hub.url, "Nothing needs you");
  await Promise.all([browser.close(), hub.kill()]);
  return [
    within("JavaScript for the home conversation, gzipped", "KB", conversation, 200),
    within("JavaScript for the dashboard, gzipped", "KB", dashboard, 200),
  ];
}
