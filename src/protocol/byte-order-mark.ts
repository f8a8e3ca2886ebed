const marks: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be", "239,187": "utf-8" };

/** The encoding that a byte-order mark names, if the bytes begin with one. */
export const encodingByMark = (bytes: Uint8Array): string | undefined => marks[`${bytes[0]},${bytes[1]}`];
