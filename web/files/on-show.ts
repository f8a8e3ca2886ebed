import type { OpenFile } from "../../src/protocol/thread-files.ts";
import { createSignal } from "../ui/signal.ts";
import { readStored } from "../ui/use-stored.ts";

export const openPathKey = (threadId: string): string => `open-file:${threadId}`;

export const editKey = (threadId: string, path: string): string => `edit:${threadId}:${path}`;

/** The file that goes with a thread's next message. Once `dismissed`, it does not until another is opened. */
export const onShow = createSignal<(OpenFile & { threadId: string; dismissed?: boolean }) | null>(null);

export function noteOnShow(threadId: string, file: OpenFile): void {
  const before = onShow.get();
  const isSame = before?.threadId === threadId && before.path === file.path;
  onShow.set({ ...(isSame && before), threadId, ...file });
}

/** With the panel closed, as after a reload, a file that was left with unsaved edits still goes. */
export function openFileOf(threadId: string, shown = onShow.get()): OpenFile | undefined {
  if (shown?.threadId === threadId) {
    const { path, selection, unsaved, dismissed } = shown;
    return dismissed ? undefined : { path, selection, unsaved };
  }
  const path = readStored(openPathKey(threadId));
  return readStored(editKey(threadId, path)) ? { path, unsaved: true } : undefined;
}
