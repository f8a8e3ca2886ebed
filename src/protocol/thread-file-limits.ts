// The web app loads this too, so it imports no schemas.
import { limits } from "./limits.ts";

const MiB = 2 ** 20;

export const threadFileLimits = {
  diffBytes: 2 * MiB,
  previewBytes: 2 * MiB,
  editBytes: MiB,
  upload: { files: 500, fileBytes: limits.attachment.bytes, bytes: limits.checkpoint.newBytes },
  versions: 100,
  removedListed: 200,
  references: 20,
  selectionChars: 8000,
  /** In one question about which files exist. */
  pathsChecked: 200,
} as const;
