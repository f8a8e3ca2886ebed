import type { Picked } from "./staged-files.ts";

/** What a file manager hides, the person did not mean to send: a folder's `.git`, `.env` or `.DS_Store`. */
export const isHiddenName = (name: string): boolean =>
  name.startsWith(".") || /^(Thumbs\.db|desktop\.ini)$/i.test(name);

async function collect(entry: FileSystemEntry, into: Picked[], most: number): Promise<void> {
  const isFull = (): boolean => into.length > most;
  if (isFull()) return;
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    into.push({ name: entry.fullPath.slice(1), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const nextPage = (): Promise<FileSystemEntry[]> =>
    new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let page = await nextPage(); page.length > 0 && !isFull(); page = await nextPage()) {
    for (const child of page) if (!isHiddenName(child.name)) await collect(child, into, most);
  }
}

/** It stops once there are more than `most`, so that a huge folder can be refused at once. */
export async function readDropped(
  { items }: DataTransfer,
  most: number,
  onProblem: (folder: string, problem: string) => void,
): Promise<Picked[]> {
  // The browser empties `items` at the first pause.
  const dropped = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const picked: Picked[] = [];
  for (const { entry, file } of dropped) {
    const before = picked.length;
    if (entry?.isDirectory) {
      const problem = await collect(entry, picked, most).then(
        () => picked.length === before && before <= most && "The folder holds no files.",
        () => "The folder could not be read.",
      );
      if (problem) onProblem(entry.name, problem);
    } else if (file) picked.push({ name: file.name, file });
  }
  return picked;
}
