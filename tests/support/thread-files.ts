import type { Api } from "./api.ts";

/** A thread's files, as a client of the API works on them. */
export function workspace(api: Api, { id }: { id: string }) {
  const at = `/api/conversations/${id}`;
  const fetchFile = (path: string, headers = {}) =>
    fetch(`${api.url}${at}/files/${path}`, { headers: { ...api.headers, ...headers } });
  return {
    at,
    fetchFile,
    read: async (path: string) => (await fetchFile(path)).text(),
    changes: (query = "") => api.get(`${at}/changes${query}`),
    changed: async () => (await api.get(`${at}/changes`)).files.map(({ change, path }) => `${change} ${path}`),
    keep: (body?: object) => api.post(`${at}/changes/keep`, body),
    undo: (body?: object) => api.post(`${at}/changes/undo`, body),
    update: () => api.post(`${at}/changes/update`),
    versions: async (path: string) => (await api.get(`${at}/versions?path=${path}`)).items,
    async save(path: string, text: string, more = {}) {
      const from = (await fetchFile(path)).headers.get("cadre-version");
      return api.put(`${at}/files`, { path, text, from, ...more });
    },
    async upload(files: Record<string, BlobPart>, query = "") {
      const body = new FormData();
      for (const [name, content] of Object.entries(files)) body.append("file", new Blob([content]), name);
      const response = await fetch(`${api.url}${at}/files${query}`, { method: "POST", headers: api.headers, body });
      return { status: response.status, ...(await response.json()) };
    },
  };
}
