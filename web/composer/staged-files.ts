import type { ErrorBody } from "../../src/protocol/errors.ts";
import type { StoredFile } from "../../src/protocol/files.ts";
import { limits } from "../../src/protocol/limits.ts";
import { fileSize } from "../ui/format.ts";
import { createSignal } from "../ui/signal.ts";
import { readStoredJson, useStoredJson, writeStoredJson } from "../ui/use-stored.ts";

// Files that wait in a composer. Once uploaded they are part of the draft, and outlive the page as it does.

export type Picked = { name: string; file: File };

/** A file on its way, or with `error` one that was refused. */
export type Upload = {
  conversationId: string;
  key: number;
  name: string;
  progress: number;
  error?: string;
  cancel(): void;
  retry?(): void;
};

const uploads = createSignal<Upload[]>([]);
let lastKey = 0;

// Leaving the page would end an upload, and its file is not yet part of the draft.
addEventListener("beforeunload", (event) => uploads.get().some(({ error }) => !error) && event.preventDefault());

const keyOf = (conversationId: string): string => `files:${conversationId}`;
const stagedIn = (conversationId: string): StoredFile[] => readStoredJson(keyOf(conversationId)) ?? [];

export function setStaged(conversationId: string, files: StoredFile[]): void {
  writeStoredJson(keyOf(conversationId), files.length > 0 ? files : undefined);
}

export const restage = (conversationId: string, files: StoredFile[]): void =>
  setStaged(conversationId, [...stagedIn(conversationId), ...files]);

export function useStagedFiles(conversationId: string): { files: StoredFile[]; uploads: Upload[] } {
  const [files = []] = useStoredJson<StoredFile[]>(keyOf(conversationId));
  return { files, uploads: uploads.use().filter((upload) => upload.conversationId === conversationId) };
}

function track(
  conversationId: string,
  name: string,
  abort?: () => void,
): { update(change: Partial<Upload>): void; forget(): void } {
  const key = ++lastKey;
  const forget = (): void => uploads.set(uploads.get().filter((upload) => upload.key !== key));
  function cancel(): void {
    abort?.();
    forget();
  }
  uploads.set([...uploads.get(), { conversationId, key, name, progress: 0, cancel }]);
  return {
    forget,
    update: (change) =>
      uploads.set(uploads.get().map((upload) => (upload.key === key ? { ...upload, ...change } : upload))),
  };
}

export const refuse = (conversationId: string, name: string, error: string): void =>
  track(conversationId, name).update({ error });

/** `fetch` cannot report an upload's progress. */
function upload(conversationId: string, { name, file }: Picked): void {
  const request = new XMLHttpRequest();
  const { update, forget } = track(conversationId, name, () => request.abort());
  const failed = "It could not be uploaded. Check that Cadre is running.";
  function retry(): void {
    forget();
    upload(conversationId, { name, file });
  }
  request.upload.onprogress = ({ loaded, total }) => update({ progress: loaded / total });
  request.onerror = () => update({ error: failed, retry });
  request.onload = () => {
    if (request.status >= 300)
      return update({ error: (request.response as ErrorBody | null)?.error?.message ?? failed, retry });
    restage(conversationId, [request.response]);
    forget();
  };
  const body = new FormData();
  body.append("file", file, name);
  request.responseType = "json";
  request.open("POST", "/api/files");
  request.send(body);
}

/** What is past a limit is refused here, before a byte of it is sent. */
export function attach(conversationId: string, picked: Picked[]): void {
  const { attachments: most } = limits.message;
  const onTheirWay = uploads.get().filter((one) => one.conversationId === conversationId && !one.error);
  if (stagedIn(conversationId).length + onTheirWay.length + picked.length > most) {
    refuse(conversationId, "Too many files", `A message can carry ${most}. Attach fewer, or zip the folder.`);
    return;
  }
  for (const one of picked) {
    if (one.file.size <= limits.attachment.bytes) upload(conversationId, one);
    else
      refuse(
        conversationId,
        one.name,
        `It is ${fileSize(one.file.size)}, and the limit is ${limits.attachment.bytes / 2 ** 20} MB.`,
      );
  }
}

export const pickedFrom = (files: FileList | null): Picked[] =>
  [...(files ?? [])].map((file) => ({ name: file.name, file }));
