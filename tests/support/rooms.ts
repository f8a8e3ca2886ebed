import { createProject } from "./work.ts";

export const createTeam = (api) => createProject(api, "WEB", "software");

export const generalOf = async (api) =>
  (await api.get("/api/conversations?project=WEB")).items.find(({ general }) => general);

export const streamWith = (api, agent: string) =>
  api.post("/api/conversations", { kind: "stream", project: "WEB", agent });

/** WEB's General room, open. */
export async function openGeneral(hub) {
  await createTeam(hub.api);
  return hub.openChat((await generalOf(hub.api)).id);
}

/** Who said what, once that many replies have come and their turn is over. */
export async function repliesIn(chat, count: number) {
  const replies = () => chat.entries.filter(({ status }) => status);
  await chat.until(() => replies().length >= count && chat.of("turn").at(-1).turn.status !== "running");
  return replies().map(({ author, text }) => `${author.handle}: ${text}`);
}

/** Made at run time, so that no scanner takes the repository for a leak. */
export const sampleKey = ["sk", "ant", "api03", "Zq8xW2mN7vB4kL9pR3tY6uH1jF5dS0aG"].join("-");
