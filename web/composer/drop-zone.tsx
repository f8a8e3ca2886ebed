import { AtSign, Upload } from "lucide-react";
import { type DragEvent, type ReactNode, useState } from "react";
import { limits } from "../../src/protocol/limits.ts";
import { readDropped } from "./dropped-files.ts";
import { addReferences, draggedReference } from "./references.ts";
import { attach, refuse } from "./staged-files.ts";

async function receive(draftId: string, dropped: DataTransfer): Promise<void> {
  if (dropped.types.includes(draggedReference))
    return addReferences(draftId, [JSON.parse(dropped.getData(draggedReference))]);
  const onProblem = (name: string, problem: string): void => refuse(draftId, name, problem);
  attach(draftId, await readDropped(dropped, limits.message.attachments, onProblem));
}

type Props = { disabled?: boolean; takesReferences?: boolean; children: ReactNode };

/** A whole conversation takes files and folders that are dropped on it, and a thread takes references too. */
export function DropZone({ conversationId, ...rest }: Props & { conversationId: string }): ReactNode {
  return <FileDrop draftId={conversationId} className="flex h-full flex-col" {...rest} />;
}

export function FileDrop({
  draftId,
  className,
  disabled,
  takesReferences,
  children,
}: Props & { draftId: string; className: string }): ReactNode {
  const [over, setOver] = useState<string>();
  function takes(event: DragEvent): string | undefined {
    const wanted = disabled ? [] : takesReferences ? [draggedReference, "Files"] : ["Files"];
    const type = wanted.find((each) => event.dataTransfer.types.includes(each));
    if (type) event.preventDefault();
    return type;
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the paperclip does the same from the keyboard
    <div
      className={`relative ${className}`}
      onDragOver={(event) => setOver(takes(event))}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setOver(undefined)
      }
      onDrop={(event) => {
        setOver(undefined);
        if (takes(event)) void receive(draftId, event.dataTransfer);
      }}
    >
      {children}
      {over && (
        <div className="pointer-events-none absolute inset-2 z-10 flex flex-col items-center justify-center gap-2 rounded-2xl border-2 border-dashed border-accent bg-page/90 font-medium text-accent">
          {over === "Files" ? <Upload size={22} /> : <AtSign size={22} />}
          {over === "Files" ? "Drop files or folders to attach them" : "Drop it to refer to it"}
        </div>
      )}
    </div>
  );
}
