import { hash } from "node:crypto";
import { installationLabel } from "../../src/sandbox/docker-engine.ts";
import type { Api } from "./api.ts";
import { Chat, Socket } from "./chat.ts";
import { callsTool } from "./model/replies.ts";
import { docker } from "./parts.ts";

export const createProject = (api: Api, key = "WEB", template = "solo") =>
  api.post("/api/projects", { name: "Website", key, template });

export const fileTask = (api: Api, title = "Build the home page", more = {}) =>
  api.post("/api/projects/WEB/tasks", { title, ...more });

/** The task, once it passes the test. */
export async function taskWhen(api: Api, key: string, holds: (task) => unknown, wanted = String(holds)) {
  const socket = new Socket(api);
  await socket.sendFrame({ type: "ping" });
  let task;
  try {
    return await socket.until(async () => {
      task = await api.get(`/api/tasks/${key}`);
      return (await holds(task)) && task;
    });
  } catch (error) {
    throw new Error(`${key} is ${task?.status} at ${task?.stage} (${task?.note}), not ${wanted}`, { cause: error });
  } finally {
    socket.ws.terminate();
  }
}

/** The task, once it has one of these statuses or stages. */
export const taskReaches = (api: Api, key: string, ...wanted: string[]) =>
  taskWhen(api, key, ({ status, stage }) => wanted.includes(status) || wanted.includes(stage), String(wanted));

export async function openRun(api: Api, key: string) {
  return Chat.open(api, (await taskWhen(api, key, ({ runId }) => runId)).runId);
}

export const readFile = (api: Api, path: string, ref = "main") => api.get(`/api/projects/WEB/files/${path}?ref=${ref}`);

/** The ids of the containers that belong to the hub on this data folder. */
export function containersOf(dataDir: string): string[] {
  const rows = docker("ps", "--all", "--format", `{{.ID}} {{.Label "${installationLabel}"}}`).split("\n");
  return rows.filter((row) => row.endsWith(hash("sha256", dataDir).slice(0, 8))).map((row) => row.split(" ")[0]);
}

/** Files a task in WEB whose agent makes these replies and then finishes, and returns what each call gave it. */
export async function resultsOfRun(hub, replies) {
  hub.model.script("captain", [...replies, callsTool("finish_task", { summary: "Done." })]);
  const { key } = await fileTask(hub.api);
  await taskReaches(hub.api, key, "done");
  return (await openRun(hub.api, key)).results().slice(0, -1);
}

export const runs = (command: string, more = {}) => callsTool("run_command", { command, ...more });
export const writes = (path: string, content: string) => callsTool("write_file", { path, content });
export const finishes = (summary = "Done.") => callsTool("finish_task", { summary });
export const approves = (comment = "Good.") => callsTool("review_task", { verdict: "approve", comment });
export const rejects = (comment: string) => callsTool("review_task", { verdict: "request_changes", comment });
export const blocks = (reason: string) => callsTool("block_task", { reason });

export const setPolicy = (api: Api, policy: object) => api.patch("/api/projects/WEB/policy", policy);
export const comment = (api: Api, key: string, text: string, more = {}) =>
  api.post(`/api/tasks/${key}/comments`, { text, ...more });
export const historyOf = async (api: Api, key: string) => (await api.get(`/api/tasks/${key}/activity`)).items;
