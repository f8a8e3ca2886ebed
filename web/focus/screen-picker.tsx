import { MonitorUp } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { readStoredJson, writeStoredJson } from "../ui/use-stored.ts";
import type { Framing } from "./framing.ts";
import { FramingEditor } from "./framing-editor.tsx";
import { beginShare, canShare, pickScreen, release } from "./shares.ts";

const keyOf = (threadId: string): string => `framing:${threadId}`;

type Picked = {
  picker: ReactNode;
  /** Throws if nothing is being shared. Otherwise it gives the way to hand the share to a focus. */
  require(): (threadId: string, focusId: string) => void;
};

/** A screen and its boxes, for as long as a dialog is open. The boxes are those last used in this thread. */
export function useScreenPicker(threadId: string, onPicked: () => void): Picked {
  const [stream, setStream] = useState<MediaStream>();
  const [framing, setFraming] = useState(() => readStoredJson<Framing>(keyOf(threadId)) ?? { masks: [] });
  useEffect(() => {
    stream?.getVideoTracks()[0]?.addEventListener("ended", () => setStream(undefined));
    return () => release(stream);
  }, [stream]);
  const isOpen = useRef(false);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);
  const pick = useAction(async () => {
    const picked = await pickScreen();
    if (!picked || !isOpen.current) return release(picked);
    setStream(picked);
    onPicked();
  });
  const choose = (): void => pick.mutate();

  const picker = !canShare() ? (
    <Callout tone="warn">
      This browser cannot share a screen here. That takes a desktop browser, and Cadre on HTTPS or on localhost.
    </Callout>
  ) : (
    <>
      {stream ? (
        <FramingEditor stream={stream} framing={framing} onChange={setFraming}>
          <Button look="quiet" onClick={choose}>
            Choose another
          </Button>
        </FramingEditor>
      ) : (
        <div className="flex flex-col items-center gap-2 rounded-lg border border-dashed border-edge px-4 py-7 text-center">
          <Button icon={MonitorUp} busy={pick.isPending} onClick={choose}>
            Choose a screen or window
          </Button>
          <p className="text-xs text-muted">The model is shown it only when it changes. Cadre keeps no pictures.</p>
        </div>
      )}
      {pick.error && <Callout tone="bad">{pick.error.message}</Callout>}
    </>
  );
  return {
    picker,
    require() {
      if (!stream) throw new Error("Choose a screen or window first.");
      return (id, focusId) => {
        writeStoredJson(keyOf(id), framing);
        beginShare(id, focusId, stream, framing);
      };
    },
  };
}
