import type { Api } from "./api.ts";
import { Chat, Socket } from "./chat.ts";
import { callsTool, says } from "./model/replies.ts";

export async function openThread(api: Api, fields: object = { project: "WEB" }) {
  return Chat.open(api, (await api.post("/api/conversations", { kind: "thread", ...fields })).id);
}

/** The log as it stands, which a socket that has seen a restore no longer shows. */
export const logOf = async (api: Api, id: string) =>
  (await api.get(`/api/conversations/${id}/entries?limit=500`)).items;

export const saidIn = async (api: Api, id: string) =>
  (await logOf(api, id)).filter(({ type }) => type === "message").map(({ text }) => text);

/** Each file at the top of a thread's workspace, with its text. */
export async function filesOf(api: Api, id: string, project = "WEB") {
  const at = `/api/projects/${project}`;
  const { items } = await api.get(`${at}/tree?ref=thread/${id}`);
  const read = async ({ path }) => [path, (await api.call("GET", `${at}/files/${path}?ref=thread/${id}`)).text];
  return Object.fromEntries(await Promise.all(items.map(read)));
}

/** What `look` gives, once that is something. It looks again after each change that the hub announces. */
export async function eventually<T>(api: Api, look: () => Promise<T>) {
  const socket = new Socket(api);
  await socket.sendFrame({ type: "ping" });
  return socket.until(look).finally(() => socket.ws.terminate());
}

export const delegatesOf = async (api: Api, id: string) =>
  (await api.get(`/api/conversations/${id}/delegates`)).items.reverse();

export const atRest = (api: Api, id: string) =>
  eventually(api, async () => !(await api.get(`/api/conversations/${id}`)).working);

/** The scripted model answers a subagent from the script that is named for its brief. */
export const errand = (brief: string, more = {}) => ({ title: brief, brief, ...more });
export const delegates = (brief: string, more = {}) => callsTool("delegate", errand(brief, more));

/** A named thread in which one thing has been said and answered. */
export async function threadAbout(
  { api, model },
  title: string,
  said: string,
  reply: string,
  fields = { project: "WEB" },
) {
  const thread = await openThread(api, fields);
  await api.patch(`/api/conversations/${thread.id}`, { title });
  model.script(fields.project ? "captain" : "ceo", [says(reply)]);
  await thread.ask(said);
  return thread;
}
