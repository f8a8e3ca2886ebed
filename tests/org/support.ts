import { callsTool, forever, says } from "../support/model/replies.ts";

export const writer = { handle: "writer", name: "Writer", summary: "Writes the copy", instructions: "Write plainly." };

/** A reply that never ends. */
export const atWork = says(["Working", " on it."], { holdUntil: forever });

export const agentAt = (handle: string) => `/api/projects/WEB/agents/${handle}`;
export const handlesOf = async (api) => (await api.get("/api/projects/WEB")).agents.map(({ handle }) => handle);

export const save = (api, name: string, text: string, more = {}) =>
  api.put("/api/projects/WEB/document", { name, text, ...more });
export const documentOf = (api, name: string, more = {}) =>
  api.get(`/api/projects/WEB/document?${new URLSearchParams({ name, ...more })}`);
export const writesDocument = (name: string, text: string, more = {}) =>
  callsTool("write_document", { name, text, ...more });

export const nthCard = (chat, index = 0) =>
  chat.until(() => chat.entries.filter(({ card }) => card && card.kind !== "settled")[index]);
export const decide = (api, chat, { card }, decision: string) =>
  api.post(`/api/conversations/${chat.id}/cards/${card.id}`, { decision });
