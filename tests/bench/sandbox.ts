import { Chat } from "../support/chat.ts";
import { docker, sandboxImage } from "../support/parts.ts";
import { createProject, fileTask, taskReaches } from "../support/work.ts";
import { against } from "./rig.ts";
import { median, now, repeat, timed } from "./stats.ts";

export async function commandStep(rig) {
  const { hub, api } = await rig.newHub();
  const steps: number[] = [];
  rig.model.on("message", ({ stepMs }) => stepMs && steps.push(stepMs));
  await createProject(api);
  await fileTask(api, "steps 60");
  await taskReaches(api, "WEB-1", "done");
  await hub.kill();

  const container = docker("run", "--rm", "--detach", "--network=none", sandboxImage, "sleep", "120");
  const bare = await repeat(30, () => timed(() => docker("exec", container, "true")));
  docker("rm", "--force", container);
  return [against("a command step that changes nothing", "ms", median(steps), median(bare), { atMost: 0.5 })];
}

export async function coldTask(rig) {
  const { hub, api } = await rig.newHub();
  const pairs = await repeat(7, async (index) => {
    // A new project has no sandbox, and no repository either.
    const key = `P${index}`;
    await createProject(api, key);
    const filedAt = now();
    await api.post(`/api/projects/${key}/tasks`, { title: "print" });
    let runs = [];
    while (runs.length === 0) runs = (await api.get(`/api/tasks/${key}-1`)).runs;
    const run = await Chat.open(api, runs[0].conversationId);
    await run.until(() => run.of("output")[0] ?? run.results()[0]);
    const cadre = now() - filedAt;
    await taskReaches(api, `${key}-1`, "done");
    return [cadre, await timed(() => docker("run", "--rm", "--network=none", sandboxImage, "true"))];
  });
  await hub.kill();
  return [
    against("task filed to first command", "ms", median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms)), {
      atMost: 3,
    }),
  ];
}
