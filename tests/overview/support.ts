import { Chat } from "../support/chat.ts";
import { callsTool, held } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, taskReaches, writes } from "../support/work.ts";

/** A task that does not start, and so calls no model. */
export const shelve = (api, title: string, more = {}) => fileTask(api, title, { status: "backlog", ...more });

export async function blockedTask({ api, model }, title = "Paint the shop", reason = "Which colour?") {
  model.script("captain", [callsTool("block_task", { reason })]);
  return taskReaches(api, (await fileTask(api, title)).key, "blocked");
}

/** It runs until `release` is called. */
export async function runningTask({ api, model, openChat }, title = "Bake the bread") {
  const pause = held(["Kneading", " done."], finishes("Baked."));
  model.script("captain", [pause.reply]);
  const task = await taskReaches(api, (await fileTask(api, title)).key, "running");
  const run = await openChat(task.runId);
  await run.until(() => run.streamed().includes("Kneading"));
  return { ...task, release: pause.release };
}

/** Work that waits for a person's verdict. From now on the project asks for one. */
export async function handedIn({ api, model }, title = "Write the menu") {
  await api.patch("/api/projects/WEB/policy", { review: "person" });
  model.script("captain", [writes("menu.md", "Rye\nSpelt\n"), finishes("The menu lists two loaves.")]);
  const { key } = await fileTask(api, title);
  const socket = await Chat.open(api);
  return socket.until(async () => {
    const task = await api.get(`/api/tasks/${key}`);
    return task.stage === "person_review" && task;
  });
}

/** Two projects, and a member who belongs only to WEB. */
export async function withMember(hub) {
  await createProject(hub.api);
  await createProject(hub.api, "PAY");
  return hub.addPerson("member", ["WEB"]);
}

export const addDocument = ({ api }, key: string, name: string, text: string) =>
  api.put(`/api/projects/${key}/document`, { name, text });
