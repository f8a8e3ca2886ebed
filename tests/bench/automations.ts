import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { automate, farOff, firingsOf, pathOf } from "../automations/support.ts";
import { createProject } from "../support/work.ts";
import { within } from "./rig.ts";
import { now, repeat, timed } from "./stats.ts";

export const noProc = existsSync("/proc/self/stat") ? undefined : "It reads a process's CPU time from /proc.";

const [total, together, apartMs, idleMs] = [1000, 30, 100, 35_000];

/** Linux counts it in hundredths of a second. */
function cpuMs(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
  return (Number(user) + Number(system)) * 10;
}

export async function manyAutomations(rig) {
  const { hub, api } = await rig.newHub();
  await createProject(api);
  let all = [];
  const savingMs = await timed(async () => {
    all = await repeat(total, () => automate(api, { cron: farOff }));
  });
  await sleep(5000);
  const [cpuBefore, idleSince] = [cpuMs(hub.child.pid), now()];
  await sleep(idleMs);
  const share = (cpuMs(hub.child.pid) - cpuBefore) / (now() - idleSince);

  /** From its time until its first step has been put to its agent, for whichever took longest. */
  async function worstDelay(some, gapMs: number) {
    const first = Date.now() + 2000 + (2 * savingMs * some.length) / total;
    await repeat(some.length, (index) => {
      const at = new Date(first + index * gapMs).toISOString();
      return api.put(pathOf(some[index]), { project: "WEB", title: "Briefing", prompt: "Say what is new.", at });
    });
    await sleep(first + some.length * gapMs + 5000 - Date.now());
    const firings = await repeat(some.length, async (index) => (await firingsOf(api, some[index])).at(-1));
    return Math.max(...firings.map((firing) => Date.parse(firing?.startedAt) - Date.parse(firing?.dueAt)));
  }
  const inTurn = await worstDelay(all, apartMs);
  const atOnce = await worstDelay(all.slice(0, together), 0);
  await hub.kill();
  return [
    within("idle CPU with 1,000 automations", "% of a core", 100 * share, 1),
    within("latest start of 1,000 automations, ten due a second", "ms", inTurn, 1000),
    within("latest start of 30 automations due at once", "ms", atOnce, 1000),
  ];
}
