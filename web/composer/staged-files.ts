import type { ClipboardEvent } from "react";
import type { ErrorBody } from "../../src/protocol/errors.ts";
import type { StoredFile } from "../../src/protocol/files.ts";
import { limits } from "../../src/protocol/limits.ts";
import { fileSize } from "../ui/format.ts";
import { createSignal } from "../ui/signal.ts";
import { readStoredJson, useStoredJson, writeStoredJson } from "../ui/use-stored.ts";

// Files that wait in a composer. Once uploaded they are part of the draft, and outlive the page as it does.
// A draft's id is that of its conversation, or a name of its own for a comment or a new task.

export type Picked = { name: string; file: File };

/** A file on its way, or with `error` one that was refused. */
export type Upload = {
  draftId: string;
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

const keyOf = (draftId: string): string => `files:${draftId}`;
export const stagedIn = (draftId: string): StoredFile[] => readStoredJson(keyOf(draftId)) ?? [];

export function setStaged(draftId: string, files: StoredFile[]): void {
  writeStoredJson(keyOf(draftId), files.length > 0 ? files : undefined);
}

export const restage = (draftId: string, files: StoredFile[]): void =>
  setStaged(draftId, [...stagedIn(draftId).filter(({ id }) => !files.some((file) => file.id === id)), ...files]);

export function useStagedFiles(draftId: string): { files: StoredFile[]; uploads: Upload[] } {
  const [files = []] = useStoredJson<StoredFile[]>(keyOf(draftId));
  return { files, uploads: uploads.use().filter((upload) => upload.draftId === draftId) };
}

function track(
  draftId: string,
  name: string,
  abort?: () => void,
): { update(change: Partial<Upload>): void; forget(): void } {
  const key = ++lastKey;
  const forget = (): void => uploads.set(uploads.get().filter((upload) => upload.key !== key));
  function cancel(): void {
    abort?.();
    forget();
  }
  uploads.set([...uploads.get(), { draftId, key, name, progress: 0, cancel }]);
  return {
    forget,
    update: (change) =>
      uploads.set(uploads.get().map((upload) => (upload.key === key ? { ...upload, ...change } : upload))),
  };
}

export const refuse = (draftId: string, name: string, error: string): void => track(draftId, name).update({ error });

/** `fetch` cannot report an upload's progress. */
function upload(draftId: string, { name, file }: Picked): void {
  const request = new XMLHttpRequest();
  const { update, forget } = track(draftId, name, () => request.abort());
  const failed = "It could not be uploaded. Check that Cadre is running.";
  function retry(): void {
    forget();
    upload(draftId, { name, file });
  }
  request.upload.onprogress = ({ loaded, total }) => update({ progress: loaded / total });
  request.onerror = () => update({ error: failed, retry });
  request.onload = () => {
    if (request.status >= 300)
      return update({ error: (request.response as ErrorBody | null)?.error?.message ?? failed, retry });
    restage(draftId, [request.response]);
    forget();
  };
  const body = new FormData();
  body.append("file", file, name);
  request.responseType = "json";
  request.open("POST", "/api/files");
  request.send(body);
}

/** What is past a limit is refused here, before a byte of it is sent. */
export function attach(draftId: string, picked: Picked[]): void {
  const { attachments: most } = limits.message;
  const onTheirWay = uploads.get().filter((one) => one.draftId === draftId && !one.error);
  if (stagedIn(draftId).length + onTheirWay.length + picked.length > most) {
    refuse(draftId, "Too many files", `A message can carry ${most}. Attach fewer, or zip the folder.`);
    return;
  }
  for (const one of picked) {
    if (one.file.size <= limits.attachment.bytes) upload(draftId, one);
    else
      refuse(
        draftId,
        one.name,
        `It is ${fileSize(one.file.size)}, and the limit is ${limits.attachment.bytes / 2 ** 20} MB.`,
      );
  }
}

export const pickedFrom = (files: FileList | null): Picked[] =>
  [...(files ?? [])].map((file) => ({ name: file.name, file }));

export function attachPasted(draftId: string, event: ClipboardEvent): void {
  const { files, types } = event.clipboardData;
  // Office programs put a picture of the selection beside its text, and the text is what was meant.
  if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach(draftId, pickedFrom(files));
}
