import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ScriptedModel } from "../support/model/server.ts";
import { createProject, resultsOfRun, runs } from "../support/work.ts";
import { type Figure, within } from "./rig.ts";
import { median } from "./stats.ts";

const run = promisify(execFile);
const leastMegabytesPerSecond = 25;
const megabyte = Buffer.alloc(1e6, "x");

/** A hub whose project may reach one loopback server, where `/N` is N megabytes and an upload is never read. */
async function withSite<T>(rig, measure: (parts) => Promise<T>): Promise<T> {
  const site = createServer(({ method, url }, response) => {
    if (method === "GET") Readable.from(Array(Number(url.slice(1))).fill(megabyte)).pipe(response);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${site.address().port}`;
  const [{ hub, api }, model] = await Promise.all([rig.newHub(), ScriptedModel.start()]);
  try {
    for (const { id } of (await api.get("/api/providers")).items) await api.delete(`/api/providers/${id}`);
    await api.post("/api/providers", model.provider());
    await createProject(api);
    await api.put("/api/projects/WEB/egress", { privateHosts: [host] });
    const outputsOf = async (commands: string[]) => {
      const replies = commands.map((command) => runs(`export no_proxy= NO_PROXY=; ${command}`));
      return (await resultsOfRun({ api, model }, replies)).map(({ text }) => text);
    };
    return await measure({ url: `http://${host}`, pid: hub.child.pid, outputsOf });
  } finally {
    await Promise.all([hub.kill(), model.stop()]);
    site.close().closeAllConnections();
  }
}

export const proxyDownload = (rig): Promise<Figure[]> =>
  withSite(rig, async ({ url, outputsOf }) => {
    const figures = [];
    for (const [way, flag] of Object.entries({ CONNECT: "--proxytunnel", "plain HTTP": "" })) {
      const outputs = await outputsOf(Array(3).fill(`curl -sf ${flag} -o /dev/null -w '%{speed_download}' ${url}/200`));
      const speed = median(outputs.map((text) => (text.endsWith("[Exit code 0]") ? Number.parseFloat(text) / 1e6 : 0)));
      figures.push({
        figure: `a download through the proxy, by ${way}`,
        cadre: `${speed.toFixed(0)} MB/s`,
        target: `≥ ${leastMegabytesPerSecond} MB/s`,
        met: speed >= leastMegabytesPerSecond,
      });
    }
    return figures;
  });

/** The most that the hub grows while commands push far more at it than it could hold. */
export const floodMemory = (rig): Promise<Figure[]> =>
  withSite(rig, async ({ url, pid, outputsOf }) => {
    const megabytes = async () => (Number((await run("ps", ["-o", "rss=", "-p", pid])).stdout) * 1024) / 1e6;
    const floods = {
      "ten floods of output": Array(10).fill("yes | head -c 100000000"),
      "a 1 GB download": [`curl -sp -o /dev/null ${url}/1000`],
      "100 stalled uploads": [`for n in $(seq 100); do curl -sp -m 8 -H Expect: -T - ${url} </dev/zero & done; wait`],
    };
    await outputsOf(["true"]);
    const figures = [];
    for (const [name, commands] of Object.entries(floods)) {
      const before = await megabytes();
      let [peak, isDone] = [before, false];
      const flood = outputsOf(commands).finally(() => {
        isDone = true;
      });
      for (; !isDone; await sleep(50)) peak = Math.max(peak, await megabytes());
      await flood;
      figures.push(within(`memory added by ${name}`, "MB", peak - before, 100));
    }
    return figures;
  });
