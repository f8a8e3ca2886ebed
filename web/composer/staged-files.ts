import { useMemo, useSyncExternalStore } from "react";
import type { ErrorBody } from "../../src/protocol/errors.ts";
import type { StoredFile } from "../../src/protocol/files.ts";
import { limits } from "../../src/protocol/limits.ts";
import { fileSize } from "../ui/format.ts";
import { readStored, useStored, writeStored } from "../ui/use-stored.ts";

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
};

let uploads: Upload[] = [];
let lastKey = 0;
const listeners = new Set<() => void>();

function setUploads(next: Upload[]): void {
  uploads = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

const keyOf = (conversationId: string): string => `files:${conversationId}`;
const parse = (stored: string): StoredFile[] => JSON.parse(stored || "[]");
const stagedIn = (conversationId: string): StoredFile[] => parse(readStored(keyOf(conversationId)));

export function setStaged(conversationId: string, files: StoredFile[]): void {
  writeStored(keyOf(conversationId), files.length > 0 ? JSON.stringify(files) : "");
}

export const restage = (conversationId: string, files: StoredFile[]): void =>
  setStaged(conversationId, [...stagedIn(conversationId), ...files]);

export function useStagedFiles(conversationId: string): { files: StoredFile[]; uploads: Upload[] } {
  const [stored] = useStored(keyOf(conversationId));
  const all = useSyncExternalStore(subscribe, () => uploads);
  return {
    files: useMemo(() => parse(stored), [stored]),
    uploads: all.filter((upload) => upload.conversationId === conversationId),
  };
}

function track(
  conversationId: string,
  name: string,
  abort?: () => void,
): { update(change: Partial<Upload>): void; forget(): void } {
  const key = ++lastKey;
  const forget = (): void => setUploads(uploads.filter((upload) => upload.key !== key));
  function cancel(): void {
    abort?.();
    forget();
  }
  setUploads([...uploads, { conversationId, key, name, progress: 0, cancel }]);
  return {
    forget,
    update: (change) => setUploads(uploads.map((upload) => (upload.key === key ? { ...upload, ...change } : upload))),
  };
}

export const refuse = (conversationId: string, name: string, error: string): void =>
  track(conversationId, name).update({ error });

/** `fetch` cannot report an upload's progress. */
function upload(conversationId: string, { name, file }: Picked): void {
  const request = new XMLHttpRequest();
  const { update, forget } = track(conversationId, name, () => request.abort());
  const failed = "It could not be uploaded. Check that Cadre is running, and attach it again.";
  request.upload.onprogress = ({ loaded, total }) => update({ progress: loaded / total });
  request.onerror = () => update({ error: failed });
  request.onload = () => {
    if (request.status >= 300)
      return update({ error: (request.response as ErrorBody | null)?.error?.message ?? failed });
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
  const onTheirWay = uploads.filter((one) => one.conversationId === conversationId && !one.error);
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
