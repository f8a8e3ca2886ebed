import type { Api } from "./api.ts";
import type { ScriptedModel } from "./model/server.ts";

/** Adds a provider of the scripted server's, leaves the default as it was, and returns how a thread names each of its models. */
export async function offer(
  { api, model }: { api: Api; model: ScriptedModel },
  kind: string,
  ...models: (string | object)[]
): Promise<string[]> {
  const holder = (await api.get("/api/providers")).items.find(({ defaultModel }) => defaultModel);
  const listed = models.map((one) => model.provider(kind, typeof one === "string" ? { id: one } : one).models[0]);
  const { id } = await api.post("/api/providers", { ...model.provider(kind), models: listed });
  if (holder) await api.put("/api/models/default", { providerId: holder.id, model: holder.defaultModel });
  return listed.map((one) => `${id}/${one.id}`);
}

export const partsOf = (ref: string) => ({ providerId: ref.split("/")[0], model: ref.slice(ref.indexOf("/") + 1) });

export const lastSent = (model: ScriptedModel, agent = "ceo") => JSON.parse(model.requestsOf(agent).at(-1).raw);
