import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import { workspace } from "../support/thread-files.ts";
import { openThread } from "../support/threads.ts";
import { idleFrames, withError } from "./pictures.ts";

// An hour is not waited for. Each source is given as many samples as an hour holds, through the real routes, sandbox
// and comparison, and only the waits between them are cut short.

export const noWaits = { secondMs: 0.1, shareLostMs: 600_000 };

const hourSeconds = 3600;

async function begin(api, source: object) {
  const thread = await openThread(api);
  const own = workspace(api, thread);
  await own.upload({ state: "all is well\n" });
  const path = `${own.at}/focus`;
  await api.post(path, { source, instruction: "Tell me what goes wrong" });
  return { thread, own, path, end: () => api.delete(path) };
}

async function looked(api, source: object, samples: number) {
  const { own, path, ...rest } = await begin(api, source);
  for (let focus = await api.get(path); focus.looks < samples; focus = await api.get(path)) {
    if (focus.status === "held") throw new Error(focus.note);
    await sleep(100);
  }
  return { ...rest, samples, change: () => own.save("state", "all is well\nERROR: no longer\n") };
}

/** Each resolves after its hour, with a way to change the source at last. */
export const anHourOf = {
  /** The frames are cropped to the caret's line. A browser would not even send them. */
  async screen(api, everySeconds = 1) {
    const samples = hourSeconds / everySeconds;
    const { path, ...rest } = await begin(api, { kind: "screen" });
    const cropped = (frame) => sharp(frame).extract({ left: 0, top: 600, width: 240, height: 80 }).png().toBuffer();
    const frames = await Promise.all((await idleFrames()).map(cropped));
    async function show(body) {
      const headers = { ...api.headers, "content-type": "image/png" };
      const response = await fetch(`${api.url}${path}/frame`, { method: "PUT", headers, body });
      if ((await response.json()).wantsFrame !== false) throw new Error("The frame was not taken");
    }
    for (let sample = 0; sample < samples; sample++) await show(frames[sample % frames.length]);
    return { ...rest, samples, change: async () => show(await cropped(await withError())) };
  },

  /** At the shortest interval. It prints another time and duration at each run. */
  command: (api) =>
    looked(
      api,
      { kind: "command", command: 'date; cat state; echo "Done in $RANDOM ms"', everySeconds: 5 },
      hourSeconds / 5,
    ),

  log: (api) => looked(api, { kind: "log", path: "state" }, hourSeconds / 2),
};
