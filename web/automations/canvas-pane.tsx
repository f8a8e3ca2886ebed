import { type ReactNode, useState } from "react";
import { useConversation } from "../chat/conversation-store.ts";
import { SelectField } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { Tag } from "../ui/tag.tsx";
import { Canvas, dotted } from "./canvas.tsx";

/** The revision in entry `seq`, and the latest of each other automation that the thread has built. */
export function CanvasPane({ threadId, seq }: { threadId: string; seq: number }): ReactNode {
  const [{ entries }] = useConversation(threadId);
  const [pickedId, pick] = useState<string>();
  const latest = new Map(entries?.flatMap(({ automation }) => (automation ? [[automation.id, automation]] : [])));
  const shown = pickedId ? latest.get(pickedId) : entries?.find((entry) => entry.seq === seq)?.automation;
  if (!shown) return entries && <Empty title="That version is no longer in this thread" />;
  const state = latest.get(shown.id) !== shown ? "Earlier version" : shown.isSaved ? "Saved" : "Not saved";
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and may hold nothing else that takes the keys
    <div tabIndex={0} className={`flex h-full flex-col gap-4 overflow-y-auto p-5 -outline-offset-2 ${dotted}`}>
      <div className="mx-auto flex w-full max-w-lg flex-col gap-4">
        {latest.size > 1 && (
          <SelectField label="Built in this thread" value={shown.id} onChange={({ target }) => pick(target.value)}>
            {[...latest.values()].map(({ id, definition }) => (
              <option key={id} value={id}>
                {definition.title}
              </option>
            ))}
          </SelectField>
        )}
        <div className="flex items-center justify-between gap-3">
          <h3 className="min-w-0 font-semibold wrap-anywhere">{shown.definition.title}</h3>
          <Tag name={state} />
        </div>
      </div>
      <Canvas {...shown} />
    </div>
  );
}
