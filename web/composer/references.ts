import { FileText, MessageSquare, Paperclip } from "lucide-react";
import type { DragEvent } from "react";
import { baseName } from "../../src/protocol/file-names.ts";
import type { Reference } from "../../src/protocol/thread-files.ts";
import { readStoredJson, useStoredJson, writeStoredJson } from "../ui/use-stored.ts";

// What a thread's next message is about. It is part of the draft, and outlives the page as that does.

const keyOf = (threadId: string): string => `references:${threadId}`;

export const referenceIcons = { file: FileText, attachment: Paperclip, conversation: MessageSquare };

export const idOf = (reference: Reference): string =>
  reference.kind === "conversation" ? reference.id : reference.path;

export const labelOf = (reference: Reference): string =>
  reference.kind === "conversation" ? (reference.title ?? "A conversation") : baseName(reference.path);

export const useReferences = (threadId: string): Reference[] => useStoredJson<Reference[]>(keyOf(threadId))[0] ?? [];

export const referencesIn = (threadId: string): Reference[] => readStoredJson(keyOf(threadId)) ?? [];

export const setReferences = (threadId: string, references: Reference[]): void =>
  writeStoredJson(keyOf(threadId), references.length > 0 ? references : undefined);

export function addReferences(threadId: string, more: Reference[] = []): void {
  const all = [...referencesIn(threadId), ...more].filter((each) => idOf(each) !== threadId);
  setReferences(threadId, [...new Map(all.map((each) => [idOf(each), each])).values()]);
}

export const draggedReference = "application/x-cadre-reference";

/** The props of anything that can be dragged into a thread. */
export function draggable(reference: Reference): { draggable: true; onDragStart(event: DragEvent): void } {
  return {
    draggable: true,
    onDragStart: ({ dataTransfer }) => dataTransfer.setData(draggedReference, JSON.stringify(reference)),
  };
}
