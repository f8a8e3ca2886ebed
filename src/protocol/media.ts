// What a browser can show of a workspace's file, by its name. The web app loads this too, so it imports nothing.

const mediaTypes = new Map(
  Object.entries({
    png: "image/png",
    jpg: "image/jpeg",
    jpeg: "image/jpeg",
    gif: "image/gif",
    webp: "image/webp",
    avif: "image/avif",
    bmp: "image/bmp",
    ico: "image/x-icon",
    svg: "image/svg+xml",
    mp3: "audio/mpeg",
    wav: "audio/wav",
    ogg: "audio/ogg",
    oga: "audio/ogg",
    opus: "audio/ogg",
    flac: "audio/flac",
    m4a: "audio/mp4",
    aac: "audio/aac",
    pdf: "application/pdf",
    html: "text/html",
    htm: "text/html",
  }),
);

export const mediaTypeOf = (path: string): string | undefined =>
  mediaTypes.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");

export const isImage = (path: string): boolean => mediaTypeOf(path)?.startsWith("image/") ?? false;
export const isAudio = (path: string): boolean => mediaTypeOf(path)?.startsWith("audio/") ?? false;
