import { Upload } from "lucide-react";
import { type DragEvent, type ReactNode, useState } from "react";
import { limits } from "../../src/protocol/limits.ts";
import { attach, type Picked, refuse } from "./staged-files.ts";

/** What a file manager hides, the person did not mean to send: a folder's `.git`, `.env` or `.DS_Store`. */
const isHidden = ({ name }: FileSystemEntry): boolean =>
  name.startsWith(".") || /^(Thumbs\.db|desktop\.ini)$/i.test(name);

/** It stops once there are too many, so that a huge folder is refused at once. */
async function collect(entry: FileSystemEntry, into: Picked[]): Promise<void> {
  const isFull = (): boolean => into.length > limits.message.attachments;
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
    for (const child of page) if (!isHidden(child)) await collect(child, into);
  }
}

async function receive(draftId: string, { items }: DataTransfer): Promise<void> {
  // The browser empties `items` at the first pause.
  const dropped = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const picked: Picked[] = [];
  for (const { entry, file } of dropped) {
    const before = picked.length;
    if (entry?.isDirectory) {
      const problem = await collect(entry, picked).then(
        () => picked.length === before && "The folder holds no files.",
        () => "The folder could not be read.",
      );
      if (problem) refuse(draftId, entry.name, problem);
    } else if (file) picked.push({ name: file.name, file });
  }
  attach(draftId, picked);
}

type Props = { disabled?: boolean; children: ReactNode };

/** A whole conversation takes files and folders that are dropped on it. */
export function DropZone({ conversationId, ...rest }: Props & { conversationId: string }): ReactNode {
  return <FileDrop draftId={conversationId} className="flex h-full flex-col" {...rest} />;
}

export function FileDrop({
  draftId,
  className,
  disabled,
  children,
}: Props & { draftId: string; className: string }): ReactNode {
  const [isOver, setIsOver] = useState(false);
  function takes(event: DragEvent): boolean {
    if (disabled || !event.dataTransfer.types.includes("Files")) return false;
    event.preventDefault();
    return true;
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the paperclip does the same from the keyboard
    <div
      className={`relative ${className}`}
      onDragOver={(event) => setIsOver(takes(event))}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setIsOver(false)
      }
      onDrop={(event) => {
        setIsOver(false);
        if (takes(event)) void receive(draftId, event.dataTransfer);
      }}
    >
      {children}
      {isOver && (
        <div className="pointer-events-none absolute inset-2 z-10 flex flex-col items-center justify-center gap-2 rounded-2xl border-2 border-dashed border-accent bg-page/90 font-medium text-accent">
          <Upload size={22} />
          Drop files or folders to attach them
        </div>
      )}
    </div>
  );
}
