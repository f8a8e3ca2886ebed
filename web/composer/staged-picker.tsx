import { Paperclip } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { IconButton } from "../ui/button.tsx";
import { attach, pickedFrom, setStaged, useStagedFiles } from "./staged-files.ts";
import { StagedList } from "./staged-list.tsx";

export function AttachButton({ draftId }: { draftId: string }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          attach(draftId, pickedFrom(target.files));
          target.value = "";
        }}
      />
      <IconButton
        icon={Paperclip}
        label="Attach files"
        onClick={() => picker.current?.click()}
        className="[&>svg]:size-4"
      />
    </>
  );
}

export function DraftFiles({ draftId }: { draftId: string }): ReactNode {
  const { files, uploads } = useStagedFiles(draftId);
  return (
    <StagedList
      files={files}
      uploads={uploads}
      onRemove={(file) =>
        setStaged(
          draftId,
          files.filter((other) => other !== file),
        )
      }
    />
  );
}
