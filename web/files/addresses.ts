const encoded = (path: string): string => path.split("/").map(encodeURIComponent).join("/");

/** Where a file's bytes are. With `shown`, a picture, a sound, a PDF or a page comes as what it is, not as text. */
export type FileAddress = (path: string, query?: Record<string, string>) => string;

const under =
  (root: string): FileAddress =>
  (path, query) =>
    `/api${root}/files/${encoded(path)}${query ? `?${new URLSearchParams(query)}` : ""}`;

export const inThread = (threadId: string): FileAddress => under(`/conversations/${threadId}`);
export const inProject = (key: string): FileAddress => under(`/projects/${key}`);

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
