import type { Api } from "../support/api.ts";

export const skillText = (name: string, instructions = "Do it well.", description = `Use for ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${instructions}\n`;

export const addSkill = (api: Api, name: string, more = {}) =>
  api.post("/api/skills", { name, description: `Use for ${name}.`, instructions: "Do it well.", ...more });

export const namesIn = async (api: Api, project = "") =>
  (await api.get(`/api/skills?project=${project}`)).items.map(({ name }) => name);

export async function upload(api: Api, files: Record<string, string | Uint8Array>) {
  const body = new FormData();
  for (const [path, content] of Object.entries(files)) body.append("file", new Blob([content]), path);
  const response = await fetch(`${api.url}/api/skill-previews/upload`, { method: "POST", headers: api.headers, body });
  return { status: response.status, body: await response.json() };
}

export const install = async (api: Api, { id, skills }, more = {}) =>
  (await api.post(`/api/skill-previews/${id}/install`, { names: skills.map(({ name }) => name), ...more })).items;

export const fileOf = async (api: Api, { id }, path = "SKILL.md") =>
  (await api.get(`/api/skills/${id}/file?${new URLSearchParams({ path })}`)).text;
