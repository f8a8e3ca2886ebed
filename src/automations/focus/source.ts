import type { Entry } from "../../protocol/chat.ts";
import type { FrameTaken } from "../../protocol/focus.ts";

/** What a round is about. `headline` is Cadre's own words, and `frame` a JPEG. */
export type Change = { headline: string; outside?: Entry["outside"]; frame?: Buffer; fingerprint?: string };

/** `moving` has changed and is changing still. `over` has nothing left to watch, and its source's `note` says why. */
export type Sight = "same" | "moving" | "settled" | "over";

/** Something that is watched. It gathers what changes until a round takes it. */
export type Source = {
  readonly everySeconds: number;
  /** What a person should know of it now. */
  readonly note?: string;
  /** Takes a frame, if it is a screen. */
  show?(image?: Buffer): Promise<FrameTaken>;
  look(): Promise<Sight>;
  /** What has been gathered, if that is still anything. */
  take(): Change | undefined;
};

/** The name by which an agent reads, stops and starts a command that is kept running. */
export const watchedName = "watched";
