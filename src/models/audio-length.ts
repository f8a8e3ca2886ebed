const bytesPerSecond = {
  /** Compressed silence. A file that claims to be longer than this allows is lying. */
  silence: 16,
  /** Opus at 6 kbit/s, its thinnest setting. */
  thinnestSpeech: 750,
  /** MP3 at 320 kbit/s; 48 kHz in 16-bit stereo. */
  rich: { lossy: 40_000, lossless: 192_000 },
};

type Recording = { bytes: number; mediaType: string; seconds: number };

/**
 * Whole seconds to reserve for a recording, and to charge if the provider does not say. The length
 * that a file states can be wrong either way, so its size bounds both.
 */
export function boundLength({ bytes, mediaType, seconds }: Recording): { worst: number; estimate: number } {
  const stated = Number.isFinite(seconds) && seconds > 0 ? Math.min(seconds, bytes / bytesPerSecond.silence) : 0;
  const worst = Math.ceil(Math.max(stated, bytes / bytesPerSecond.thinnestSpeech));
  const least = bytes / bytesPerSecond.rich[/wav|flac|aiff/.test(mediaType) ? "lossless" : "lossy"];
  return { worst, estimate: stated ? Math.ceil(Math.max(stated, least)) : worst };
}
