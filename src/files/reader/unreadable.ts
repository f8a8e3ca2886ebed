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

/** What a file of `size` bytes may unpack to, as parts or as text. It is far more than any real document does. */
export function allowedGrowth(size: number): number {
  const { timesSize, leastBytes, mostBytes } = limits.attachment.unpacked;
  return Math.min(mostBytes, Math.max(leastBytes, size * timesSize));
}

export const unpacksPast = (bytes: number): Unreadable =>
  new Unreadable(
    `it unpacks to more than ${mebibytes(bytes)}, the limit for a file of its size. Attach only the part that is needed.`,
  );

export function requireModestGrowth(size: number, unpackedBytes: number): void {
  if (unpackedBytes > allowedGrowth(size)) throw unpacksPast(allowedGrowth(size));
}
