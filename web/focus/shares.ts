import { createSignal } from "../ui/signal.ts";
import type { Framing } from "./framing.ts";
import type { Sample, Word } from "./sampler.ts";

// A share belongs to the tab and not to a page, so it goes on while the person looks at other things.

type Share = { focusId: string; stop(): void };

/** By thread: this tab's share, or why it stopped one unasked. */
export const shares = createSignal<Record<string, Share | string | undefined>>({});

const reshaped = "The shared window changed shape, so the boxes may no longer cover what they did.";

export const canShare = (): boolean => Boolean(navigator.mediaDevices?.getDisplayMedia);

/** Nothing, if the person cancels the browser's picker. */
export async function pickScreen(): Promise<MediaStream | undefined> {
  try {
    // Switching to another tab in mid-share would put it under boxes that were drawn for the first.
    const options = {
      video: { frameRate: 2 },
      audio: false,
      surfaceSwitching: "exclude",
      selfBrowserSurface: "exclude",
    };
    return await navigator.mediaDevices.getDisplayMedia(options);
  } catch (error) {
    const { name, message } = error as Error;
    if (name === "NotAllowedError" && !/system/i.test(message)) return undefined;
    throw new Error("The browser could not share the screen. Check that your system lets it record the screen.");
  }
}

export function release(stream?: MediaStream): void {
  for (const track of stream?.getTracks() ?? []) track.stop();
}

export function stopShare(threadId: string, focusId?: string): void {
  const share = shares.get()[threadId];
  if (typeof share === "object" && share.focusId === (focusId ?? share.focusId)) share.stop();
}

/** It samples a copy of the stream, so the caller may release its own. */
export function beginShare(threadId: string, focusId: string, picked: MediaStream, framing: Framing): void {
  stopShare(threadId);
  const address = `/api/conversations/${threadId}/focus/frame?id=${focusId}`;
  const stream = picked.clone();
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true });
  const sampler = new Worker(new URL("./sampler.ts", import.meta.url), { type: "module" });
  const listening = new AbortController();

  function stop(why?: string): void {
    listening.abort();
    sampler.terminate();
    release(stream);
    shares.set({ ...shares.get(), [threadId]: why });
  }
  function stopAndSay(why?: string): void {
    stop(why);
    // If this does not arrive, the hub misses the share within a minute.
    fetch(address, { method: "DELETE", keepalive: true }).catch(() => {});
  }
  async function grab(): Promise<void> {
    if (!stream.active) return stopAndSay();
    const picture = await createImageBitmap(video).catch(() => undefined);
    sampler.postMessage({ ...framing, address, picture } satisfies Sample, picture ? [picture] : []);
  }

  sampler.onmessage = ({ data }: MessageEvent<Word>) =>
    data === "grab" ? grab() : data === "reshaped" ? stopAndSay(reshaped) : stop();
  sampler.onerror = () => stopAndSay("This page could not sample the screen. Reload it, then share again.");
  addEventListener("pagehide", () => stopAndSay(), listening);
  shares.set({ ...shares.get(), [threadId]: { focusId, stop } });
  void video.play().catch(() => {});
  void grab();
}
