import { useCallback, useEffect, useRef, useState } from "react";
import type { Email, EmailContent } from "../../src/protocol/mail.ts";
import { fetchOk } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";

type Edits = Partial<EmailContent>;

type Editing = {
  /** What is on the screen: the stored draft, under whatever has been typed since. */
  content: EmailContent;
  edit(edits: Edits): void;
  /** Resolves when all that was typed has been stored, or could not be. */
  save(): Promise<void>;
  state: "untouched" | "saving" | "saved" | Error;
};

const pauseMs = 400;
/** A browser refuses to keep a larger request going past the page's end. */
const keepaliveChars = 15_000;

/** Stores a draft's edits as they are typed, one request at a time, and at once when the card or the page goes. */
export function useEdits({ id, to, cc, bcc, subject, body }: Email): Editing {
  const [edits, setEdits] = useState<Edits>({});
  const [state, setState] = useState<Editing["state"]>("untouched");
  const unsaved = useRef<Edits>({});
  const saving = useRef(Promise.resolve());
  const timer = useRef(0);

  const store = useCallback(async () => {
    const sent = unsaved.current;
    if (Object.keys(sent).length === 0) return;
    const body = JSON.stringify(sent);
    const headers = { "content-type": "application/json" };
    const response = await fetchOk(`/api/emails/${id}`, {
      method: "PATCH",
      headers,
      body,
      keepalive: body.length < keepaliveChars,
    });
    queryClient.setQueryData([`/emails/${id}`], await response.json());
    if (unsaved.current !== sent) return;
    unsaved.current = {};
    setState("saved");
  }, [id]);
  const save = useCallback(() => {
    clearTimeout(timer.current);
    saving.current = saving.current.then(store).catch(setState);
    return saving.current;
  }, [store]);

  useEffect(() => {
    const leave = (): void => void store().catch(() => {});
    addEventListener("pagehide", leave);
    return () => {
      removeEventListener("pagehide", leave);
      void save();
    };
  }, [store, save]);

  // Edits are let go only once the stored draft shows them, so that the text under the caret never flickers.
  const stored: EmailContent = { to, cc, bcc, subject, body };
  const fields = Object.keys(edits) as (keyof Edits)[];
  if (state === "saved" && fields.length > 0 && fields.every((field) => edits[field] === stored[field])) setEdits({});

  return {
    content: { ...stored, ...edits },
    edit(more) {
      unsaved.current = { ...unsaved.current, ...more };
      setEdits((before) => ({ ...before, ...more }));
      setState("saving");
      clearTimeout(timer.current);
      timer.current = window.setTimeout(save, pauseMs);
    },
    save,
    state,
  };
}
