import { expect } from "vitest";
import { says } from "../support/model/replies.ts";
import { anHourOf, noWaits } from "./hour.ts";
import { setUp, test } from "./support.ts";

// Here there is a sample for every five seconds. The bench has a frame for each second, and a log as well.
test.for(["screen", "command"])(
  "an hour's samples of an unchanging %s make no model call",
  { timeout: 240_000 },
  async (kind, { launch, model }) => {
    const { api } = await setUp(launch, model, { focusTiming: noWaits });
    const { thread, change } = await anHourOf[kind](api, 5);
    expect([...model.requests, ...model.summaries]).toEqual([]);
    expect((await api.get("/api/usage")).costMicros).toBe(0);

    model.script("captain", [says("It has changed.")]);
    await change();
    await thread.waitFor("It has changed.");
  },
);
