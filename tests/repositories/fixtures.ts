import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Socket } from "../support/chat.ts";
import { test as base } from "../support/fixtures.ts";
import { GitServer, gitEnvironment } from "../support/git/server.ts";
import { fileTask, finishes, writes } from "../support/work.ts";

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const server = await GitServer.start();
    await use(server);
    server.stop();
  },
  site: async ({ server }, use) => use(server.create("acme/site", { "README.md": "Hello\n" }, "trunk")),
  hub: async ({ server, launch }, use) => use(await launch({ env: server.env })),
});

export const settings = "/api/projects/WEB/repository";

export const tryImport = (api, repository: object, key = "WEB") =>
  api.call("POST", "/api/projects", { name: "Website", key, template: "solo", repository });

export const importProject = (api, repository: object) =>
  api.post("/api/projects", { name: "Website", key: "WEB", template: "solo", repository });

/** A reply that is made only after something has happened elsewhere. */
export const after = (happening: () => unknown, reply) => async () => {
  await happening();
  return reply;
};

/** The task, once it has this stage or needs a person. */
export async function taskAtStage(api, key: string, stage: string) {
  const socket = new Socket(api);
  await socket.sendFrame({ type: "ping" });
  try {
    return await socket.until(async () => {
      const task = await api.get(`/api/tasks/${key}`);
      return (task.stage === stage || ["blocked", "paused", "done"].includes(task.status)) && task;
    });
  } finally {
    socket.ws.terminate();
  }
}

/** Files a task whose agent writes one file, and gives the task once it rests. */
export async function doTask(hub, path: string, content: string, meanwhile = () => {}) {
  hub.model.script("captain", [writes(path, content), after(meanwhile, finishes())]);
  return taskAtStage(hub.api, (await fileTask(hub.api, `Write ${path}`)).key, "pull_request");
}

export async function resume(api, key = "WEB-1") {
  await api.post(`/api/tasks/${key}/resume`);
  return taskAtStage(api, key, "pull_request");
}

/** A person's own git. It must not block, since the hub that it talks to is in this process. */
export const runGit = (cwd: string, ...args: string[]) =>
  promisify(execFile)("git", args, { cwd, env: gitEnvironment }).then(({ stdout }) => stdout.trim());
