import { useEffect, useState } from "react";
import { socket } from "../api/socket.ts";

/** Later than any entry, so that none is replayed. */
const pastTheEnd = 2 ** 31 - 1;

/** What the agent of a run is doing at this moment, in plain words. */
export function useActivity(runId: string): string | undefined {
  const [activity, setActivity] = useState<string>();
  useEffect(
    () =>
      socket.follow(runId, {
        lastSeq: () => pastTheEnd,
        receive(frame) {
          if (frame.type === "subscribed") setActivity(undefined);
          else if (frame.type === "turn") setActivity(frame.turn.stopping ? "Stopping" : frame.turn.activity);
        },
      }),
    [runId],
  );
  return activity;
}
