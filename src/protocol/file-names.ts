// The web app loads this too, so it imports nothing.

/** A few files by name, and a count of the rest. */
export function nameFiles(paths: string[], most = 5): string {
  const names = paths.length > most + 1 ? [...paths.slice(0, most), `${paths.length - most} more files`] : paths;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names.join("");
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** It is made of the files' names alone, since a thread's title and words are private. */
export function titleForKeeping(files: { path: string; change: string }[]): string {
  const all = (change: string): boolean => files.every((file) => file.change === change);
  const names = files.map(({ path }) => baseName(path));
  return `${all("added") ? "Add" : all("deleted") ? "Delete" : "Update"} ${nameFiles(names, 2)}`.slice(0, 200);
}
