/** A model whose every call reserves 30 cents, and a reply that costs as much. */
export const thirtyCents = (model) =>
  model.provider("openai-compatible", { maxOutputTokens: 1000, price: { input: 0, output: 300 } });
export const inFull = { usage: { input: 1, output: 1000 } };

export const streamWith = async (hub, agent: string, project = "WEB") =>
  hub.openChat((await hub.api.post("/api/conversations", { kind: "stream", project, agent })).id);
