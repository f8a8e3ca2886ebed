import { limits } from "../../protocol/limits.ts";
import { mebibytes } from "../reading.ts";

/** Its message completes "plan.pdf could not be read: …". */
export class Unreadable extends Error {}

export const damaged = (): Unreadable =>
  new Unreadable("it is damaged or cut off. Save or download it again, then attach the new copy.");

export const encrypted = (): Unreadable =>
  new Unreadable("it is encrypted with a password. Attach a copy saved without one.");

/** A full disk or a missing library says nothing about the file. */
export function isMachineFault(error: NodeJS.ErrnoException): boolean {
  return /^(ENOSPC|EDQUOT|EIO|EACCES|ENOENT|EMFILE|EROFS|ERR_MODULE_NOT_FOUND|ERR_DLOPEN_FAILED)$/.test(
    error.code ?? "",
  );
}

/** Refuses a file of `size` bytes whose parts, or whose text, come to far more than any real document's. */
export function requireModestGrowth(size: number, unpackedBytes: number): void {
  const { timesSize, leastBytes, mostBytes } = limits.attachment.unpacked;
  const allowed = Math.min(mostBytes, Math.max(leastBytes, size * timesSize));
  if (unpackedBytes <= allowed) return;
  throw new Unreadable(
    `it unpacks to more than ${mebibytes(allowed)}, the limit for a file of its size. Attach only the part that is needed.`,
  );
}
