// What the hub and the reader's process share.

/** What a model can be given of a file. */
export type Reading =
  /** `note` is a caution in plain words. */
  | { kind: "text"; note?: string }
  | { kind: "image" }
  | { kind: "audio"; seconds: number }
  /** `reason` completes "plan.pdf could not be read: …". */
  | { kind: "unreadable"; reason: string };

/** `output` is where the reader leaves the text, or the image fit for a model. */
export type ReaderJob = { original: string; output: string; size: number; mediaType: string };

export const useCommands = "The agent can still use the original with commands.";

export const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;
