import { need } from "./wire.ts";

const signatures = { "image/png": "89504e47", "image/jpeg": "ffd8ff" };

function imageIn(part) {
  const url = part.type === "image_url" ? part.image_url.url : part.type === "input_image" ? part.image_url : undefined;
  if (url) return /^data:(?<mediaType>[^;]+);base64,(?<data>.*)$/.exec(url)?.groups ?? {};
  if (part.type === "image") return { mediaType: part.source.media_type, data: part.source.data };
  return part.inlineData && { mediaType: part.inlineData.mimeType, data: part.inlineData.data };
}

/** The images of a request in any dialect, checked as providers check them. */
export function imagesOf(body): Buffer[] {
  return (body.messages ?? body.input ?? body.contents).flatMap(({ role, content, parts }) => {
    const images = (parts ?? (Array.isArray(content) ? content : [])).flatMap((part) => imageIn(part) ?? []);
    need(images.length === 0 || role === "user", "Only user messages may hold images.");
    return images.map(({ mediaType, data = "" }) => {
      const bytes = Buffer.from(data, "base64");
      need(
        bytes.toString("hex", 0, 4).startsWith(signatures[mediaType]),
        `Image does not match the provided media type ${mediaType}.`,
      );
      need(data.length <= 5 * 2 ** 20, "Image exceeds 5 MB maximum.");
      return bytes;
    });
  });
}
