import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { readStoredJson, writeStoredJson } from "../ui/use-stored.ts";
import { editKey } from "./on-show.ts";
import type { Content } from "./use-content.ts";

/** `from` is the version that it began with. */
type Unsaved = { from: string | null; text: string };

export type Edit = {
  /** Absent while the text is the file's. */
  unsaved?: Unsaved;
  /** The file has changed since the edit began. */
  isOvertaken: boolean;
  /** This browser has no room for it, so it would not outlive the page. */
  isFragile: boolean;
  change(text: string): void;
  discard(): void;
  /** `mine` and `theirs` settle an edit that was overtaken. The other stays in the file's history. */
  save: UseMutationResult<void, Error, "mine" | "theirs" | undefined>;
};

/** An edit stays in this browser until it is saved or discarded. */
export function useEdit(threadId: string, path: string, content: Content): Edit {
  const key = editKey(threadId, path);
  const [stored, setStored] = useState(() => readStoredJson<Unsaved>(key));
  const [isFragile, setFragile] = useState(false);
  const latest = useRef(stored);

  function keep(edit?: Unsaved): void {
    latest.current = edit;
    setStored(edit);
    try {
      writeStoredJson(key, edit);
      setFragile(false);
    } catch {
      setFragile(true);
    }
  }

  const save: Edit["save"] = useMutation({
    async mutationFn(choice) {
      const sent = latest.current;
      if (!sent) return;
      const from = choice ? content.version : sent.from;
      const body = { path, text: sent.text, from, historyOnly: choice === "theirs" };
      const saving = api<{ version: string }>("PUT", `/conversations/${threadId}/files`, body);
      const { version } = await saving.finally(() => refresh("files"));
      // What was typed meanwhile goes on from the version just saved.
      const typedOn = latest.current && latest.current.text !== sent.text ? latest.current : undefined;
      keep(typedOn && { ...typedOn, from: version });
    },
  });

  // It was saved after all, or the file has come to say the same.
  const isMoot = stored !== undefined && stored.text === content.exact && !save.isPending;
  useEffect(() => {
    if (isMoot) keep();
  });

  const unsaved = stored?.text === content.exact ? undefined : stored;
  return {
    unsaved,
    isOvertaken: Boolean(unsaved && unsaved.from !== content.version),
    isFragile,
    save,
    change: (text) =>
      keep(
        text === content.exact && !save.isPending
          ? undefined
          : { from: unsaved ? unsaved.from : content.version, text },
      ),
    discard() {
      save.reset();
      keep();
    },
  };
}
